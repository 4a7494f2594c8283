import { callErrors, Refusal } from '../client/calls/errors.js';
import { PayloadRefused } from '../client/payload.js';
import { isError } from '../data/realm.js';
import { DatabaseLost, StoreError } from '../stores/store-error.js';

export interface Failure {
  readonly status: number;
  readonly name: string;
  readonly message: string;
  readonly faults?: PayloadRefused['faults'];
}

/** What the caller is told, or `undefined` if the fault is the server's. */
export function toFailure(error: unknown): Failure | undefined {
  if (!isError(error)) return undefined;
  const known = [...callErrors.values()].find(([type]) => error instanceof type);
  const status = error instanceof Refusal ? error.status : known?.[1];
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
