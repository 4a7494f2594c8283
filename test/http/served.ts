import { once } from 'node:events';
import { request } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { sqlite } from 'wfc/sqlite';
import { listen } from '../../runtime/http/server.js';
import { generated, silent } from '../client/project.js';
import { temporaryProject } from '../support/cli.js';

/** The client suite's workflows on SQLite, with a worker and a server on loopback, until the test ends. */
export async function served({ token = '', activities = {}, logger = silent, ...options } = {}) {
  const engine = sqlite(join(temporaryProject(), 'wfc.db'));
  const functions = { reserve() {}, release() {}, charge: () => 'receipt', ...activities };
  const worker = generated.createWorker(engine, functions, { logger });
  await worker.start();
  const server = await listen(engine, generated.api, { host: '127.0.0.1', port: 0, token, logger, ...options });
  onTestFinished(async () => {
    await server.close();
    await worker.stop();
    await engine.close();
  });
  const call = (method: string, path: string, body?: unknown, headers = {}) =>
    send(server.url, method, path, body, headers);
  return { engine, client: generated.createClient(engine), url: server.url, call };
}

/** Sends the path and the headers exactly as given, which `fetch` does not. */
export async function send(url: string, method: string, path: string, body?: unknown, headers = {}) {
  const sent = request(url, { method, path, headers, agent: false });
  sent.end(typeof body === 'string' || body instanceof Uint8Array ? body : JSON.stringify(body));
  const [response] = await once(sent, 'response');
  // A refusal may close the connection while the body is still being sent.
  sent.on('error', () => {});
  const answer = await text(response);
  const isJson = answer !== '' && response.headers['content-type'] === 'application/json';
  return { status: response.statusCode, headers: response.headers, body: isJson ? JSON.parse(answer) : answer };
}
