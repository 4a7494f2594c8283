/** What the server, its OpenAPI document and `remote` agree on. */

/** URL parsers drop a segment that is `.` or `..`, however it is encoded. After this segment, `?id=` gives the id. */
export const idInQuery = '-';

export const defaultPageSize = 100;
export const largestPageSize = 1000;

/** How long a request for a result waits, in milliseconds. Proxies tend to give up after a minute. */
export const defaultWait = 30_000;
export const longestWait = 55_000;

export const defaultAskTimeout = 30_000;
export const defaultKeep = 7 * 24 * 60 * 60 * 1000;

/** For a request that may have to be repeated. The host forgets an id of this form a day after its timeout. */
export function autoRequestId(): string {
  return `auto-${crypto.randomUUID()}`;
}

export const eventStreamType = 'text/event-stream';
/** The longest that a stream is silent. */
export const keepAliveMillis = 15_000;
/** The `id` of the last event of a watch. That of any other is the instance's `run`. */
export const watchEnded = 'end';

/** The `name` of a 503 for a request that was not read, and so may be repeated whatever it asks. */
export const serverBusy = 'ServerBusy';
/** Its `Retry-After`. */
export const busySeconds = 1;

/** Up to here a body never waits, so large uploads cannot hold up an ordinary request. */
export const smallBytes = 64 * 1024;

/** Under `/api`: several calls in one request, one to a line. */
export const batchPath = '/batch';
export const batchType = 'application/x-ndjson';
export const mostBatchCalls = 100;

/** What a call's own route would answer, or `null` for a read whose answer did not fit. */
export type BatchAnswer = { readonly status: number; readonly body?: object } | null;
