interface Details {
  /** The declared error that the status is mapped to. */
  readonly name?: string;
  readonly data?: unknown;
  readonly permanent: boolean;
  readonly retryAfter?: number;
  readonly inDoubt?: boolean;
}

/** A failed `http` activity. Nothing in it holds a value from `env`. */
export class HttpFailure extends Error {
  override readonly name: string;
  readonly data: unknown;
  /** No retry policy repeats the call. */
  readonly permanent: boolean;
  /** The milliseconds that the server asked for before the next attempt. */
  readonly retryAfter: number | undefined;
  /** The request may have arrived, and no answer did. */
  readonly inDoubt: boolean;

  constructor(message: string, { name = 'HttpError', data = null, permanent, retryAfter, inDoubt = false }: Details) {
    super(message);
    this.name = name;
    this.data = data;
    this.permanent = permanent;
    this.retryAfter = retryAfter;
    this.inDoubt = inDoubt;
  }
}
