import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

export interface Received {
  method: string;
  url: string;
  headers: IncomingHttpHeaders;
  body: string;
  at: number;
}

export type Answer = (response: ServerResponse, request: Received) => unknown;

export function reply(status: number, body?: unknown, headers = {}): Answer {
  const type = typeof body === 'string' ? 'text/plain' : 'application/json';
  return (response) =>
    response
      .writeHead(status, { 'content-type': type, ...headers })
      .end(typeof body === 'string' ? body : JSON.stringify(body));
}

/** A server on loopback, until the test ends. It gives these answers in turn, and then the last for ever. */
export async function httpStub(...answers: Answer[]) {
  const requests: Received[] = [];
  const server = createServer(async (request, response) => {
    const { method = '', url = '', headers } = request;
    const received = { method, url, headers, body: await text(request), at: Date.now() };
    requests.push(received);
    answers[Math.min(requests.length, answers.length) - 1](response, received);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, requests };
}
