import { closest } from '../../runtime/data/words.js';
import { invalidStep } from '../model/invalid.js';
import type { Span } from '../model/source.js';
import type { Boundary, Branch, Catch, Kind, Modifiers, Step } from '../model/step.js';
import type { Value } from '../model/value.js';
import { fieldsOf, kindNames, kindOf } from '../steps/lookup.js';
import type { StepKind } from '../steps/registry.js';
import { entriesOf, nameOf, optional, type Reading } from './reading.js';
import { parseRetry } from './retry.js';
import { keysOf, readShape, type Shape } from './shape.js';
import { belongsBeside, keysBeside, kindsAmong, settleKeys, settlePairs } from './step-keys.js';
import type { StepReader } from './step-reader.js';
import { bareKinds } from './step-schema.js';
import { isExact, parseCondition, parseEntries, parseText, parseValue } from './value.js';
import { isNull, tokenOf, toPlain, type YamlMap, type YamlNode, type YamlScalar } from './yaml/node.js';

export interface StepReading extends Reading {
  readonly declares: StepReader['declares'];
}

/** The steps have no ids yet: `assignIds` gives them once the whole workflow is known. */
export function parseSteps(node: YamlNode, reading: StepReading): Step[] {
  if (node.kind !== 'list') return [invalidStep(node.span)];
  return joinStrays(node.items, reading).map((item) => parseStep(item, reading));
}

/** A needless "-" is one mistake, though it leaves two steps that each lack a key. */
function joinStrays(items: readonly YamlNode[], { report }: Reading): YamlNode[] {
  const joined: YamlNode[] = [];
  const keysIn = ({ entries }: YamlMap): string[] => entries.map(({ key }) => key.text);
  for (const item of items) {
    const above = joined.at(-1);
    if (above?.kind === 'map' && item.kind === 'map' && belongsBeside(keysIn(item), keysIn(above))) {
      report('no-step-kind', item.span, { key: keysIn(item)[0], kinds: kindNames });
      joined[joined.length - 1] = { ...above, entries: [...above.entries, ...item.entries] };
    } else {
      joined.push(item);
    }
  }
  return joined;
}

export function parseBoundary(shape: Shape, reading: StepReading): Boundary {
  const steps = (node: YamlNode): Step[] => parseSteps(node, reading);
  const value = (node: YamlNode): Value => parseValue(node, reading);
  return {
    ...optional('timeout', shape.read('timeout', value)),
    ...optional('deadline', shape.read('deadline', value)),
    ...optional('onTimeout', shape.read('onTimeout', steps)),
    ...optional(
      'catch',
      shape.read('catch', (node) => parseCatch(node, reading)),
    ),
    ...optional('finally', shape.read('finally', steps)),
  };
}

function parseStep(node: YamlNode, reading: StepReading): Step {
  const bare = node.kind === 'scalar' ? parseBareKind(node, reading) : undefined;
  if (bare) return bare;
  const shape = readShape(node, 'step', reading, likelyKeys);
  const kind = settleKind(shape, node.span, reading);
  const span = shape.entries.get(kind ?? '')?.key.span ?? node.span;
  const own = kind && settleKeys(shape, kind, reading) ? parseFields(shape, kind, reading) : undefined;
  if (!own) {
    reading.notes.skip(node.span);
    return invalidStep(node.span);
  }
  const step: Step = {
    ...own,
    id: '',
    span,
    ...optional('writtenId', nameOf(shape.get('id'))),
    ...optional('description', descriptionOf(shape)),
    ...parseModifiers(shape, own.kind, reading),
    ...((!shape.whole || shape.guessed.has(own.kind)) && { invalid: true }),
  };
  reading.notes.keys.set(step, shape.keySpans());
  return step;
}

function parseBareKind({ text, span }: YamlScalar, { report }: Reading): Step | undefined {
  const kind = bareKinds.find((bare) => bare === text || closest(text, [bare], 2));
  if (!kind) return undefined;
  if (kind !== text) report('unknown-key', span, { key: text, owner: 'a step', keys: [], meant: kind });
  return { ...stepKind(kind, {}), id: '', span, ...(kind !== text && { invalid: true }) };
}

export function descriptionOf(shape: Shape): string | undefined {
  const node = shape.get('description');
  return node?.kind === 'scalar' && !isNull(node) ? node.text : undefined;
}

