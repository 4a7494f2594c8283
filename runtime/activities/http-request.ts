import { traceHeaders } from '../client/trace-context.js';
import { isFormType, objectionToFields } from '../data/content-type.js';
import type { HttpRequest } from '../data/declarations.js';
import { holdToOrigins } from './http-origins.js';

export interface EncodedRequest {
  readonly method: string;
  readonly url: URL;
  readonly headers: Headers;
  readonly body: string | undefined;
}

/** Throws where a value could not be sent as one value. Its messages have yet to be masked. */
export function encodeRequest(request: HttpRequest, idempotencyKey: string): EncodedRequest {
  const method = request.method.toUpperCase();
  const headers = new Headers({ accept: 'application/json', 'idempotency-key': idempotencyKey, ...traceHeaders() });
  for (const [name, value] of Object.entries(request.headers ?? {})) {
    if (value === undefined || value === null) continue;
    const text = (Array.isArray(value) ? value.map(toText).join(', ') : toText(value)).trim();
    if (/[^\t\x20-\x7e\xa0-\xff]/.test(text)) {
      throw new Error(`the header ${name} holds a line break or another character that a header cannot carry`);
    }
    headers.set(name, text);
  }
  if (request.body !== undefined && (method === 'GET' || method === 'HEAD')) throw new Error(`a ${method} has no body`);
  return { method, url: encodeUrl(request), headers, body: encodeBody(request.body, headers) };
}

export function encodeUrl({ url: given, query = {}, origins }: Omit<HttpRequest, 'method'>, what = 'url'): URL {
  const text = origins ? holdToOrigins(given, origins) : given;
  if (/^https?%3A/i.test(text))
    throw new Error(`its ${what} starts with an encoded value; to allow one, list "origins"`);
  if (!/^\s*https?:\/\//i.test(text) || !URL.canParse(text)) throw new Error(`its ${what} is not an http or https URL`);
  // No encoding keeps a URL parser from climbing the path at such a segment.
  if (/^[^?#]*\/(?:\.|%2e){1,2}(?:[/?#]|$)/i.test(text)) throw new Error(`its ${what} holds "." or ".." as a segment`);
  const url = new URL(text);
  if (url.username || url.password) throw new Error(`its ${what} holds credentials, which belong in a header`);
  // The URL of a next page has its own value for a parameter.
  const added = Object.entries(query).filter(([name]) => !(origins && url.searchParams.has(name)));
  url.search = [url.search.slice(1), encodeFields(Object.fromEntries(added))].filter(Boolean).join('&');
  return url;
}

function encodeBody(body: unknown, headers: Headers): string | undefined {
  if (body === undefined) return undefined;
  const type = headers.get('content-type') ?? 'application/json';
  headers.set('content-type', type);
  const hasFields = typeof body === 'object' && body !== null;
  const objection = hasFields && objectionToFields(type);
  if (objection) throw new Error(`${objection}. Write its body as text`);
  const isForm = hasFields && isFormType(type);
  const isText = typeof body === 'string' && !/^(?:[^;]*\+|\w+\/)json\s*(?:;|$)/i.test(type);
  const text = isText ? body : isForm ? encodeFields(body) : JSON.stringify(body);
  if (/charset=(?!"?utf-?8)/i.test(type) && /\P{ASCII}/u.test(isForm ? JSON.stringify(body) : text)) {
    throw new Error('its body is sent as UTF-8, and its Content-Type names another charset');
  }
  return text;
}

/** A list repeats its name, and an absent value is left out. */
export function encodeFields(fields: object): string {
  const pairs = Object.entries(fields).flatMap(([name, value]) =>
    [value]
      .flat()
      .filter((item) => item !== undefined && item !== null)
      .map((item) => `${encodeURIComponent(name)}=${encodeURIComponent(toText(item))}`),
  );
  return pairs.join('&');
}

function toText(value: unknown): string {
  return typeof value === 'string' ? value : JSON.stringify(value);
}
