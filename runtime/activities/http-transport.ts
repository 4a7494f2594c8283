import type { Dispatcher } from 'undici';
import { HttpFailure } from './http-failure.js';
import type { EncodedRequest } from './http-request.js';

/** Sends one request, and follows no redirect. */
export type Transport = (request: EncodedRequest, signal: AbortSignal) => Promise<Response>;

/** Node's own `fetch` gives up on a server that is silent for this long. */
const longestSilence = 300_000;

/** By their settings, so that calls share connections. */
const dispatchers = new Map<string, Dispatcher>();

/** Node's own `fetch`, or undici where a request needs a proxy or a longer wait. */
export function transportFor(attemptTimeout = 0): Transport {
  return async ({ url, method, headers, body }, signal) => {
    const init = { method, headers: [...headers], body, signal, redirect: 'manual' as const };
    const proxy = proxyFor(url);
    if (!proxy && attemptTimeout <= longestSilence) return await fetch(url, init);

    const undici = await import('undici');
    // Most proxies refuse a tunnel to port 80, so plain HTTP is forwarded.
    const options = { httpProxy: proxy, httpsProxy: proxy, noProxy: setting('NO_PROXY'), proxyTunnel: false };
    const key = JSON.stringify(options);
    const dispatcher = dispatchers.get(key) ?? new undici.EnvHttpProxyAgent(options).compose(withoutTimeouts);
    dispatchers.set(key, dispatcher);
    // Node's own `fetch` is of another version, and need not understand this dispatcher.
    return (await undici.fetch(url, { ...init, dispatcher })) as Response;
  };
}

/** The signal ends an attempt. */
const withoutTimeouts: Dispatcher.DispatcherComposeInterceptor = (dispatch) => (options, handler) =>
  dispatch({ ...options, headersTimeout: 0, bodyTimeout: 0 }, handler);

/** Empty where there is none. */
function proxyFor({ protocol }: URL): string {
  const variable = protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  const named = setting(variable);
  const proxy = named === '' || named.includes('://') ? named : `http://${named}`;
  if (proxy === '' || (/^(?:https?|socks5?):/i.test(proxy) && URL.canParse(proxy))) return proxy;
  // Another worker, or this one after a restart, may have it right.
  throw new HttpFailure(`The environment variable ${variable} is not the URL of a proxy`, { permanent: false });
}

function setting(name: string): string {
  return (process.env[name.toLowerCase()] || process.env[name] || '').trim();
}
