/** Values that an edit may change under a running instance, and whose errors the runtime must therefore record. */
import type { Retry } from '../../model/step.js';
import type { Type } from '../../model/type.js';
import type { Value } from '../../model/value.js';
import { mayThrow } from '../expressions/traits.js';
import { retryCode, slotCode } from '../expressions/value-code.js';
import { valuesOfRetry } from '../flow/usage.js';
import type { Doc } from '../printer/doc.js';
import type { Block } from './block.js';
import { arrowFor } from './closure.js';

/** As `slotCode`, for a place that takes text. */
export function editableText(block: Block, value: Value, subject: string): Doc {
  return deferred(
    block,
    value,
    () => 'string',
    (inner) => slotCode(value, inner, subject),
  );
}

/** As `slotCode`, for a place that has a declared type. */
export function editablePayload(block: Block, value: Value, subject: string, type: Type | undefined): Doc {
  const write = (inner: Block): Doc => slotCode(value, inner, subject, type);
  return type ? deferred(block, value, () => block.types.code(type, block.module), write) : write(block);
}

export function editableRetry(block: Block, retry: Retry): Doc {
  const [{ span }, second] = retry;
  const items = valuesOfRetry(retry).filter((value) => value !== undefined);
  const entries = items.map((value) => ({ key: { value: '', span }, value }));
  const whole: Value = second ? { kind: 'list', items, span } : { kind: 'map', entries, span };
  const type = (): Doc => [block.module.helperType('RetryPolicy'), second ? '[]' : ''];
  return deferred(block, whole, type, (inner) => retryCode(retry, inner));
}

/** The return type is written out, since TypeScript looks for unknown fields in an arrow function only then. */
export function deferred(block: Block, value: Value, returns: () => Doc, write: (inner: Block) => Doc): Doc {
  if (!mayThrow(value, block.orchestrator.traits)) return write(block);
  const arrow = arrowFor(block, value, { returns: returns() }, write);
  return { kind: 'group', hugs: 'literal', content: [block.module.helper('defer'), '(', arrow, ')'] };
}
