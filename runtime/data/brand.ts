/** A process may hold two copies of wfc: its ESM and its CommonJS form, or one in each bundle of a framework. */

const isOfOwnCopy = Function.prototype[Symbol.hasInstance];

/**
 * Makes `instanceof` true for the instances of every copy of a class. A subclass with no brand keeps the ordinary rule,
 * or else `isOfSubclass`. The name is given since a bundler may rename the class.
 */
export function brand(
  type: { readonly prototype: object },
  name: string,
  isOfSubclass?: (subclass: object, value: object) => boolean,
): void {
  const mark = Symbol.for(`wfc.${name}`);
  Object.defineProperty(type.prototype, mark, { value: true });
  Object.defineProperty(type, Symbol.hasInstance, {
    value(this: object, value: unknown): boolean {
      if (isOfOwnCopy.call(this, value)) return true;
      // Asked of the prototype, so that a proxy which claims every field is no instance.
      const prototype = typeof value === 'object' && value !== null && Object.getPrototypeOf(value);
      return prototype?.[mark] === true && (this === type || isOfSubclass?.(this, value as object) === true);
    },
  });
}
