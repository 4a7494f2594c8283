import { once } from 'node:events';
import { Server, ServerResponse } from 'node:http';
import { connect as connectTo } from 'node:net';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { remote } from 'wfc/remote';
import { keepAliveMillis } from '../../runtime/client/calls/protocol.js';
import { readEvents } from '../../runtime/engines/remote/event-stream.js';
import { Host } from '../../runtime/host/host.js';
import { listen } from '../../runtime/http/server.js';
import { MemoryDatabase } from '../../runtime/stores/memory/database.js';
import { MemoryStore } from '../../runtime/stores/memory/store.js';
import { SqliteStore } from '../../runtime/stores/sqlite/store.js';
import { StoreError } from '../../runtime/stores/store-error.js';
import { send } from '../http/served.js';
import { temporaryProject } from '../support/cli.js';
import { all, until } from './project.js';
import { built, watchSuite, working } from './watch-suite.js';
import { reader } from './watched-project.js';

const { api, createHandler } = await built.load('http');

function inMemory() {
  const database = new MemoryDatabase();
  return () => new MemoryStore(database);
}

function inFile() {
  const path = join(temporaryProject(), 'wfc.db');
  return () => new SqliteStore(path);
}

async function serve(engine, port = 0) {
  const server = await listen(engine, api, { host: '127.0.0.1', port, token: 'secret' });
  let closing: Promise<void>;
  const close = () => (closing ??= server.close());
  const client = remote(server.url, { token: 'secret' });
  onTestFinished(() => client.close().then(close));
  return { url: server.url, port: Number(new URL(server.url).port), close, remote: client };
}

describe("watch() in the worker's own engine", () => watchSuite(inMemory, (_, engine) => engine));
describe('watch() from another connection to SQLite', () => watchSuite(inFile));
describe('watch() through remote', () => watchSuite(inMemory, async (_, engine) => (await serve(engine)).remote));

/** A store that counts its watches, and a running instance `a`. */
async function counted() {
  const connect = inMemory();
  const { client } = await working(connect());
  const run = await client.Count.start(1, { id: 'a' });
  await until(run, { stage: 'round 1' });
  const store = connect();
  const watches = { open: 0 };
  const watch = store.watch.bind(store);
  store.watch = (...given) => {
    const stop = watch(...given);
    watches.open++;
    return () => stop(watches.open--);
  };
  const engine = new Host(store);
  onTestFinished(() => engine.close());
  return { client, run, store, engine, watches, watched: built.createClient(engine) };
}

describe('the cost of watching', () => {
  test('idle instances share one query, and only the one that changes is read', async () => {
    const { client, run, store, watched } = await counted();
    const idle = await Promise.all(Array.from({ length: 100 }, () => client.Count.start(1)));
    const readers = [run, ...idle].map(({ id }) => reader(watched.Count.get(id).watch()));
    await Promise.all(readers.map((views) => views.until(({ stage }) => stage === 'round 1')));
    const [read, revisions, calls] = ['read', 'revisions', 'calls'].map((name) => vi.spyOn(store, name));
    await run.raise('Add', 1);
    await readers[0].until(({ state }) => state.total === 1);
    expect(new Set(read.mock.calls.flat())).toEqual(new Set(['a']));
    expect(new Set(revisions.mock.calls.map(([ids]) => ids.length))).toEqual(new Set([101]));
    expect(calls).not.toHaveBeenCalled();
  });

  test('ends with a break, and with a signal even if nobody reads on', async () => {
    const { watched, watches } = await counted();
    for await (const _ of watched.Count.get('a').watch()) {
      expect(watches.open).toBe(1);
      break;
    }
    expect(watches.open).toBe(0);
    const controller = new AbortController();
    await reader(watched.Count.get('a').watch({ signal: controller.signal })).next();
    controller.abort();
    expect(watches.open).toBe(0);
  });

  test('ends on the server when a remote reader leaves', async () => {
    const { engine, watches } = await counted();
    const views = reader(
      built
        .createClient((await serve(engine)).remote)
        .Count.get('a')
        .watch(),
    );
    await views.next();
    expect(watches.open).toBe(1);
    await views.leave();
    await expect.poll(() => watches.open).toBe(0);
  });
});

test('a watch that has a view outlasts an outage of the database, and one that has none throws', async () => {
  const { run, store, watched } = await counted();
  const views = reader(watched.Count.get('a').watch());
  await views.next();
  const read = vi.spyOn(store, 'read').mockRejectedValue(new StoreError('unavailable', 'It is down'));
  await run.raise('Add', 1);
  await expect(all(watched.Count.get('a').watch())).rejects.toThrow('It is down');
  await until(run, { state: { total: 1 } });
  read.mockRestore();
  await views.until(({ state }) => state.total === 1);
});

