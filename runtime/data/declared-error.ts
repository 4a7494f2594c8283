import { brand } from './brand.js';

/** The base of the class generated for a declared error. An activity throws one to raise that error. */
export class DeclaredError<Data> extends Error {
  readonly data: Data;

  constructor(data: Data, message?: string, options?: { cause?: unknown }) {
    super(message, options);
    this.data = data;
  }
}
brand(DeclaredError, 'DeclaredError', isOfDeclaration);

/** As `DeclaredError`, for an error with no data, whose message may stand first. */
export class DatalessError extends DeclaredError<null> {
  constructor(message?: string, options?: { cause?: unknown });
  constructor(data: null | undefined, message?: string, options?: { cause?: unknown });
  constructor(first?: string | null, second?: string | { cause?: unknown }, options?: { cause?: unknown }) {
    const message = typeof second === 'string' ? second : undefined;
    super(null, typeof first === 'string' ? first : message, typeof second === 'object' ? second : options);
  }
}
brand(DatalessError, 'DatalessError', isOfDeclaration);

const names = new WeakMap<object, string>();

/** A generated class extends one of the two above. Its copies are known by the error's name, as the engine knows it. */
function isOfDeclaration(type: object, error: object): boolean {
  const base = Object.getPrototypeOf(type);
  if (base !== DeclaredError && base !== DatalessError) return false;
  // Only an instance has the name, since a bundler may rename the class.
  if (!names.has(type)) names.set(type, new (type as typeof DeclaredError)(null).name);
  return (error as Error).name === names.get(type);
}
