import { type DataType, fitToType, toPayload } from '../data/data-type.js';
import { LimitExceeded } from '../data/errors.js';
import { type Json, ownCopy, sizeOf } from '../data/json.js';
import type { Limits } from '../data/limits.js';

/** It is stored again and again, and `describe()` shows it for up to 100 calls. */
const mostBytes = 64 * 1024;

/** Where an attempt's progress comes from and goes to. */
export interface ProgressPort {
  readonly last: Json | undefined;
  save(value: Json): void;
}

/** What the context of an activity with `progress` has beyond that of any other. */
export function progressMembers(
  name: string,
  type: DataType,
  { last, save }: ProgressPort,
  limits: Limits,
): { progress: unknown; report(value: unknown): void } {
  // Its type may have been edited since.
  const fitted = last === undefined ? undefined : fitToType(type, last);
  return {
    progress: fitted && 'value' in fitted ? ownCopy(fitted.value) : undefined,
    report(given) {
      const value = toPayload(type, given, `The progress of ${name}`, limits);
      if (sizeOf(value) > mostBytes)
        throw new LimitExceeded(`The progress of ${name} is larger than ${mostBytes} bytes`);
      save(value);
    },
  };
}