describe('the route', () => {
  const headers = { authorization: 'Bearer secret' };
  const path = '/api/instances/a/watch';

  test('sends each view as an event, and tells an EventSource not to come back after the last', async () => {
    const { run, engine } = await counted();
    const { url } = await serve(engine);
    const response = await fetch(url + path, { headers });
    expect(response.headers.get('content-type')).toBe('text/event-stream');
    await run.raise('Go');
    const text = await response.text();
    expect(text).toMatch(/^(id: [\w-]{5,}\ndata: \{.*\}\n\n)+id: end\ndata: \{.*"status":"Completed".*\}\n\n$/);
    expect((await send(url, 'GET', path, undefined, { ...headers, 'last-event-id': 'end' })).status).toBe(204);
  });

  test('refuses as other routes do, and answers HEAD', async () => {
    const { engine, watches } = await counted();
    const { url } = await serve(engine);
    const statusOf = async (to, given = headers, method = 'GET') =>
      (await send(url, method, to, undefined, given)).status;
    expect(await statusOf(path, {})).toBe(401);
    expect(await statusOf('/api/instances/b/watch')).toBe(404);
    expect(await statusOf('/api/workflows/Copy/instances/a/watch')).toBe(404);
    expect(await statusOf('/api/workflows/Nothing/instances/a/watch')).toBe(404);
    expect(await statusOf(`${path}?wait=1s`)).toBe(400);
    expect(await statusOf(path, headers, 'HEAD')).toBe(200);
    expect(watches.open).toBe(0);
    await expect(all(built.createClient(remote(url)).Count.get('a').watch())).rejects.toMatchObject({ status: 401 });
  });

  test("in a service's handler, keeps an idle stream alive, and ends when its body is cancelled", async () => {
    const { engine, watches } = await counted();
    const response = await createHandler(engine, { token: 'secret' })(new Request(`http://a${path}`, { headers }));
    const body = response.body.pipeThrough(new TextDecoderStream()).getReader();
    const timers = vi.spyOn(globalThis, 'setTimeout');
    onTestFinished(() => timers.mockRestore());
    expect((await body.read()).value).toContain('"stage":"round 1"');
    const second = body.read();
    const [keepAlive] = await vi.waitUntil(() => timers.mock.calls.find(([, delay]) => delay === keepAliveMillis));
    keepAlive();
    expect((await second).value).toBe(':\n\n');
    await body.cancel();
    await expect.poll(() => watches.open).toBe(0);
  });

  test('writes no more to a reader that has stopped reading, and a stop does not wait for it', async () => {
    const { run, engine, watched } = await counted();
    const server = await serve(engine);
    const socket = connectTo(server.port, '127.0.0.1').on('error', () => {});
    onTestFinished(() => void socket.destroy());
    socket.write(`GET ${path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer secret\r\n\r\n`);
    await once(socket, 'readable');
    const views = reader(watched.Count.get('a').watch());
    const writes = vi.spyOn(ServerResponse.prototype, 'write');
    const forced = vi.spyOn(Server.prototype, 'closeAllConnections');
    onTestFinished(() => void [writes, forced].map((spy) => spy.mockRestore()));
    for (let round = 0; round < 12; round++) {
      const note = `${round}`.padEnd(2_000_000, '.');
      await run.raise('Note', note);
      await views.until(({ state }) => state.note === note);
    }
    expect(writes.mock.calls.length).toBeLessThan(8);
    await server.close();
    expect(forced).not.toHaveBeenCalled();
  });
});

describe('remote', () => {
  test('goes on after a restart of the server, and repeats no view', async () => {
    const { run, engine } = await counted();
    const server = await serve(engine);
    const views = reader(built.createClient(server.remote).Count.get('a').watch());
    await views.next();
    const forced = vi.spyOn(Server.prototype, 'closeAllConnections');
    onTestFinished(() => forced.mockRestore());
    await server.close();
    expect(forced).not.toHaveBeenCalled();
    const watch = vi.spyOn(engine, 'watch');
    await serve(engine, server.port);
    const next = views.until(({ state }) => state.total === 1);
    await vi.waitFor(() => expect(watch).toHaveBeenCalled(), 30_000);
    await run.raise('Add', 1);
    await next;
  });

  test('gives the end of an instance that was replaced while the server was down', async () => {
    const { client, run, engine } = await counted();
    const server = await serve(engine);
    const views = reader(built.createClient(server.remote).Count.get('a').watch());
    await views.next();
    await server.close();
    await run.raise('Add', 4);
    await run.raise('Go');
    await run.result();
    await client.Count.start(9, { id: 'a', ifExists: 'replace' });
    await serve(engine, server.port);
    expect(await views.next()).toMatchObject({ id: 'a', status: 'Completed', output: 4, state: null });
    expect(await views.next()).toBeUndefined();
  });

  test('reads events however they are cut, and leaves out one that is cut short', async () => {
    const text = ':\n\nid: a\r\ndata: {"x":"\u2028"}\r\n\r\nevent: result\nid: end\ndata: 2\n\nid: b\ndata: {"y"';
    for (const chunks of [[text], [...text]]) {
      expect(await all(readEvents(chunks))).toEqual([
        { id: 'a', data: '{"x":"\u2028"}' },
        { event: 'result', id: 'end', data: '2' },
      ]);
    }
  });
});
