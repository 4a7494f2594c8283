/** Checks that hold for a value of another realm too. Under Jest, all that Node itself makes is such a value. */

function tagOf(value: unknown): string {
  return Object.prototype.toString.call(value);
}

export function isError(value: unknown): value is Error {
  return value instanceof Error || tagOf(value) === '[object Error]' || tagOf(value) === '[object DOMException]';
}

export function isDateObject(value: unknown): value is Date {
  return value instanceof Date || tagOf(value) === '[object Date]';
}

/** Whether it inherits from `Object.prototype` directly, as a literal does. */
export function isPlainObject(value: object): boolean {
  const prototype = Object.getPrototypeOf(value);
  return prototype === Object.prototype || (prototype !== null && Object.hasOwn(prototype, 'isPrototypeOf'));
}