function likelyKeys(written: ReadonlySet<string>): readonly string[] {
  const [kind] = kindsAmong([...written]);
  return kind && kind !== 'stage' && kind !== 'do' ? keysBeside(kind) : keysOf('step');
}

function settleKind(shape: Shape, span: Span, reading: Reading): Kind | undefined {
  const keys = [...shape.entries.keys()];
  const [first, second] = kindsAmong(keys);
  const keyOf = (kind: Kind): string => (kind === 'if' ? 'then' : kind);
  const isSure = shape.whole && shape.guessed.size === 0;
  const guard = shape.entries.get('if');
  if (first && second) {
    const at = shape.entries.get(keyOf(second))?.key.span ?? span;
    if (!shape.guessed.has(keyOf(first)) && !shape.guessed.has(keyOf(second))) {
      reading.report('two-step-kinds', at, { first: keyOf(first), second: keyOf(second) });
    }
    return undefined;
  }
  if (first === 'stage' && !shape.whole) return undefined;
  if (first === 'do' && shape.has('in')) {
    if (isSure) reading.report('missing-key', span, { key: 'forEach', owner: 'a step with "in" and "do"' });
    return undefined;
  }
  if (!first && isSure) {
    if (guard) reading.report('missing-key', guard.key.span, { key: 'then', owner: '"if"', help: guardHelp });
    else reading.report('no-step-kind', span, { key: keys[0], kinds: kindNames });
  }
  return first;
}

const guardHelp = 'add "then" with its steps, or put the step that it guards beside it, with no "-"';

function parseFields(shape: Shape, kind: Kind, reading: StepReading): StepKind | undefined {
  settlePairs(shape, reading, kindOf({ kind }).parse.dependency);
  const reader = readerOf(shape, reading);
  const fields = fieldsOf({ kind });
  const isReadable = fields.every((field) => shape.read(field.key, (node) => field.isReadable?.(node, reader)) ?? true);
  const properties: Record<string, unknown> = {};
  for (const field of fields.filter(({ isAlwaysRead }) => isReadable || isAlwaysRead)) {
    const held = shape.read(field.key, (node) => field.parse(node, reader)) ?? field.byDefault;
    if (held !== undefined) properties[field.property] = held;
  }
  return isReadable ? stepKind(kind, properties) : undefined;
}

/** The type of a definition ties each of its fields to a property. */
function stepKind(kind: Kind, properties: Record<string, unknown>): StepKind {
  return { kind, ...properties } as StepKind;
}

function readerOf(shape: Shape, reading: StepReading): StepReader {
  return {
    report: reading.report,
    declares: reading.declares,
    has: (key) => shape.has(key),
    isExact: (scalar) => isExact(scalar, reading.report),
    value: (node) => parseValue(node, reading),
    text: (node) => parseText(node, reading),
    condition: (node) => parseCondition(node, reading),
    entries: (node) => parseEntries(node, reading),
    steps: (node) => parseSteps(node, reading),
    branches: (node) => parseBranches(node, reading),
  };
}

function parseModifiers(shape: Shape, kind: Kind, reading: StepReading): Modifiers {
  const on = shape.read('compensateOn', toPlain) === 'attempt' ? 'attempt' : 'success';
  const undo = shape.read('compensate', (node) => parseSteps(node, reading));
  return {
    ...(kind !== 'if' &&
      optional(
        'guard',
        shape.read('if', (node) => parseCondition(node, reading)),
      )),
    ...(kind !== 'stage' &&
      optional(
        'stage',
        shape.read('stage', (node) => parseText(node, reading)),
      )),
    ...optional(
      'retry',
      shape.read('retry', (node) => parseRetry(node, reading)),
    ),
    ...(undo && { compensate: { steps: undo, on } }),
    ...optional('as', nameOf(shape.get('as'))),
    ...parseBoundary(shape, reading),
  };
}

function parseCatch(node: YamlNode, reading: StepReading): Catch | undefined {
  if (node.kind === 'invalid') return undefined;
  if (node.kind !== 'map') return { byName: [], else: parseSteps(node, reading) };
  const branches = parseBranches(node, reading);
  const rest = branches.find(({ name }) => name.value === 'else');
  return { byName: branches.filter((branch) => branch !== rest), ...optional('else', rest?.steps) };
}

export function parseBranches(node: YamlNode | undefined, reading: StepReading): Branch[] {
  return entriesOf(node, reading).map(({ key, value }) => ({ name: tokenOf(key), steps: parseSteps(value, reading) }));
}
