import { type DataType, fitsInEitherFormat, fitToType } from '../data/data-type.js';
import { missingFields, withoutFields } from '../data/difference.js';
import type { Json } from '../data/json.js';
import type { JsonObject } from '../data/shape.js';
import type { RecordedValues } from './recorded-values.js';
import type { Run } from './run.js';
import { Stall } from './stall.js';

// An empty prototype, rather than none, keeps these objects on the JavaScript engine's fast path.
const nothingInherited: object = Object.freeze(Object.create(null));

export function bareObject(): Record<string, Json> {
  return Object.create(nothingInherited);
}

export function isBare(value: object): boolean {
  const prototype = Object.getPrototypeOf(value);
  return prototype === nothingInherited || prototype === null;
}

/** A copy whose objects inherit nothing, so that an absent field called `constructor` or `valueOf` is absent. */
export function toBare(value: Json): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(toBare);
  const copy = bareObject();
  for (const field of Object.keys(value)) copy[field] = toBare((value as JsonObject)[field] as Json) as Json;
  return copy;
}

/** As `fitToType`, but a field that was dropped once stays dropped, though the type may have gained it since. */
export function fitAsRecorded(
  values: RecordedValues,
  key: string,
  type: DataType,
  given: Json,
): { value: Json; problem?: string } {
  const dropped = values.valueAt(key)?.dropped;
  const value = dropped ? withoutFields(given, dropped) : given;
  const fitted = fitToType(type, value);
  if ('problem' in fitted) return { value, problem: fitted.problem };
  if (fitted.value !== value && !values.areKnown) {
    values.record({ type: 'ValueRecorded', key, dropped: missingFields(value, fitted.value) });
  }
  return fitted;
}

/** Where a stored value is read. `subject` completes "The stored …". */
export interface Reading {
  readonly step: string;
  readonly key: string;
  readonly subject: string;
}

/** A stored value as a workflow's expressions see it. */
export function fromStored<T>(run: Run, type: DataType<T> | undefined, stored: Json, reading: Reading): T {
  if (!type) return null as T;
  if (!run.values.hasAny && type.problem(stored) === undefined) return toBare(stored) as T;
  const { value, problem } = fitAsRecorded(run.values, `${reading.key}:stored`, type, stored);
  if (problem !== undefined && run.journal.replay !== 'trust' && !fitsInEitherFormat(type, value)) {
    throw new Stall(reading.step, `The stored ${reading.subject} does not fit the code's type: ${problem}`);
  }
  return toBare(value) as T;
}
