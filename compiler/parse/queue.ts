import type { QueueLimits } from '../../runtime/data/declarations.js';
import { parseDuration } from '../../runtime/data/duration.js';
import { invalidValue } from '../model/invalid.js';
import type { QueueDeclaration, QueueUse } from '../model/project.js';
import type { Value } from '../model/value.js';
import { nameOf, optional, type Reading } from './reading.js';
import { readShape, type Shape } from './shape.js';
import { descriptionOf } from './step.js';
import { parseValue } from './value.js';
import { reportWrongValue } from './wrong-value.js';
import { tokenOf, type YamlEntry, type YamlNode } from './yaml/node.js';

/** The same as the schema's bound on `concurrency`. */
const largestCount = 2 ** 31 - 1;

export function parseQueue({ key, value }: YamlEntry, reading: Reading): QueueDeclaration {
  const shape = readShape(value, 'queue', reading);
  const perKey = shape.read('perKey', (node) => parsePerKey(node, reading));
  return {
    name: tokenOf(key),
    ...optional('description', descriptionOf(shape)),
    settings: { ...parseLimits(shape, reading), ...optional('perKey', perKey) },
  };
}

function parsePerKey(node: YamlNode, reading: Reading): QueueLimits | undefined {
  if (node.kind === 'map' && node.entries.length === 0) {
    reportWrongValue(node, '"perKey"', 'a map with "concurrency" or "rate"', reading);
    return undefined;
  }
  const shape = readShape(node, 'perKey', reading);
  return node.kind === 'map' ? parseLimits(shape, reading) : undefined;
}

function parseLimits(shape: Shape, reading: Reading): QueueLimits {
  const concurrency = shape.read('concurrency', (node) => (node.kind === 'scalar' ? Number(node.value) : undefined));
  const rate = shape.read('rate', (node) => parseRate(node, reading));
  return { ...optional('concurrency', concurrency), ...optional('rate', rate) };
}

function parseRate(node: YamlNode, { report }: Reading): QueueLimits['rate'] {
  if (node.kind !== 'scalar') return undefined;
  const { text, span } = node;
  const [, amount, length = ''] = /^\s*(-?[\d.]+)\s*\/\s*(\S.*)$/.exec(text) ?? [];
  const count = Number(amount);
  const per = parseDuration(/^[a-z]+\s*$/.test(length) ? `1${length}` : length);
  const isCount = Number.isInteger(count) && count >= 1 && count <= largestCount;
  if (isCount && per) return { count, per };
  const fault = text.includes('${') ? 'expression' : !amount ? 'form' : isCount ? 'duration' : 'count';
  report('invalid-rate', span, { text, fault });
  return undefined;
}

/** The `queue` of an activity or a workflow. */
export function parseQueueUse(node: YamlNode, reading: Reading): QueueUse | undefined {
  if (node.kind === 'scalar' && typeof node.value === 'string') return { name: tokenOf(node) };
  const shape = readShape(node, 'queueUse', reading);
  const name = nameOf(shape.get('name'));
  const value = (key: string): Value | undefined => shape.read(key, (given) => parseValue(given, reading));
  // What was passed over may have been the key.
  const key = value('key') ?? (shape.whole ? undefined : invalidValue(node.span));
  return name && { name, ...optional('key', key), ...optional('priority', value('priority')) };
}
