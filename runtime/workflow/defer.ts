/** Generated code may have another copy of wfc than the engine has, so `instanceof` will not do. */
const mark = Symbol.for('wfc.deferred');

/**
 * Leaves it to the step to evaluate a value that might throw or draw. It has the value's type, so that TypeScript
 * checks it, and words a mistake, as it does one that stands in the step itself.
 */
export function defer<T>(evaluate: () => T): T {
  return new Deferred(evaluate) as T;
}

export function isDeferred(value: unknown): value is Deferred {
  return typeof value === 'object' && value !== null && mark in value;
}

class Deferred {
  constructor(readonly evaluate: () => unknown) {}

  get [mark](): true {
    return true;
  }
}
