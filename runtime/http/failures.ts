import { NotSupported } from '../client/not-supported.js';
import { PayloadRefused } from '../client/payload.js';
import {
  InstanceExists,
  InstanceFinished,
  InstanceNotFound,
  InvalidData,
  InvalidStatus,
  LimitExceeded,
} from '../data/errors.js';
import { isError } from '../data/realm.js';
import { DatabaseLost, StoreError } from '../stores/store-error.js';

/** A request that is refused for a reason that only HTTP has. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    override readonly name: string,
    message: string,
  ) {
    super(message);
  }
}

export interface Failure {
  readonly status: number;
  readonly name: string;
  readonly message: string;
  readonly faults?: PayloadRefused['faults'];
}

const statuses = [
  [InvalidData, 400],
  [InstanceNotFound, 404],
  [InstanceExists, 409],
  [InstanceFinished, 409],
  [InvalidStatus, 409],
  [LimitExceeded, 413],
  [NotSupported, 501],
] as const;

/** What the caller is told, or `undefined` if the fault is the server's. */
export function toFailure(error: unknown): Failure | undefined {
  if (!isError(error)) return undefined;
  const status = error instanceof Refusal ? error.status : statuses.find(([type]) => error instanceof type)?.[1];
  if (status === undefined) return undefined;
  const message = error.cause instanceof SyntaxError ? `${error.message}: ${error.cause.message}` : error.message;
  return { status, name: error.name, message, faults: error instanceof PayloadRefused ? error.faults : undefined };
}

/** The cause goes to the log alone: it may name the database. */
export function serverFailure(error: unknown): Failure {
  const [status, what] = error instanceof StoreError ? [503, 'cannot use its database'] : [500, 'could not answer'];
  const why = error instanceof DatabaseLost ? `: ${error.reason}` : '';
  return { status, name: 'ServerError', message: `The server ${what}${why}. Its log has the cause` };
}
