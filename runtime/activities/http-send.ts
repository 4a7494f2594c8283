import type { EncodedRequest } from './http-request.js';
import type { Transport } from './http-transport.js';

const mostRedirects = 5;

/** Follows only the redirects that are safe, and gives any other as the response. */
export async function send(first: EncodedRequest, signal: AbortSignal, transport: Transport): Promise<Response> {
  let request = first;
  for (let redirects = 0; ; redirects++) {
    const response = await transport(request, signal);
    const next = redirects < mostRedirects ? redirect(request, response) : undefined;
    if (!next) return response;
    await response.body?.cancel();
    request = next;
  }
}

function redirect(request: EncodedRequest, { status, headers }: Response): EncodedRequest | undefined {
  // Each character of a header is one byte, which a URL parser would encode as two.
  const location = headers
    .get('location')
    ?.replace(/[\x80-\xff]/g, (byte) => `%${byte.charCodeAt(0).toString(16).toUpperCase()}`);
  if (location === undefined || !URL.canParse(location, request.url.href)) return undefined;
  const url = new URL(location, request.url);
  // Any header, and the body, may hold a secret that is meant for this origin alone.
  if (url.origin !== request.url.origin || url.username || url.password) return undefined;
  if (status === 303) return withoutBody({ ...request, url });
  // After 301 and 302 a browser turns a POST into a GET, which would pass for success with nothing done.
  const reads = request.method === 'GET' || request.method === 'HEAD';
  const keepsMethod = status === 307 || status === 308 || (reads && (status === 301 || status === 302));
  return keepsMethod ? { ...request, url } : undefined;
}

function withoutBody({ url, method, headers }: EncodedRequest): EncodedRequest {
  const kept = [...headers].filter(([name]) => !/^(?:content-.*|(?:repr-)?digest)$/.test(name));
  return { url, method: method === 'HEAD' ? method : 'GET', headers: new Headers(kept), body: undefined };
}
