import { listOf, quote } from '../../runtime/data/words.js';
import type { Kind } from '../model/step.js';
import type { Syntax } from '../steps/definition.js';
import { fieldAt, fieldsOf, isKind, kindNames, kindOf } from '../steps/lookup.js';
import type { Reading } from './reading.js';
import type { Shape } from './shape.js';

const always = ['if', 'stage', 'id', 'description', 'finally'];

const keysByKind = new Map(kindNames.map((kind) => [kind, listKeys(kind)]));

/** The keys that a step of this kind may have. */
export function keysBeside(kind: Kind): readonly string[] {
  return keysByKind.get(kind) ?? [];
}

/** In the order in which a message lists them, where `as` follows `with`. */
function listKeys(kind: Kind): string[] {
  const { modifiers } = kindOf({ kind }).parse;
  const own = fieldsOf({ kind })
    .toSorted((a, b) => Number(b.isRequired) - Number(a.isRequired))
    .flatMap(({ key }) => (key === 'with' && modifiers.includes('as') ? [key, 'as'] : [key]));
  return [...new Set([kind, ...own, ...modifiers, ...always])];
}

/** The kinds that these keys name, in their order. A sound step has one. */
export function kindsAmong(keys: readonly string[]): Kind[] {
  // As `do` does beside `forEach`.
  const belongsToOther = (key: string): boolean =>
    keys.some((kind) => kind !== key && isKind(kind) && fieldAt({ kind }, key));
  const named = keys.flatMap((key): Kind[] => {
    if (key === 'then') return ['if'];
    return isKind(key) && !always.includes(key) && !belongsToOther(key) ? [key] : [];
  });
  return named.length === 0 && keys.includes('stage') ? ['stage'] : named;
}

/** Whether `keys` make no step of their own, but complete the one that has the keys `above`. */
export function belongsBeside(keys: readonly string[], above: readonly string[]): boolean {
  const isOwnStep = kindsAmong(keys).some((own) => own !== 'if' && own !== 'do');
  if (keys.length === 0 || keys.includes('if') || isOwnStep) return false;
  const [kind, other] = kindsAmong([...above, ...keys]);
  if (!kind || other || (kind === 'do' && keys.includes('do')) || (kind === 'if' && !above.includes('if')))
    return false;
  return keys.every((key) => !above.includes(key) && keysBeside(kind).includes(key));
}

/** Reports the keys that are missing, and takes out those that make no sense. False if the step cannot be read. */
export function settleKeys(shape: Shape, kind: Kind, reading: Reading): boolean {
  const allowed = keysBeside(kind);
  const missing = fieldsOf({ kind }).find(({ key, isRequired }) => isRequired && !shape.has(key))?.key;
  const own = shape.entries.get(kind) ?? shape.entries.get('then');
  if (missing && own && shape.whole && shape.guessed.size === 0) {
    const { help } = kindOf({ kind }).parse;
    reading.report('missing-key', own.key.span, { key: missing, owner: quote(own.key.text), help });
  }
  if (missing) return false;

  const misplaced = [...shape.entries.keys()].filter((each) => !allowed.includes(each));
  // Keys that would all suit another kind are what is left of a step whose first line is missing.
  const areOneStep =
    misplaced.length > 1 && kindNames.some((other) => misplaced.every((key) => keysBeside(other).includes(key)));
  for (const [index, key] of misplaced.entries()) {
    const mayFollow =
      (areOneStep && index > 0) ||
      shape.guessed.has(kind) ||
      (['onTimeout', 'compensateOn'].includes(key) && !shape.whole);
    drop(shape, key, reading, mayFollow ? undefined : { place: `on a "${kind}" step`, help: whereItBelongs(key) });
  }
  return true;
}

/** The keys that need, or exclude, another: those of any step or of a workflow, and then the one of the step's kind. */
export function settlePairs(shape: Shape, reading: Reading, own?: Syntax<unknown>['dependency']): void {
  if (shape.has('timeout') && shape.has('deadline')) {
    drop(shape, 'deadline', reading, {
      place: 'beside "timeout"',
      help: 'keep one, or wrap the step in a "do" for the other',
    });
  }
  const settle = (key: string, needs: readonly string[], why?: { place: string; help: string }): void => {
    if (!shape.has(key) || needs.some((need) => shape.has(need))) return;
    const wanted = listOf(needs.map(quote));
    const usual = { place: `without ${wanted}`, help: `add ${wanted}, or remove it` };
    drop(shape, key, reading, shape.whole ? (why ?? usual) : undefined);
  };
  settle('onTimeout', ['timeout', 'deadline']);
  settle('compensateOn', ['compensate']);
  if (own) settle(own.key, [own.needs], own.why);
}

function drop(shape: Shape, name: string, reading: Reading, why?: { place: string; help: string }): void {
  const entry = shape.entries.get(name);
  if (!entry) return;
  if (why && !shape.guessed.has(name)) reading.report('misplaced-key', entry.key.span, { key: name, ...why });
  reading.notes.skip(entry.value.span);
  shape.entries.delete(name);
  shape.whole = false;
}

function whereItBelongs(key: string): string {
  if (key === 'else') return '"else" goes beside "if" and "then", or beside "switch"';
  return `it goes on ${listOf(kindNames.filter((kind) => keysBeside(kind).includes(key)))}`;
}
