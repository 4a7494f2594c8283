export class Deferred {
  constructor(readonly evaluate: () => unknown) {}
}

/**
 * Leaves it to the step to evaluate a value that might throw or draw. It has the value's type, so that TypeScript
 * checks it, and words a mistake, as it does one that stands in the step itself.
 */
export function defer<T>(evaluate: () => T): T {
  return new Deferred(evaluate) as T;
}
