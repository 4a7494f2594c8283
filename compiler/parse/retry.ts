import { invalidValue } from '../model/invalid.js';
import type { Retry, RetryPolicy } from '../model/step.js';
import type { Value } from '../model/value.js';
import { nameOf, namesOf, optional, type Reading } from './reading.js';
import { readShape } from './shape.js';
import { parseValue } from './value.js';
import { reportWrongValue } from './wrong-value.js';
import type { YamlNode } from './yaml/node.js';

export function parseRetry(node: YamlNode, reading: Reading): Retry {
  const [first, ...others] = (node.kind === 'list' ? node.items : [node]).map((item) => parsePolicy(item, reading));
  if (first) return [first, ...others];
  reportWrongValue(node, '"retry"', 'a policy, such as { attempts: 3 }, or a list of one or more', reading);
  return [{ span: node.span, attempts: invalidValue(node.span) }];
}

function parsePolicy(node: YamlNode, reading: Reading): RetryPolicy {
  const shape = readShape(node, 'retry', reading);
  const value = (key: string): Value | undefined => shape.read(key, (given) => parseValue(given, reading));
  const whenExhausted = shape.read('whenExhausted', nameOf);
  return {
    span: node.span,
    attempts: value('attempts') ?? invalidValue(node.span),
    ...optional('delay', value('delay')),
    ...optional('backoff', value('backoff')),
    ...optional('maxDelay', value('maxDelay')),
    ...optional('jitter', value('jitter')),
    ...optional('only', shape.read('only', namesOf)),
    ...optional('except', shape.read('except', namesOf)),
    ...optional('hold', whenExhausted?.value === 'hold' ? whenExhausted : undefined),
  };
}
