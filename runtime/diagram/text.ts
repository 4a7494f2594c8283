import stringWidth from 'string-width';

const graphemes = new Intl.Segmenter('en', { granularity: 'grapheme' });

/** In ems. No font is at hand to measure, so these err on the wide side of a bold sans-serif. */
const widths: readonly (readonly [RegExp, number])[] = [
  [/^[ ijlI.,:;'|]$/, 0.3],
  [/^[frt!()[\]{}\-/\\`]$/, 0.39],
  [/^[mwMW@%…]$/, 0.96],
  [/^[A-Z&]$/, 0.76],
  [/^[!-~]$/, 0.6],
  [/^(?=\p{Ll})[\p{sc=Latin}\p{sc=Greek}\p{sc=Cyrillic}]/u, 0.74],
];

function emsOf(grapheme: string): number {
  const known = widths.find(([pattern]) => pattern.test(grapheme));
  return known?.[1] ?? (stringWidth(grapheme) > 1 ? 1.3 : 1);
}

function split(text: string): string[] {
  return Array.from(graphemes.segment(text), ({ segment }) => segment);
}

export function widthOf(text: string, fontSize: number): number {
  return split(text).reduce((total, grapheme) => total + emsOf(grapheme) * fontSize, 0);
}

/** Lines no wider than `width`. What does not fit in `mostLines` gives way to an ellipsis. */
export function wrap(text: string, fontSize: number, width: number, mostLines: number): string[] {
  const lines: string[] = [];
  let rest = split(text);
  while (rest.length > 0) {
    const fitting = countFitting(rest, width / fontSize);
    if (fitting === rest.length) return [...lines, rest.join('')];
    if (lines.length === mostLines - 1) {
      return [...lines, `${rest.slice(0, countFitting(rest, width / fontSize - 1)).join('')}…`];
    }
    const end = breakBefore(rest, fitting);
    lines.push(rest.slice(0, end).join('').trimEnd());
    rest = rest.slice(rest[end] === ' ' ? end + 1 : end);
  }
  return lines;
}

function countFitting(text: readonly string[], ems: number): number {
  let used = 0;
  const over = text.findIndex((grapheme) => {
    used += emsOf(grapheme);
    return used > ems;
  });
  return over < 0 ? text.length : Math.max(over, 1);
}

/** At a space if there is one, else between the parts of a name, else wherever the line is full. */
function breakBefore(text: readonly string[], full: number): number {
  for (const pattern of [/^ $/, /^[.([_\p{Lu}]$/u]) {
    const index = text.slice(0, full + 1).findLastIndex((grapheme) => pattern.test(grapheme));
    if (index > full / 4) return index;
  }
  return full;
}
