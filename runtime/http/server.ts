import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse, STATUS_CODES } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { getRequestListener, RequestError } from '@hono/node-server';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import { idInQuery } from '../client/calls/protocol.js';
import type { Engine } from '../client/engine.js';
import { checkLocal } from './access/sources.js';
import type { ApiDescription } from './description.js';
import { type Exchange, jsonHeaders } from './exchange.js';
import { serverFailure } from './failures.js';
import { type HandlerOptions, Service } from './handler.js';

export interface Listening {
  readonly url: string;
  /** Takes no more requests, ends the long polls and the streams, and lets the other requests finish. */
  close(): Promise<void>;
}

/** Longer than a load balancer's usual minute, so that it never sends into a connection that is being closed. */
const keepAliveTimeout = 65_000;
/** How long `close` waits for a caller that is slow to send or to read. */
const drainTimeout = 5000;

export async function listen(
  engine: Engine,
  api: ApiDescription,
  {
    host,
    port,
    ...options
  }: Omit<HandlerOptions, 'hosts' | 'authorize'> & { readonly host: string; readonly port: number },
): Promise<Listening> {
  const service = new Service(engine, api, options, checkLocal);
  const polls = new Set<AbortController>();

  /** Straight on Node's streams, since web streams would cost more than the workflow does. */
  const exchange = (incoming: IncomingMessage, outgoing: ServerResponse): Exchange => ({
    httpVersion: incoming.httpVersion,
    // A body that is too large is left unread, and its connection must live to carry the refusal.
    body: () => incoming.iterator({ destroyOnReturn: false }),
    signal() {
      const poll = new AbortController();
      if (!server.listening || outgoing.destroyed) poll.abort();
      polls.add(poll);
      outgoing.once('close', () => {
        polls.delete(poll);
        if (!outgoing.writableEnded) poll.abort();
      });
      return poll.signal;
    },
    respond(status, text, headers) {
      if (!server.listening) outgoing.setHeader('connection', 'close');
      outgoing.writeHead(status, text === null ? headers : { ...headers, 'content-length': Buffer.byteLength(text) });
      outgoing.end(text);
      return RESPONSE_ALREADY_SENT;
    },
    stream(headers, chunks, stop) {
      // Or else the connection would outlast a stream that the server's stop has ended.
      outgoing.writeHead(200, { ...headers, connection: 'close' });
      void writeAll(outgoing, chunks, stop);
      return RESPONSE_ALREADY_SENT;
    },
  });

  const listener = getRequestListener(
    (request, { incoming, outgoing }) =>
      service.answer(request, exchange(incoming as IncomingMessage, outgoing as ServerResponse)),
    // The activities run in this process, and must find the standard Request and Response.
    { overrideGlobalObjects: false, errorHandler: refuseTarget },
  );
  const server = createServer({ keepAliveTimeout }, listener).listen(port, host);
  server.on('clientError', refuseMessage);
  const sockets = new Set<Socket>();
  server.on('connection', (socket) => sockets.add(socket.once('close', () => sockets.delete(socket))));
  await once(server, 'listening');

  const bound = server.address() as AddressInfo;
  return {
    url: `http://${bound.family === 'IPv6' ? `[${bound.address}]` : bound.address}:${bound.port}`,
    async close() {
      const closed = once(server.close(), 'close');
      for (const poll of polls) poll.abort();
      // Node closes the idle connections, but not those that a browser or `fetch` has opened ahead of need.
      for (const socket of sockets) if (socket.bytesRead === 0) socket.destroy();
      const timer = setTimeout(() => server.closeAllConnections(), drainTimeout);
      await closed;
      clearTimeout(timer);
    },
  };
}

async function writeAll(outgoing: ServerResponse, chunks: AsyncIterator<string>, stop: AbortController): Promise<void> {
  const { signal } = stop;
  try {
    for (let chunk = await chunks.next(); !chunk.done && !signal.aborted; chunk = await chunks.next()) {
      if (!outgoing.write(chunk.value)) await once(outgoing, 'drain', { signal });
    }
    if (outgoing.writableLength > 0) signal.throwIfAborted();
    outgoing.end();
  } catch {
    // Its reader has gone, or has stopped reading and must not hold up the server's stop.
    outgoing.destroy();
  }
  stop.abort();
}

/** Answers a request whose path or `Host` makes no URL, and so reaches no route. */
function refuseTarget(error: unknown): Response {
  const remedy = `Any id can go in the query: /api/instances/${idInQuery}?id=`;
  const { status, ...body } =
    error instanceof RequestError
      ? {
          status: 400,
          name: 'InvalidData',
          message: /path/.test(error.message) ? `${error.message}. ${remedy}` : error.message,
        }
      : serverFailure(error);
  return new Response(JSON.stringify(body), { status, headers: { ...jsonHeaders } });
}

/** By the code of Node's parser. curl, for one, leaves the other scripts in a query as they were typed. */
const unreadable = new Map<string | undefined, readonly [status: number, message: string]>([
  ['HPE_INVALID_URL', [400, 'The URL must have its spaces, and all that is not ASCII, percent-encoded']],
  ['HPE_HEADER_OVERFLOW', [431, 'The URL and the headers are too large']],
  ['ERR_HTTP_REQUEST_TIMEOUT', [408, 'The request took too long to arrive']],
]);

/** Answers what Node cannot read as a request, where its own answer would name no cause. */
function refuseMessage(error: NodeJS.ErrnoException, socket: Duplex): void {
  const [status, message] = unreadable.get(error.code) ?? [400, `The request is not valid HTTP: ${error.message}`];
  const body = JSON.stringify({ name: 'InvalidData', message });
  const headers = { ...jsonHeaders, 'content-length': Buffer.byteLength(body), connection: 'close' };
  const head = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
  if (socket.writable) socket.write(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${head.join('')}\r\n${body}`);
  socket.destroy();
}
