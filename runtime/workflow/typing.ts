// TypeScript forgets narrowings inside a closure, keeps them across a `yield`, and does not see what a closure assigns.
// With these, which do next to nothing at run time, an orchestrator tells it what the compiler knows.
import { isPlainObject } from '../data/realm.js';

/** `value` is still what `known` was taken from, and so has its narrowed type. */
export function narrow<const T>(_value: unknown, _known: T): asserts _value is T {}

/** The runtime has just found `condition` to be true. */
export function assume(_condition: unknown): asserts _condition {}

/** `x = reread(() => x)` ends every narrowing of `x`, which may have changed since it was tested. */
export function reread<T>(read: () => T): T {
  return read();
}

/** A variable that starts as `widen(false)` is not taken to stay false. */
export function widen(value: boolean): boolean {
  return value;
}

/** The items of `exactly(['gold', 'silver'])` are those two, and not any string. */
export function exactly<const Items extends readonly unknown[]>(items: Items): Items {
  return items;
}

/** The field `status: exact('ok')` is that word, and not any string. */
export function exact<const Word extends string>(word: Word): Word {
  return word;
}

/** Takes the prototype from the objects that an expression built, so that `counts['constructor']` is absent. */
export function bare<T>(value: T): T {
  if (typeof value !== 'object' || value === null) return value;
  if (!Array.isArray(value)) {
    if (!isPlainObject(value)) return value;
    Object.setPrototypeOf(value, null);
  }
  for (const part of Object.values(value)) bare(part);
  return value;
}
