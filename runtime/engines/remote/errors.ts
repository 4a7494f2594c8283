import { callErrors } from '../../client/calls/errors.js';
import { serverBusy } from '../../client/calls/protocol.js';
import { brand } from '../../data/brand.js';
import { isError } from '../../data/realm.js';

/** The server could not be reached, refused the token (401) or its role (403), or failed. */
export class RemoteError extends Error {
  override readonly name = 'RemoteError';
  /** The HTTP status, or `undefined` if no answer came. */
  readonly status: number | undefined;

  constructor(message: string, status?: number, options?: ErrorOptions) {
    super(message, options);
    this.status = status;
  }
}
brand(RemoteError, 'RemoteError');

/** The server did not read the request, so any call may be repeated. */
export class BusyError extends RemoteError {}

/** The error that the same call would have thrown on the server's own engine, if there is one. */
export function fromResponse(server: string, status: number, body: unknown): Error {
  const { name, message }: { name?: unknown; message?: unknown } = body ?? {};
  if (typeof name !== 'string' || typeof message !== 'string') {
    return new RemoteError(`${server} answered ${status}, and not as a wfc server does`, status);
  }
  if (name === serverBusy) return new BusyError(`${server} answered ${status}: ${message}`, status);
  const Class = callErrors.get(name)?.[0];
  return Class ? new Class(message) : new RemoteError(`${server} answered ${status}: ${message}`, status);
}

export function fromFault(server: string, fault: unknown): RemoteError {
  return new RemoteError(`No answer from ${server} (${faultCode(fault) ?? String(fault)})`, undefined, {
    cause: fault,
  });
}

/** The server is down or restarting, as seen directly or through a proxy. */
export function isOutage(error: unknown): error is RemoteError {
  return error instanceof RemoteError && (error.status === undefined || (error.status >= 502 && error.status <= 504));
}

/** From a server of a release with no batches, or a proxy that admits only some routes, sizes or types of body. */
const wholeRefusals = new Set([400, 401, 403, 404, 405, 406, 413, 415, 501]);

/** For the error of a batch: none of its calls was made, and each may fare better on its own route. */
export function isRefusedWhole(error: unknown): boolean {
  if (!isError(error)) return false;
  const status = error instanceof RemoteError ? error.status : callErrors.get(error.name)?.[1];
  return status !== undefined && wholeRefusals.has(status);
}

/** No connection was made, so the server cannot have acted on the request. */
export function wasNeverSent(error: RemoteError): boolean {
  return faultCode(error.cause) === 'ECONNREFUSED';
}

function faultCode(fault: unknown): string | undefined {
  const cause = isError(fault) ? fault.cause : undefined;
  if (!isError(cause)) return undefined;
  return 'code' in cause ? String(cause.code) : cause.message;
}
