import type { ActivityOutcome } from '../core/history.js';
import type { Json } from '../data/json.js';

interface Details {
  /** The declared error that the status is mapped to, or the built-in one for a body that cannot be its data. */
  readonly name?: string;
  readonly data?: Json;
  readonly permanent: boolean;
  readonly retryAfter?: number;
  readonly inDoubt?: boolean;
}

/** A failed `http` activity. Nothing in it holds a secret, so it has no `cause`. */
export class HttpFailure extends Error {
  override readonly name: string;
  readonly data: Json;
  /** No retry policy repeats the call. */
  readonly permanent: boolean;
  /** The milliseconds that the server asked for before the next attempt. */
  readonly retryAfter: number | undefined;
  /** The request may have arrived, and no answer did. */
  readonly inDoubt: boolean;
  private readonly isNamed: boolean;

  constructor(message: string, { name, data = null, permanent, retryAfter, inDoubt = false }: Details) {
    super(message);
    this.name = name ?? 'HttpError';
    this.isNamed = name !== undefined;
    this.data = data;
    this.permanent = permanent;
    this.retryAfter = retryAfter;
    this.inDoubt = inDoubt;
  }

  outcome(): ActivityOutcome {
    const { name, message, data, permanent, retryAfter, inDoubt } = this;
    return {
      type: 'ActivityFailed',
      error: this.isNamed ? { name, message, data } : { name: 'ActivityFailed', message, data, cause: { name } },
      ...(permanent && { permanent }),
      ...(retryAfter !== undefined && { retryAfter }),
      ...(inDoubt && { inDoubt }),
    };
  }
}
