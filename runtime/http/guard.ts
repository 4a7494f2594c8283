import { createHash, timingSafeEqual } from 'node:crypto';
import { Refusal } from '../client/calls/errors.js';
import { checkToken } from '../client/token.js';
import type { Exchange } from './exchange.js';

/** Throws a `Refusal` if a request is not to be served. */
export type Check = (request: Request, exchange: Exchange) => void;

/** The check of a handler that was not told whom to serve. Behind a proxy, any caller can seem to be on loopback. */
export function refuseAll(): never {
  throw new Refusal(
    401,
    'Unauthorized',
    'This handler has no token, so it serves nobody. Set WFC_TOKEN or give createHandler a token. ' +
      'If your service checks its callers itself, give createHandler the names that it is reached by, as hosts',
  );
}

/** Serves whoever has the token, and with none, whoever passes `otherwise`. */
export class Guard {
  private readonly digest: Buffer | undefined;

  constructor(
    token: string | undefined,
    private readonly otherwise: Check,
  ) {
    const checked = checkToken(token);
    this.digest = checked === undefined ? undefined : sha256(checked);
  }

  get hasToken(): boolean {
    return this.digest !== undefined;
  }

  /** Throws a `Refusal`. The console's page is where the token is entered, so it needs none. */
  admit(request: Request, exchange: Exchange, isConsole: boolean): void {
    if (!this.digest) this.otherwise(request, exchange);
    else if (!isConsole) checkCredentials(request.headers, this.digest);
  }
}

function checkCredentials(headers: Headers, digest: Buffer): void {
  const bearer = /^Bearer +(.+)$/i.exec(headers.get('authorization') ?? '')?.[1];
  const offered = [bearer, headers.get('dapr-api-token')].filter((token) => typeof token === 'string');
  // Digests have one length, so the comparison's time tells nothing of the token's.
  if (offered.some((token) => timingSafeEqual(sha256(token), digest))) return;
  const problem = offered.length > 0 ? 'The token is wrong' : 'This server needs a token';
  throw new Refusal(401, 'Unauthorized', `${problem}. Send its WFC_TOKEN as "Authorization: Bearer TOKEN"`);
}

function sha256(text: string): Buffer {
  return createHash('sha256').update(text).digest();
}
