import { type DataType, fitToType } from '../data/data-type.js';
import type { Json } from '../data/json.js';
import { Stall } from './stall.js';

// An empty prototype, rather than none, keeps these objects on the JavaScript engine's fast path.
const nothingInherited: object = Object.freeze(Object.create(null));

/** A copy whose objects inherit nothing, so that an absent field called `constructor` or `valueOf` is absent. */
export function toBare(value: Json): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(toBare);
  const copy: Record<string, unknown> = Object.create(nothingInherited);
  for (const [field, item] of Object.entries(value)) copy[field] = toBare(item);
  return copy;
}

/** A stored value as a workflow's expressions see it. `subject` completes "The stored …". */
export function fromStored<T>(type: DataType<T> | undefined, value: Json, step: string, subject: string): T {
  const fitted = fitToType(type, value);
  if ('problem' in fitted)
    throw new Stall(step, `The stored ${subject} does not fit the code's type: ${fitted.problem}`);
  return toBare(fitted.value) as T;
}
