import type { Step } from '../model/step.js';
import type { Value } from '../model/value.js';
import { labelOf } from './align.js';
import type { Change } from './change.js';
import type { StepComparison } from './compare-steps.js';
import { nameOf } from './describe.js';
import { editableValuesOf } from './editable.js';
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
  readonly leaves: readonly Leaf[];
}

/** A constant or a reference, and the fields that lead to it. */
interface Leaf {
  readonly path: readonly string[];
  readonly text: string;
}

/** What a value is known by. */
type Features = (reading: Reading) => Set<string>;

/** How a leaf's place is told: in full, by its own field, or not at all, since the value's shape may change too. */
type Place = (path: Leaf['path']) => string;
const places: readonly Place[] = [(path) => path.join(), (path) => path.at(-1) ?? '', () => ''];

/** A flag, a digit or punctuation, which two values may well come to share by chance. */
const commonplace = /^(true|false|null|-?\d|[^\p{L}\p{N}]*)$/u;

const absent: Reading = { meaning: '', leaves: [] };

/**
 * Two calls of one activity that change places look like two edits of `with`, but an instance between them would
 * repeat one and never make the other.
 */
export function exchanges({ pairs, edit }: StepComparison): Change[] {
  const read = (value: Value | undefined): Reading => (value ? readingOf(edit.lenientReader.read(value)) : absent);
  const groups = new Map<string, Argument[]>();
  for (const [was, is] of pairs) {
    const [had, has] = [argumentsOf(was), argumentsOf(is)];
    for (const key of Object.keys(had)) {
      const target = `${labelOf(was)} ${key}`;
      const group = groups.get(target) ?? [];
      group.push({ step: was, key, span: (has[key] ?? is).span, was: read(had[key]), is: read(has[key]) });
      groups.set(target, group);
    }
  }
  return [...groups.values()].flatMap(exchangesIn);
}

function argumentsOf(step: Step): Record<string, Value | undefined> {
  return editableValuesOf(step, ({ identifies }) => identifies);
}

function exchangesIn(group: readonly Argument[]): Change[] {
  const changed = group.filter(({ was, is }) => was.meaning !== is.meaning);
  return changed.flatMap((one) => {
    // Runs with no `instanceId` each get an id of their own.
    const same = group.find((other) => other.was.meaning === one.is.meaning && one.is !== absent);
    const isSource = (other: Argument): boolean =>
      places.some(
        (place) =>
          takesLeaves(one, other, place) ||
          (takesWords(one, other, place) && changed.some((third) => takesWords(other, third, place))),
      );
    const source = same ?? changed.find(isSource);
    if (!source) return [];
    const text = `"${one.key}" of ${nameOf(one.step)} is now ${same ? '' : 'like '}that of ${nameOf(source.step)}`;
    return [{ text, span: one.span, remedy: 'exchange' }];
  });
}

/** Whether a whole leaf that told the two apart has moved to `one`, in place of its own. */
function takesLeaves(one: Argument, other: Argument, place: Place): boolean {
  const leaves =
    (counts: (text: string) => boolean): Features =>
    (reading) =>
      new Set(reading.leaves.filter(({ text }) => counts(text)).map(({ path, text }) => `${place(path)} ${text}`));
  const telling = leaves((text) => !commonplace.test(text));
  const { own, theirs } = shift(one, other, telling);
  const features = own + theirs > 0 ? telling : leaves(() => true);
  const [mine, others] = [shift(one, other, features), shift(other, one, features)];
  // One that had nothing of its own to lose takes the other's place if the other gives up all that it had.
  return mine.taken > 0 && (mine.kept < mine.own || mine.kept + others.kept === 0);
}

/** Two texts that are reworded may well share a word by chance, so here it takes half of them. */
function takesWords(one: Argument, other: Argument, place: Place): boolean {
  const wordsOf = ({ path, text }: Leaf): string[] =>
    (text.toLowerCase().match(/#?[\p{L}\p{N}]+/gu) ?? []).map((word) => `${place(path)} ${word}`);
  const { own, kept, theirs, taken } = shift(one, other, ({ leaves }) => new Set(leaves.flatMap(wordsOf)));
  return taken > 0 && taken >= theirs / 2 && kept < own / 2;
}

/** Counts the features that told the two apart: those of `one` and how many it keeps, the other's and how many it takes. */
function shift(one: Argument, other: Argument, of: Features): Record<'own' | 'kept' | 'theirs' | 'taken', number> {
  const [had, has, otherHad, otherHas] = [of(one.was), of(one.is), of(other.was), of(other.is)];
  const own = [...had].filter((feature) => !otherHad.has(feature));
  const theirs = [...otherHad].filter((feature) => !had.has(feature));
  return {
    own: own.length,
    kept: own.filter((feature) => has.has(feature)).length,
    theirs: theirs.length,
    taken: theirs.filter((feature) => has.has(feature) && !otherHas.has(feature)).length,
  };
}

function readingOf(term: Term): Reading {
  return { meaning: JSON.stringify(term), leaves: leavesOf(term, []) };
}

function leavesOf(term: Term, path: readonly string[]): Leaf[] {
  if (typeof term === 'string') return /^(["\d]|-\d|true$|false$|null$)/.test(term) ? [{ path, text: term }] : [];
  const [head, ...rest] = term;
  if (head === 'list') return rest.flatMap((item, index) => leavesOf(item, [...path, String(index)]));
  if (head === 'map') return rest.flatMap((entry) => leavesOf(entry[1] ?? '', [...path, String(entry[0])]));
  const text = referenceOf(term);
  if (text === undefined) return term.flatMap((part) => leavesOf(part, path));
  // `order.seller.id` is a use of `order.seller` too.
  return [{ path, text }, ...leavesOf(rest[0] ?? '', path)];
}

/** A name, with the fields that follow it. */
function referenceOf(term: Term | undefined): string | undefined {
  if (typeof term !== 'object') return undefined;
  const [head, owner, field] = term;
  if (head === 'name') return String(owner);
  const start = (head === '.' || head === '?.' || head === '.?') && typeof field === 'string' && referenceOf(owner);
  return start ? `${start}.${field}` : undefined;
}
