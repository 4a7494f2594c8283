import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { remote } from 'wfc/remote';
import { pageBytes } from '../../runtime/data/batch.js';
import { sizeOf } from '../../runtime/data/json.js';
import { Listing } from '../../runtime/engines/delegated/listing.js';
import { Host } from '../../runtime/host/host.js';
import { listen } from '../../runtime/http/server.js';
import { all, silent, until } from '../client/project.js';
import { databases } from '../host/support.js';
import { build } from '../support/build.js';
import { send } from './served.js';

const built = await build(`
workflow: Archive
input: integer[]
events: { Go: , Noted: string }
activities: { fetchText: { input: integer, output: string } }
steps:
  - forEach: size
    in: \${ input }
    do: [{ call: fetchText, with: '\${ size }' }]
  - wait: Go
  - continueAsNew: \${ input }
---
workflow: Refuse
input: integer
errors: { Refused: string }
steps:
  - { fail: Too large, error: Refused, data: "\${ 'é'.repeat(input / 2) }" }
`);
const { api } = await built.load('http');

/** Two bytes to a character, so that counting characters would show. */
const textOf = (bytes: number) => 'é'.repeat(bytes / 2);
const sizes = [2, 400_000, 400_000, 400_000, 1_500_000, 1_500_000, 2, 2, 400_000, 400_000, 400_000, 1_500_000];
const range = (length: number) => Array.from({ length }, (_, index) => index + 1);

function expectBounded(pages: unknown[][]) {
  expect(pages.length).toBeGreaterThan(4);
  for (const page of pages) {
    expect(page.length).toBeGreaterThan(0);
    if (page.length > 1) expect(page.reduce((bytes, item) => bytes + sizeOf(item), 0)).toBeLessThanOrEqual(pageBytes);
  }
}

