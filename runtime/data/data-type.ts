import { InvalidData } from './errors.js';
import type { Fault } from './fault.js';
import { judgesAsFormat1, judging } from './format-1.js';
import { type Json, knownPartToJson } from './json.js';
import type { Limits } from './limits.js';
import type { Shape } from './shape.js';
import type { SharedCopies } from './shared-copies.js';

/** A declared type at run time. */
export interface DataType<T = unknown> {
  /** Why `value` does not fit, with the path; `undefined` if it does. An unknown field does not fit. */
  problem(value: Json): string | undefined;
  /** As `problem`, with the path apart; empty if it fits. */
  faults(value: Json): Fault[];
  /** `value` without the fields that the type does not know. */
  trim(value: Json): Json;
  /** Where it has fields. */
  readonly shape?: Shape;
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

/** A stored value was accepted under the rules of one format, and may be read in a turn of the other. */
export function fitsInEitherFormat(type: DataType, stored: Json): boolean {
  return [false, true].some((asFormat1) => judging(asFormat1, () => type.problem(stored) === undefined));
}

/** `value` as JSON of the type. Unknown fields are dropped before anything judges them. Throws `InvalidData` or `LimitExceeded`. */
export function toPayload(
  type: DataType | undefined,
  value: unknown,
  subject: string,
  limits: Limits,
  shared?: SharedCopies,
): Json {
  if (!type) return null;
  // Format 1 judged them first.
  const shape = judgesAsFormat1() || (type.shape ?? true);
  const trim = (copy: Json): Json => (type.problem(copy) ? type.trim(copy) : copy);
  const known = knownPartToJson(value, shape, subject, limits, trim, shared);
  const fitted = fitToType(type, known);
  if ('problem' in fitted) throw new InvalidData(`${subject} does not fit its type: ${fitted.problem}`);
  return fitted.value;
}
