import type { ClientCredentials } from '../data/declarations.js';
import { InvalidData, LimitExceeded } from '../data/errors.js';
import type { Limits } from '../data/limits.js';
import { parseJson } from '../data/wire.js';
import { kindOf, readBody, readExplanation } from './http-body.js';
import { HttpFailure } from './http-failure.js';
import { networkFailure, statusFault } from './http-fault.js';
import { type EncodedRequest, encodeFields, encodeUrl } from './http-request.js';
import { send } from './http-send.js';
import { type Transport, transportFor } from './http-transport.js';
import type { Secrets } from './secrets.js';
import { type Token, TokenCache } from './token-cache.js';

/** A token is replaced this long before it expires, or after nine tenths of a short life. */
const longestMargin = 30_000;
/** Calls of several activities may share the request, so it names none. */
const subject = 'The request for an OAuth2 token';

const tokens = new TokenCache();

/** Sends each request with a bearer token, by the client credentials grant (RFC 6749, section 4.4). */
export function withToken(
  plain: Transport,
  credentials: ClientCredentials,
  secrets: Secrets,
  limits: Limits,
): Transport {
  const grant = encodeGrant(credentials, secrets);
  const key = JSON.stringify([grant.url, grant.headers.get('authorization'), grant.body]);
  let mayRefresh = true;
  const transport: Transport = async (request, signal) => {
    const token = await tokens.get(key, (shared) => requestToken(grant, shared, secrets, limits), signal);
    secrets.add('oauth2.token', token);
    const headers = new Headers(request.headers);
    headers.set('authorization', `Bearer ${token}`);
    const response = await plain({ ...request, headers }, signal);
    if (response.status !== 401 || !mayRefresh) return response;
    // Only the request that was refused is sent again, and never a POST that redirected to it.
    mayRefresh = false;
    tokens.drop(key, token);
    await response.body?.cancel();
    return await transport(request, signal);
  };
  return transport;
}

function encodeGrant(credentials: ClientCredentials, secrets: Secrets): EncodedRequest {
  const { tokenUrl, clientId, clientSecret, scope = [], params, clientAuth } = credentials;
  const headers = new Headers({ accept: 'application/json', 'content-type': 'application/x-www-form-urlencoded' });
  const fields = { grant_type: 'client_credentials', scope: [scope].flat().join(' ') || undefined, ...params };
  // A value that is read from a file often ends in a line break.
  const client = { client_id: clientId.trim(), client_secret: clientSecret.trim() };
  if (clientAuth !== 'body') {
    const login = btoa(`${encodeURIComponent(client.client_id)}:${encodeURIComponent(client.client_secret)}`);
    secrets.add('oauth2.clientSecret', login);
    headers.set('authorization', `Basic ${login}`);
  }
  const body = encodeFields(clientAuth === 'body' ? { ...fields, ...client } : fields);
  return { method: 'POST', url: encodeUrl({ url: tokenUrl }, 'tokenUrl'), headers, body };
}

async function requestToken(
  grant: EncodedRequest,
  signal: AbortSignal,
  secrets: Secrets,
  limits: Limits,
): Promise<Token> {
  const askedAt = performance.now();
  try {
    const response = await send(grant, signal, transportFor());
    if (response.ok) {
      return tokenOf(parseJson(await readBody(response, '', limits, 'utf-8'), '', limits), askedAt, secrets);
    }
    const { words } = await readExplanation(response, kindOf(response), limits);
    const { message, ...retry } = statusFault(subject, response, words, secrets);
    const mayWantBody = grant.headers.has('authorization') && /invalid_client|client_id/.test(words);
    throw new HttpFailure(mayWantBody ? `${message} (some servers need "clientAuth: body")` : message, retry);
  } catch (error) {
    if (error instanceof HttpFailure) throw error;
    if (error instanceof InvalidData || error instanceof LimitExceeded) throw noToken();
    // The call itself has not been sent, so its effect is not in doubt.
    const { message, permanent } = networkFailure(subject, error);
    throw new HttpFailure(message, { permanent });
  }
}

function tokenOf(answer: unknown, askedAt: number, secrets: Secrets): Token {
  const { access_token: value, expires_in: seconds, error } = Object(answer);
  if (typeof value !== 'string' || !/^[!-~]+$/.test(value)) {
    throw noToken(typeof error === 'string' && /^[\w .-]{1,80}$/.test(error) ? secrets.mask(error) : undefined);
  }
  const life = Number.parseFloat(seconds) * 1000;
  const staleAt = askedAt + life - Math.min(life / 10, longestMargin);
  return { value, staleAt: Number.isNaN(life) ? Number.POSITIVE_INFINITY : staleAt };
}

/** Only the code of an error is quoted, since the rest may hold a token in a form that is not recognised. */
function noToken(code?: string): HttpFailure {
  const answer = code ? `the error ${code}` : 'an answer that is not JSON with an access_token';
  return new HttpFailure(`${subject} got ${answer}`, { permanent: true });
}
