import { distance } from 'fastest-levenshtein';

/** An author's name or text, as messages show it. */
export function quote(text: string): string {
  return `"${shorten(text)}"`;
}

export function shorten(text: string, longest = 120): string {
  return text.length > longest ? `${text.slice(0, longest)}…` : text;
}

/** `a, b or c`. */
export function listOf(items: readonly string[], conjunction: 'and' | 'or' = 'or'): string {
  return items.length < 2 ? items.join('') : `${items.slice(0, -1).join(', ')} ${conjunction} ${items.at(-1)}`;
}

/** The candidate that `word` is most likely a slip for, if any is near enough. */
export function closest(word: string, candidates: Iterable<string>, mostSlips = 3): string | undefined {
  const folded = word.toLowerCase();
  let best: string | undefined;
  let least = Math.min(mostSlips, Math.max(1, Math.floor(word.length / 3)), word.length - 1);
  for (const candidate of candidates) {
    if (candidate === word || Math.abs(candidate.length - word.length) > least) continue;
    const slips = slipsBetween(folded, candidate.toLowerCase());
    // Case counts only between two that are equally near.
    const winsTie = best === undefined || distance(word, candidate) < distance(word, best);
    if (slips < least || (slips === least && winsTie)) [best, least] = [candidate, slips];
  }
  return best;
}

/** The help for a name that is not known. */
export function didYouMean(word: string, candidates: Iterable<string>): string | undefined {
  const match = closest(word, candidates);
  return match === undefined ? undefined : `did you mean ${quote(match)}?`;
}

/** The edit distance, but two swapped letters are one slip. */
function slipsBetween(a: string, b: string): number {
  const edits = distance(a, b);
  return edits === 2 && [...a].sort().join('') === [...b].sort().join('') ? 1 : edits;
}
