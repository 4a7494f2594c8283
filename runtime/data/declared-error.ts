/** The base of the class generated for a declared error. An activity throws one to raise that error. */
export class DeclaredError<Data> extends Error {
  readonly data: Data;

  constructor(data: Data, message?: string) {
    super(message);
    this.data = data;
  }
}

/** As `DeclaredError`, for an error with no data, whose message may stand first. */
export class DatalessError extends DeclaredError<null> {
  constructor(message?: string);
  constructor(data: null | undefined, message?: string);
  constructor(first?: string | null, message?: string) {
    super(null, typeof first === 'string' ? first : message);
  }
}
