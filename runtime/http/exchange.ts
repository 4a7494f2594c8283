import type { Context, Hono } from 'hono';
import type { Access } from './access/access.js';

/** What is needed of a request beyond its URL and headers, and how it is answered. */
export interface Exchange {
  readonly httpVersion?: string;
  body(): AsyncIterable<Uint8Array> | null;
  /** Aborts when the answer should wait no longer. */
  signal(): AbortSignal;
  respond(status: number, text: string | null, headers: Readonly<Record<string, string>>): Response;
  /** A 200 that asks for each chunk when the last has been taken. `stop` ends it, and is aborted when it is over. */
  stream(headers: Readonly<Record<string, string>>, chunks: AsyncIterator<string>, stop: AbortController): Response;
}

/** As the routes have it. They get the body only whole, and within the server's budget. */
export interface Bindings extends Pick<Exchange, 'signal' | 'respond' | 'stream'> {
  readonly access: Access;
  bytes(): Promise<Uint8Array>;
  /** For a batch, whose calls are counted in its place. */
  respondUncounted: Exchange['respond'];
}

export type Routes = Hono<{ Bindings: Bindings }>;

export type Call = Context<{ Bindings: Bindings }>;

export function fetchExchange(request: Request): Exchange {
  return {
    body: () => request.body,
    signal: () => request.signal,
    // A copy, since Hono's server writes each answer's length into the object that it is given.
    respond: (status, text, headers) => new Response(text, { status, headers: { ...headers } }),
    stream: (headers, chunks, stop) => new Response(toStream(chunks, stop), { headers: { ...headers } }),
  };
}

function toStream(chunks: AsyncIterator<string>, stop: AbortController): ReadableStream<Uint8Array> {
  const encoder = new TextEncoder();
  let isCancelled = false;
  return new ReadableStream(
    {
      async pull(stream) {
        const { done, value } = await chunks.next();
        if (isCancelled) return;
        if (!done) return stream.enqueue(encoder.encode(value));
        stop.abort();
        stream.close();
      },
      cancel() {
        isCancelled = true;
        stop.abort();
      },
    },
    { highWaterMark: 0 },
  );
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
