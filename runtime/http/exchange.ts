import type { Context, Hono } from 'hono';

/** What the routes need of a request beyond its URL and headers, and how they answer it. */
export interface Exchange {
  body(): AsyncIterable<Uint8Array> | null;
  /** Aborts when the answer should wait no longer. */
  signal(): AbortSignal;
  respond(status: number, text: string | null, headers: Readonly<Record<string, string>>): Response;
}

export type Routes = Hono<{ Bindings: Exchange }>;

export type Call = Context<{ Bindings: Exchange }>;

export function fetchExchange(request: Request): Exchange {
  return {
    body: () => request.body,
    signal: () => request.signal,
    // A copy, since Hono's server writes each answer's length into the object that it is given.
    respond: (status, text, headers) => new Response(text, { status, headers: { ...headers } }),
  };
}

export function headersOf(type: string): Record<string, string> {
  return { 'content-type': type, 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' };
}

export const jsonHeaders = headersOf('application/json');

export function json(call: Call, status: number, body: unknown): Response {
  return call.env.respond(status, JSON.stringify(body), jsonHeaders);
}

export function noContent(call: Call): Response {
  return call.env.respond(204, null, {});
}
