/** Who is served where there is no token, by what a request shows of where it came from. */

import { Refusal } from '../../client/calls/errors.js';
import { quote } from '../../client/options.js';
import type { Exchange } from '../exchange.js';
import { type Check, refuseAll } from './guard.js';

/** `hostname` is as a URL spells it. */
export function isLoopback(hostname: string): boolean {
  return /^(?:localhost\.?|127(?:\.\d{1,3}){3}|\[::1\])$/.test(hostname);
}

const forwardingHeader = /^(?:forwarded|via|x-real-ip|x-forwarded-.*)$/;

/** For a server that listens on loopback: the programs and pages of this machine, unless they pass on another's call. */
export function checkLocal(request: Request, { httpVersion }: Exchange): void {
  const remedy = 'With no token, only callers on this machine are served. Set WFC_TOKEN to serve others';
  checkNames(request, isLoopback, remedy);
  for (const name of request.headers.keys()) if (forwardingHeader.test(name)) throw forwarded(`has ${name}`, remedy);
  // By default nginx adds no header, and only this shows it.
  if (httpVersion === '1.0' && request.headers.get('connection') === 'close') throw forwarded('is HTTP/1.0', remedy);
}

/** For a service that checks its callers itself: requests for these names, and for no other. */
export function onlyHosts(hosts: readonly string[]): Check {
  if (!Array.isArray(hosts)) throw new TypeError('hosts must be a list of names, such as ["shop.example"]');
  const names = new Set(hosts.filter((host) => host.trim() !== '').map(parseHost));
  if (names.size === 0) return refuseAll;
  return (request) => {
    const remedy = "With no token, only the names in createHandler's hosts are served";
    if (!isLoopback(checkNames(request, (name) => names.has(name), remedy))) return;
    // Next.js adds x-forwarded-for to every request, so here it counts only if it names another machine.
    for (const [name, value] of request.headers) {
      if (!/^(?:forwarded|via|x-real-ip|x-forwarded-(?:for|host))$/.test(name) || namesLoopback(value)) continue;
      throw forwarded(
        `has ${name}, and a Host on loopback`,
        'Set WFC_TOKEN, or have the proxy pass on a Host that is in hosts',
      );
    }
  };
}

/** For a sign-in that a browser may send unasked, as a cookie: a page from elsewhere must not change anything with it. */
export function checkSameOrigin({ method, headers, url }: Request): void {
  if (method === 'GET' || method === 'HEAD') return;
  const site = headers.get('sec-fetch-site');
  const origin = headers.get('origin');
  const host = headers.get('host') ?? new URL(url).host;
  // Browsers send the first only over HTTPS and to loopback.
  const isOwn = site
    ? site === 'same-origin'
    : origin === null || (URL.canParse(origin) && new URL(origin).host === host);
  if (!isOwn)
    throw forbidden('The request comes from a page of another origin', "List its name in createHandler's hosts");
}

/**
 * Gives the host name. A page from elsewhere can reach a server through a browser: by a form, or by a name that it
 * points there.
 */
function checkNames({ headers, url }: Request, isOwn: (hostname: string) => boolean, remedy: string): string {
  const host = headers.get('host') ?? new URL(url).host;
  if (!isOwn(withoutPort(host))) throw forbidden(`The Host ${quote(host)} is foreign`, remedy);
  const origin = headers.get('origin');
  if (origin !== null) {
    const page = URL.canParse(origin) ? new URL(origin) : undefined;
    // Any program of this machine may serve pages on another of its ports.
    const isOwnPage = page && isOwn(page.hostname) && (!isLoopback(page.hostname) || page.port === new URL(url).port);
    if (!isOwnPage) throw forbidden(`The Origin ${quote(origin)} is foreign`, remedy);
  }
  return withoutPort(host);
}

function parseHost(host: string): string {
  const url = `http://${host.trim()}`;
  if (URL.canParse(url) && !/[/*]/.test(host)) return new URL(url).hostname;
  throw new TypeError(`hosts takes names such as "shop.example", "localhost" or "[::1]", but not ${quote(host)}`);
}

function withoutPort(host: string): string {
  return host.replace(/:\d*$/, '').toLowerCase();
}

function namesLoopback(address: string): boolean {
  return address === '::1' || isLoopback(withoutPort(address.replace(/^::ffff:/, '')));
}

function forwarded(sign: string, remedy: string): Refusal {
  return forbidden(`The request seems to come through a proxy: it ${sign}`, remedy);
}

function forbidden(problem: string, remedy: string): Refusal {
  return new Refusal(403, 'Forbidden', `${problem}. ${remedy}`);
}
