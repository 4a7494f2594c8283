import { withTimeLimit } from '../client/time-limit.js';
import type { ActivityDeclaration } from '../data/declarations.js';
import { formatDuration } from '../data/duration.js';
import { InvalidData, LimitExceeded } from '../data/errors.js';
import type { Json } from '../data/json.js';
import type { Limits } from '../data/limits.js';
import { HttpFailure } from './http-failure.js';
import { type EncodedRequest, encodeRequest } from './http-request.js';
import { readOutput } from './http-response.js';
import { send } from './http-send.js';
import { Secrets } from './secrets.js';

export { HttpFailure };

export interface HttpCall {
  readonly idempotencyKey: string;
  readonly signal: AbortSignal;
  /** In milliseconds. The caller enforces it, through `signal`. */
  readonly attemptTimeout?: number | undefined;
}

/** For a call with no `attemptTimeout`, from connecting to the last byte. */
const defaultTimeout = 30_000;

/** The faults of a connection that was made, and so may have carried the request. */
const cutOff = /^(ECONNRESET|EPIPE|ETIMEDOUT|UND_ERR_(SOCKET|HEADERS_TIMEOUT|BODY_TIMEOUT))$/;

/**
 * Makes one attempt of an `http` activity, and gives its output. It throws `HttpFailure`, or else `InvalidData` or
 * `LimitExceeded` for a successful response that cannot be an output.
 */
export async function callHttp(
  activity: ActivityDeclaration,
  input: Json,
  call: HttpCall,
  limits: Limits,
): Promise<unknown> {
  const { request, secrets } = prepare(activity, input, call.idempotencyKey);
  const exchange = async (signal: AbortSignal): Promise<Json> => {
    try {
      return await readOutput(await send(request, signal), activity, secrets, limits);
    } catch (error) {
      if (error instanceof HttpFailure || error instanceof LimitExceeded) throw error;
      // Its cause quotes the body.
      if (error instanceof InvalidData) throw new InvalidData(error.message);
      signal.throwIfAborted();
      const code = faultCode(error);
      throw new HttpFailure(`${activity.name} got no answer (${code})`, {
        permanent: false,
        inDoubt: cutOff.test(code),
      });
    }
  };
  if (call.attemptTimeout !== undefined) return await exchange(call.signal);
  const late = `${activity.name} got no answer within ${formatDuration(defaultTimeout)}. Set attemptTimeout to wait longer`;
  const reason = (): Error => new HttpFailure(late, { permanent: false, inDoubt: true });
  return await withTimeLimit({ millis: defaultTimeout, reason, signal: call.signal }, exchange);
}

function prepare(
  { name, http }: ActivityDeclaration,
  input: Json,
  idempotencyKey: string,
): { request: EncodedRequest; secrets: Secrets } {
  if (!http) throw new TypeError(`${name} is not an http activity`);
  const values = new Map<string, string>();
  const env = (variable: string): string => {
    const value = process.env[variable];
    if (typeof value !== 'string') {
      // Another worker, or this one after a restart, may have it.
      throw new HttpFailure(`${name} needs the environment variable ${variable}, which is not set`, {
        permanent: false,
      });
    }
    values.set(variable, value);
    return value;
  };
  try {
    const declared = http.request(input, env);
    return { request: encodeRequest(declared, idempotencyKey), secrets: new Secrets(values, declared.url) };
  } catch (error) {
    if (error instanceof HttpFailure) throw error;
    // A parser's message quotes a part of its text, in which no secret could be recognised.
    const said = error instanceof Error && !(error instanceof SyntaxError) ? error.message : 'a value cannot be parsed';
    throw new HttpFailure(`${name} cannot be sent: ${new Secrets(values).hideInMessage(said)}`, { permanent: true });
  }
}

/** The code alone, since the message names the host, which may come from `env`. */
function faultCode(error: unknown): string {
  const cause = error instanceof Error ? error.cause : undefined;
  return cause instanceof Error && 'code' in cause ? String(cause.code) : 'a network fault';
}