describe.each(['memory', 'sqlite'])('on %s', (database) => {
  async function open(fetchText: (bytes: number) => unknown = textOf) {
    const store = databases[database]()();
    const reads = ['history', 'list', 'inbox'].map((name) => vi.spyOn(store, name));
    const engine = new Host(store);
    await built.createWorker(engine, { fetchText }, { logger: silent }).start();
    const server = await listen(engine, api, { host: '127.0.0.1', port: 0, token: '' });
    onTestFinished(async () => {
      await server.close();
      await engine.close();
    });
    /** The answer, for which the store gave about a page and one item more. */
    async function get(path: string) {
      for (const read of reads) read.mockClear();
      const { body } = await send(server.url, 'GET', `/api/instances${path}`);
      const results = reads.flatMap((read) => read.mock.settledResults.map(({ value }) => value));
      for (const result of results) expect(sizeOf(result)).toBeLessThan(pageBytes + 1_600_000);
      return body;
    }
    const clients = [engine, remote(server.url)].map((each) => built.createClient(each));
    return { get, client: clients[0], clients, store };
  }

  test('a history of large events comes in bounded pages, whole and once', async () => {
    const { get, client, clients } = await open();
    await until(await client.Archive.start(sizes, { id: 'a' }), { waitingFor: [{ kind: 'event' }] });
    const pages = [];
    for (let after = 0; after !== undefined; ) {
      const page = await get(`/a/history?limit=1000&after=${after}`);
      pages.push(page.events);
      after = page.next;
    }
    expectBounded(pages);
    const seqs = range((await get('/a/details')).historyLength);
    expect(pages.flat().map(({ seq }) => seq)).toEqual(seqs);
    expect(pages.flat().flatMap(({ output }) => (output ? Buffer.byteLength(output) : []))).toEqual(sizes);

    for (const { Archive } of clients) {
      const read = async (options) => (await all(Archive.get('a').history(options))).map(({ seq }) => seq);
      expect(await read({})).toEqual(seqs);
      expect(await read({ after: 3, limit: 17 })).toEqual(seqs.slice(3, 20));
    }
  });

  test('history() does not go on in a run that began between two pages', async () => {
    const { client, clients } = await open();
    const run = await client.Archive.start([1_500_000], { id: 'a' });
    for (const { Archive } of clients) {
      await until(run, { waitingFor: [{ kind: 'event' }] });
      const events = Archive.get('a').history();
      const { runId } = (await events.next()).value;
      await run.raise('Go');
      await expect.poll(async () => (await all(run.history({ limit: 1 })))[0].runId).not.toBe(runId);
      await expect(all(events)).rejects.toMatchObject({
        name: 'InvalidStatus',
        message: expect.stringMatching(/new run/),
      });
    }
  });

  test('a list of large errors comes in bounded pages, whole and once', async () => {
    const { get, client, clients } = await open();
    const ids = sizes.map((_, index) => `r${index}`);
    // The oldest is large, so that nothing but a further look can tell that the last page is the last.
    for (const [index, size] of [...sizes.entries()].reverse()) {
      await until(await client.Refuse.start(size, { id: ids[index] }), { status: 'Failed' });
    }
    const pages = [];
    for (let cursor = ''; cursor !== undefined; ) {
      const page = await get(`?limit=1000&cursor=${cursor}`);
      pages.push(page.instances);
      cursor = page.next;
    }
    expectBounded(pages);
    expect(pages.flat().map(({ error }) => Buffer.byteLength(error.data))).toEqual(sizes);
    for (const { Refuse } of clients) expect((await all(Refuse.list())).map(({ id }) => id)).toEqual(ids);
  });

  test.each([
    [[400_000, 400_002, 400_004, 2], 2],
    [[1_500_000, 2], 1],
  ])('details gives the unread events that fit in a page, of %j', async (notes, shown) => {
    const { get, client } = await open();
    const waiting = await client.Archive.start([], { id: 'waiting' });
    const pending = await client.Archive.start([], { id: 'pending', startAt: '2099-01-01T00:00:00Z' });
    for (const run of [waiting, pending]) {
      for (const size of notes) await run.raise('Noted', textOf(size));
      const { unread } = await get(`/${run.id}/details`);
      expect(unread.map(({ data }) => Buffer.byteLength(data))).toEqual(notes.slice(0, shown));
    }
  });

  test('details finds an event behind a large answer in the inbox', async () => {
    let answer: ((text: string) => void) | undefined;
    const { get, client, store } = await open(() => new Promise((resolve) => (answer = resolve)));
    const run = await client.Archive.start([1], { id: 'a' });
    await vi.waitUntil(() => answer);
    await run.suspend();
    answer(textOf(1_500_000));
    await expect.poll(async () => (await store.find('a')).inboxLength).toBe(1);
    await run.raise('Noted', 'behind');
    expect((await get('/a/details')).unread).toMatchObject([{ data: 'behind' }]);
  });
});

test("an engine that keeps its own instances lists them in bounded pages, and reads only a page's errors", async () => {
  const errorOf = (id: string) => ({
    name: 'Refused',
    message: '',
    step: '',
    data: textOf(Number(id) % 5 ? 300_000 : 2),
  });
  const ids = range(40).map((number) => String(100 - number));
  const read = vi.fn(async ({ id }) => errorOf(id));
  const listing = new Listing(async function* () {
    for (const id of ids) yield { id, status: 'Failed', createdAt: '2030-01-01T00:00:00.000Z', error: errorOf(id) };
  }, read);

  const pages = [];
  let cursor: string | undefined;
  do {
    read.mockClear();
    const page = await listing.page({}, { cursor, limit: 1000 });
    expect(read.mock.calls.length).toBeLessThanOrEqual(8);
    pages.push(page.instances);
    cursor = page.next;
  } while (cursor);
  expectBounded(pages);
  expect(pages.flat().map(({ id, error }) => [id, error.data.length])).toEqual(
    ids.map((id) => [id, errorOf(id).data.length]),
  );
});
