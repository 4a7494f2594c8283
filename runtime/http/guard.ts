import { createHash, timingSafeEqual } from 'node:crypto';
import { quote } from '../client/options.js';
import { checkToken } from '../client/token.js';
import { Refusal } from './failures.js';

/** `hostname` is as a URL spells it. */
export function isLoopback(hostname: string): boolean {
  return /^(?:localhost\.?|127(?:\.\d{1,3}){3}|\[::1\])$/.test(hostname);
}

/** Decides who is served: whoever has the token, or with no token, programs and pages of this machine. */
export class Guard {
  private readonly digest: Buffer | undefined;
  private readonly hosts: ReadonlySet<string>;

  constructor(token: string | undefined, hosts: readonly string[]) {
    const checked = checkToken(token);
    this.digest = checked === undefined ? undefined : sha256(checked);
    this.hosts = new Set(hosts.map((host) => new URL(`http://${host}`).hostname));
  }

  get hasToken(): boolean {
    return this.digest !== undefined;
  }

  /** Throws a `Refusal`. An open route holds no data, and needs no token. */
  admit(request: Request, isOpen: boolean): void {
    if (!this.digest) this.checkSource(request);
    else if (!isOpen) checkCredentials(request.headers, this.digest);
  }

  /** A page from elsewhere can reach loopback through a browser: by a form, or by a name that it points here. */
  private checkSource({ headers, url }: Request): void {
    const host = headers.get('host');
    if (host !== null && !this.isOwn(host.replace(/:\d*$/, '').toLowerCase())) throw foreign('Host', host);
    const origin = headers.get('origin');
    if (origin === null) return;
    const page = URL.canParse(origin) ? new URL(origin) : undefined;
    const isSamePlace = page && isLoopback(page.hostname) && page.port === new URL(url).port;
    if (!isSamePlace && !(page && !isLoopback(page.hostname) && this.hosts.has(page.hostname))) {
      throw foreign('Origin', origin);
    }
  }

  private isOwn(hostname: string): boolean {
    return isLoopback(hostname) || this.hosts.has(hostname);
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

function foreign(header: string, value: string): Refusal {
  const remedy = 'With no token, only callers on this machine are served. Set WFC_TOKEN to serve others';
  return new Refusal(403, 'Forbidden', `The ${header} ${quote(value)} is foreign. ${remedy}`);
}

function sha256(text: string): Buffer {
  return createHash('sha256').update(text).digest();
}
