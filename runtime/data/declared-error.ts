/** The base of the class generated for a declared error. An activity throws one to raise that error. */
export class DeclaredError<Data> extends Error {
  readonly data: Data;

  constructor(data: Data, message?: string, options?: { cause?: unknown }) {
    super(message, options);
    this.data = data;
  }
}

/** As `DeclaredError`, for an error with no data, whose message may stand first. */
export class DatalessError extends DeclaredError<null> {
  constructor(message?: string, options?: { cause?: unknown });
  constructor(data: null | undefined, message?: string, options?: { cause?: unknown });
  constructor(first?: string | null, second?: string | { cause?: unknown }, options?: { cause?: unknown }) {
    const message = typeof second === 'string' ? second : undefined;
    super(null, typeof first === 'string' ? first : message, typeof second === 'object' ? second : options);
  }
}
