import { withTimeLimit } from '../client/time-limit.js';
import { isCredentialName } from '../data/credential-name.js';
import type { ActivityDeclaration, ErrorDeclaration } from '../data/declarations.js';
import { formatDuration } from '../data/duration.js';
import { InvalidData, LimitExceeded } from '../data/errors.js';
import type { Json } from '../data/json.js';
import type { Limits } from '../data/limits.js';
import { isError } from '../data/realm.js';
import { HttpFailure } from './http-failure.js';
import { networkFailure } from './http-fault.js';
import { withToken } from './http-oauth2.js';
import { type EncodedRequest, encodeRequest } from './http-request.js';
import { readOutput } from './http-response.js';
import { send } from './http-send.js';
import { type Transport, transportFor } from './http-transport.js';
import { Secrets } from './secrets.js';

export interface HttpCall {
  readonly idempotencyKey: string;
  readonly signal: AbortSignal;
  /** In milliseconds. The caller enforces it, through `signal`. */
  readonly attemptTimeout?: number | undefined;
  /** The errors that the activity may raise by name. */
  readonly errors?: readonly ErrorDeclaration[];
}

/** For a call with no `attemptTimeout`, from connecting to the last byte. */
const defaultTimeout = 30_000;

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
  const secrets = new Secrets();
  const { request, transport } = prepare(activity, input, call, secrets, limits);
  const context = { activity, errors: call.errors ?? [], url: request.url, secrets, limits };
  const exchange = async (signal: AbortSignal): Promise<Json> => {
    try {
      return await readOutput(await send(request, signal, transport), context);
    } catch (error) {
      if (error instanceof HttpFailure || error instanceof LimitExceeded) throw error;
      // Its cause quotes the body.
      if (error instanceof InvalidData) throw new InvalidData(error.message);
      signal.throwIfAborted();
      throw networkFailure(activity.name, error);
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
  { idempotencyKey, attemptTimeout }: HttpCall,
  secrets: Secrets,
  limits: Limits,
): { request: EncodedRequest; transport: Transport } {
  if (!http) throw new TypeError(`${name} is not an http activity`);
  const reader = (root: 'env' | 'secret') => (variable: string) => {
    const value = process.env[variable];
    if (typeof value !== 'string') {
      // Another worker, or this one after a restart, may have it.
      throw new HttpFailure(`${name} needs the environment variable ${variable}, which is not set`, {
        permanent: false,
      });
    }
    if (root === 'secret') secrets.add(`secret.${variable}`, value);
    else if (http.credentials?.includes(variable)) secrets.add(`env.${variable}`, value, reasonFor(variable));
    else secrets.addOrdinary(`env.${variable}`, value);
    return value;
  };
  try {
    const declared = http.request(input, reader('env'), reader('secret'));
    const plain = transportFor(attemptTimeout);
    const transport = declared.oauth2 ? withToken(plain, declared.oauth2, secrets, limits) : plain;
    return { request: encodeRequest(declared, idempotencyKey), transport };
  } catch (error) {
    if (error instanceof HttpFailure) throw error;
    // A parser's message quotes a part of its text, in which no secret could be recognised.
    const said = isError(error) && error.name !== 'SyntaxError' ? error.message : 'a value cannot be parsed';
    throw new HttpFailure(`${name} cannot be sent: ${secrets.mask(said).slice(0, 1000)}`, { permanent: true });
  }
}

function reasonFor(variable: string): string {
  const [why, remedy] = isCredentialName(variable)
    ? ['is named like a credential', 'rename the variable']
    : ['stands where credentials go', 'write the value in the definition, or pass it as input'];
  return `, which counts as one because it ${why}. If it is one, leave that field out of the type. If not, ${remedy}`;
}
