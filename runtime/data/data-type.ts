import { InvalidData } from './errors.js';
import type { Fault } from './fault.js';
import { type Json, toJson } from './json.js';
import type { Limits } from './limits.js';

/** A declared type at run time. */
export interface DataType<T = unknown> {
  /** Why `value` does not fit, with the path; `undefined` if it does. An unknown field does not fit. */
  problem(value: Json): string | undefined;
  /** As `problem`, with the path apart; empty if it fits. */
  faults(value: Json): Fault[];
  /** A copy of `value` without the fields that the type does not know. */
  trim(value: Json): Json;
  /** Carries `T` for inference, and is never set. */
  readonly type?: T;
}

/** `value` without unknown fields, or why it does not fit even so. Where there is no type, the value is `null`. */
export function fitToType(type: DataType | undefined, value: Json): { value: Json } | { problem: string } {
  if (!type) return { value: null };
  if (type.problem(value) === undefined) return { value };
  const trimmed = type.trim(value);
  const problem = type.problem(trimmed);
  return problem === undefined ? { value: trimmed } : { problem };
}

/** `value` as JSON of the type, without unknown fields. Throws `InvalidData` or `LimitExceeded`. */
export function toPayload(type: DataType | undefined, value: unknown, subject: string, limits: Limits): Json {
  if (!type) return null;
  const fitted = fitToType(type, toJson(value, subject, limits));
  if ('problem' in fitted) throw new InvalidData(`${subject} does not fit its type: ${fitted.problem}`);
  return fitted.value;
}
