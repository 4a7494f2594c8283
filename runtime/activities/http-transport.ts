import type { Dispatcher } from 'undici';
import { provideRequire } from '../drivers/provide-require.js';
import { fetchWhole } from './http-compression.js';
import { proxyFor } from './http-proxy.js';
import type { EncodedRequest } from './http-request.js';

/** Sends one request, and follows no redirect. */
export type Transport = (request: EncodedRequest, signal: AbortSignal) => Promise<Response>;

/** Node's own `fetch` gives up on a server that is silent for this long. */
const longestSilence = 300_000;

/** By their proxy, so that calls share connections. */
const dispatchers = new Map<string, Dispatcher>();

/** Node's own `fetch`, or undici where a request needs a proxy or a longer wait. */
export function transportFor(attemptTimeout = 0): Transport {
  return async ({ url, method, headers, body }, signal) => {
    const init = { method, headers: [...headers], body, signal, redirect: 'manual' as const };
    const proxy = proxyFor(url);
    if (!proxy && attemptTimeout <= longestSilence) {
      return await fetchWhole((dispatcher) => fetch(url, { ...init, dispatcher: dispatcher as never }));
    }

    provideRequire();
    const undici = await import('undici');
    // Most proxies refuse a tunnel to port 80, so plain HTTP is forwarded.
    const create = (): Dispatcher =>
      proxy ? new undici.ProxyAgent({ uri: proxy, proxyTunnel: false }) : new undici.Agent();
    const own = dispatchers.get(proxy) ?? create().compose(withoutTimeouts);
    dispatchers.set(proxy, own);
    // Node's own `fetch` is of another version, and need not understand this dispatcher.
    return await fetchWhole((dispatcher) => undici.fetch(url, { ...init, dispatcher }) as Promise<Response>, own);
  };
}

/** The signal ends an attempt. */
const withoutTimeouts: Dispatcher.DispatcherComposeInterceptor = (dispatch) => (options, handler) =>
  dispatch({ ...options, headersTimeout: 0, bodyTimeout: 0 }, handler);
