import { timingSafeEqual } from 'node:crypto';
import { Refusal } from '../../client/calls/errors.js';
import { checkToken } from '../../client/token.js';
import type { Exchange } from '../exchange.js';
import { Access } from './access.js';
import { type Authorize, type Caller, faultOfCaller } from './caller.js';
import type { FollowedTokens } from './followed-tokens.js';
import { hashOf, mainTokenName } from './tokens.js';

/** Throws a `Refusal` if a request is not to be served. */
export type Check = (request: Request, exchange: Exchange) => void;

/** A stream that `authorize` has admitted ends after this long, and its reader is checked as it asks again. */
const longestAuthorizedStream = 60_000;

/** The check of a handler that was not told whom to serve. Behind a proxy, any caller can seem to be on loopback. */
export function refuseAll(): never {
  throw unauthorized(
    'This handler has no token, so it serves nobody. Set WFC_TOKEN, or make one with "wfc token add". ' +
      'If your service checks its callers itself, give createHandler authorize, ' +
      'or the names that it is reached by, as hosts',
  );
}

/** Serves whoever has a token or is known to `authorize`. With neither in use, it serves whoever passes `otherwise`. */
export class Guard {
  private readonly mainHash: Buffer | undefined;

  constructor(
    token: string | undefined,
    private readonly tokens: FollowedTokens,
    private readonly authorize: Authorize | undefined,
    /** For every request that is not admitted by a token. */
    private readonly otherwise: Check,
  ) {
    if (authorize !== undefined && typeof authorize !== 'function') throw new TypeError('authorize must be a function');
    const checked = checkToken(token);
    this.mainHash = checked === undefined ? undefined : Buffer.from(hashOf(checked));
  }

  get asksWho(): boolean {
    return this.mainHash !== undefined || this.authorize !== undefined || this.tokens.isRequired;
  }

  /** Throws a `Refusal`. The console's page holds no data and is where a token is entered, so it needs none. */
  admit(request: Request, exchange: Exchange, isConsole: boolean): Access | Promise<Access> {
    if (!this.asksWho) {
      this.otherwise(request, exchange);
      return new Access({ role: 'operator' }, () => {
        if (this.asksWho) throw tokenNeeded();
      });
    }
    if (isConsole) return new Access({ role: 'reader' });

    const hashes = offeredTokens(request.headers).map(hashOf);
    const access = this.byToken(hashes);
    if (access) return access;
    if (!this.authorize) throw hashes.length > 0 ? this.refusalOfToken() : tokenNeeded();
    this.otherwise(request, exchange);
    return this.bySignIn(this.authorize, request, hashes.length > 0);
  }

  private byToken(hashes: readonly string[]): Access | undefined {
    const { mainHash, tokens } = this;
    for (const hash of hashes) {
      // Hashes have one length, so the comparison's time tells nothing of the token's.
      if (mainHash && timingSafeEqual(Buffer.from(hash), mainHash)) {
        return new Access({ name: mainTokenName, role: 'operator' });
      }
      const token = tokens.current()?.get(hash);
      if (!token) continue;
      return new Access(token, () => {
        if (tokens.current()?.get(hash)?.role !== token.role) throw this.refusalOfToken();
      });
    }
    return undefined;
  }

  private async bySignIn(authorize: Authorize, request: Request, hasOffered: boolean): Promise<Access> {
    let caller: Caller | null | undefined;
    try {
      caller = await authorize(request);
    } catch (cause) {
      // Whatever it throws is the server's fault, and is not for the caller to read.
      throw new Error(`authorize failed: ${String(cause)}`, { cause });
    }
    if (!caller) throw hasOffered ? this.refusalOfToken() : unauthorized('Sign in to this service, or send a token');
    const fault = faultOfCaller(caller);
    if (fault) throw new Error(`authorize must give { name, role } or null. Of what it gave, ${fault}`);
    return new Access(caller, undefined, longestAuthorizedStream);
  }

  private refusalOfToken(): Refusal {
    if (this.tokens.current()) return unauthorized('The token is wrong, or has been removed');
    // The token may be right, and a caller that waits should outlast the fault.
    return new Refusal(503, 'ServerError', 'The server cannot read its tokens. Its log has the cause');
  }
}

function offeredTokens(headers: Headers): string[] {
  const bearer = /^Bearer +(.+)$/i.exec(headers.get('authorization') ?? '')?.[1];
  return [bearer, headers.get('dapr-api-token')].filter((token) => typeof token === 'string');
}

function tokenNeeded(): Refusal {
  return unauthorized('This server needs a token. Send one as "Authorization: Bearer TOKEN"');
}

function unauthorized(message: string): Refusal {
  return new Refusal(401, 'Unauthorized', message);
}
