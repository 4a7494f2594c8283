import { listOf, quote } from '../../runtime/data/words.js';
import type { Step } from '../model/step.js';
import type { Reading } from './reading.js';
import type { Shape } from './shape.js';

export type Kind = Step['kind'];

interface KindKeys {
  readonly required?: readonly string[];
  readonly optional?: readonly string[];
}

const always = ['if', 'stage', 'id', 'description', 'finally'];
const undoable = ['compensate', 'compensateOn'];
const fallible = ['catch', ...undoable];
const waiting = [...fallible, 'timeout', 'deadline', 'onTimeout'];
const working = [...waiting, 'retry'];

/** The keys that may stand beside each kind's own. */
const kinds: Readonly<Record<Kind, KindKeys>> = {
  call: { optional: ['with', 'as', 'attemptTimeout', ...working] },
  run: { optional: ['with', 'as', 'instanceId', 'detach', ...working] },
  wait: { optional: ['where', 'as', ...waiting] },
  discard: { optional: ['where', ...fallible] },
  waitUntil: { optional: waiting },
  sleep: { optional: waiting },
  sleepUntil: { optional: waiting },
  send: { required: ['workflow', 'to'], optional: ['with', 'orStart', ...working] },
  if: { required: ['if', 'then'], optional: ['else', ...working] },
  switch: { required: ['cases'], optional: ['else', ...working] },
  forEach: { required: ['in', 'do'], optional: ['index', 'concurrency', 'collect', 'as', ...working] },
  while: { required: ['do'], optional: working },
  break: {},
  continue: {},
  parallel: { optional: working },
  race: { optional: ['as', ...working] },
  do: { optional: working },
  saga: { optional: ['stopOnUndoFailure', ...working] },
  let: { optional: fallible },
  set: { optional: fallible },
  return: { optional: ['catch'] },
  fail: { optional: ['error', 'data', 'catch'] },
  continueAsNew: { optional: ['catch'] },
  log: { optional: undoable },
  stage: { optional: undoable },
};

export const kindNames = Object.keys(kinds) as Kind[];

export function keysBeside(kind: Kind): string[] {
  const { required = [], optional = [] } = kinds[kind];
  return [...new Set([kind, ...required, ...optional, ...always])];
}

/** The kinds that these keys name, in their order. A sound step has one. */
export function kindsAmong(keys: readonly string[]): Kind[] {
  const isLoop = keys.includes('forEach') || keys.includes('while');
  const named = keys.flatMap((key): Kind[] => {
    if (key === 'then') return ['if'];
    const isModifier = key === 'if' || key === 'stage' || (key === 'do' && isLoop);
    return !isModifier && Object.hasOwn(kinds, key) ? [key as Kind] : [];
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
  const missing = kinds[kind].required?.find((key) => !shape.has(key));
  const own = shape.entries.get(kind) ?? shape.entries.get('then');
  if (missing && own && shape.whole && shape.guessed.size === 0) {
    const help = kind === 'forEach' ? 'write "forEach: item", "in: ${ list }" and "do" with its steps' : undefined;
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

/** The keys that need, or exclude, another. They are the same on a step and beside a workflow's `steps`. */
export function settlePairs(shape: Shape, reading: Reading): void {
  if (shape.has('timeout') && shape.has('deadline')) {
    drop(shape, 'deadline', reading, {
      place: 'beside "timeout"',
      help: 'keep one, or wrap the step in a "do" for the other',
    });
  }
  for (const [key, ...needs] of pairs) {
    if (!shape.has(key) || needs.some((need) => shape.has(need))) continue;
    const wanted = listOf(needs.map(quote));
    drop(
      shape,
      key,
      reading,
      shape.whole ? { place: `without ${wanted}`, help: `add ${wanted}, or remove it` } : undefined,
    );
  }
}

const pairs: readonly (readonly [string, ...string[]])[] = [
  ['onTimeout', 'timeout', 'deadline'],
  ['compensateOn', 'compensate'],
  ['data', 'error'],
];

export function drop(shape: Shape, name: string, reading: Reading, why?: { place: string; help: string }): void {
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
