import type { Step } from '../model/step.js';
import type { Value } from '../model/value.js';
import type { Change } from './change.js';
import type { StepComparison } from './compare-steps.js';
import { nameOf } from './describe.js';
import type { Term } from './meaning.js';

/** The `with` of a call or the `instanceId` of a run: all that tells it from the others of its activity or child. */
interface Argument {
  readonly step: Step;
  readonly key: string;
  readonly span: Value['span'];
  readonly was: Reading;
  readonly is: Reading;
}

interface Reading {
  readonly meaning: string;
  /** Each name and constant, with the path of the field that it stands in. */
  readonly tokens: ReadonlySet<string>;
  /** The same, with texts cut into words. */
  readonly words: ReadonlySet<string>;
}

const absent: Reading = { meaning: '', tokens: new Set(), words: new Set() };

/**
 * Two calls of one activity that change places look like two edits of `with`, but an instance between them would
 * repeat one and never make the other.
 */
export function exchanges({ pairs, edit }: StepComparison): Change[] {
  const read = (value: Value | undefined): Reading => (value ? readingOf(edit.lenientReader.read(value)) : absent);
  const groups = new Map<string, Argument[]>();
  for (const [was, is] of pairs) {
    const [before, after] = [argumentOf(was), argumentOf(is)];
    if (!before || !after) continue;
    const { span } = after.value ?? is;
    const group = groups.get(before.target) ?? [];
    group.push({ step: was, key: before.key, span, was: read(before.value), is: read(after.value) });
    groups.set(before.target, group);
  }
  return [...groups.values()].flatMap(exchangesIn);
}

function argumentOf(step: Step): { target: string; key: string; value: Value | undefined } | undefined {
  if (step.kind === 'call') return { target: `call ${step.activity.value}`, key: 'with', value: step.with };
  if (step.kind === 'run') return { target: `run ${step.workflow.value}`, key: 'instanceId', value: step.instanceId };
  return undefined;
}

function exchangesIn(group: readonly Argument[]): Change[] {
  const changed = group.filter(({ was, is }) => was.meaning !== is.meaning);
  const takesTokens = (one: Argument, other: Argument): boolean => {
    const { gained, kept, lost } = shift(one, other, 'tokens');
    // One that had nothing of its own to lose takes the other's place if the other gives up all that it had.
    return gained > 0 && (lost > 0 || (kept === 0 && shift(other, one, 'tokens').kept === 0));
  };
  // Two texts that are reworded may well share a word by chance, so here more is asked.
  const takesWords = (one: Argument, other: Argument): boolean => {
    const { gained, kept, lost } = shift(one, other, 'words');
    return gained > kept && lost > 0;
  };
  return changed.flatMap((one) => {
    // Runs with no `instanceId` each get an id of their own.
    const same = group.find((other) => other.was.meaning === one.is.meaning && one.is !== absent);
    const source =
      same ??
      changed.find((other) => takesTokens(one, other)) ??
      changed.find((other) => takesWords(one, other) && changed.some((third) => takesWords(other, third)));
    if (!source) return [];
    const text = `"${one.key}" of ${nameOf(one.step)} is now ${same ? '' : 'like '}that of ${nameOf(source.step)}`;
    return [{ text, span: one.span, remedy: 'exchange' }];
  });
}

/** Of the features that told the two apart: how many of the other's `one` has now, and what became of its own. */
function shift(one: Argument, other: Argument, kind: 'tokens' | 'words'): Record<'gained' | 'kept' | 'lost', number> {
  const [own, theirs, now] = [one.was[kind], other.was[kind], one.is[kind]];
  const distinct = [...own].filter((feature) => !theirs.has(feature));
  const kept = distinct.filter((feature) => now.has(feature)).length;
  const gained = [...theirs].filter((feature) => !own.has(feature) && now.has(feature)).length;
  return { gained, kept, lost: distinct.length - kept };
}

function readingOf(term: Term): Reading {
  const leaves = leavesOf(term, '');
  const wordsOf = (token: string): string[] => token.toLowerCase().match(/#?[\p{L}\p{N}]+/gu) ?? [];
  return {
    meaning: JSON.stringify(term),
    tokens: new Set(leaves.map(([path, token]) => `${path} ${token}`)),
    words: new Set(leaves.flatMap(([path, token]) => wordsOf(token).map((word) => `${path} ${word}`))),
  };
}

function leavesOf(term: Term, path: string): (readonly [path: string, token: string])[] {
  if (typeof term === 'string') return /^(["\d]|-\d|true$|false$|null$)/.test(term) ? [[path, term]] : [];
  const [head, ...rest] = term;
  if (head === 'name') return [[path, String(rest[0])]];
  if (head === 'list') return rest.flatMap((item, index) => leavesOf(item, `${path}[${index}]`));
  if (head === 'map') return rest.flatMap((entry) => leavesOf(entry[1] ?? '', path + String(entry[0])));
  return term.flatMap((part) => leavesOf(part, path));
}
