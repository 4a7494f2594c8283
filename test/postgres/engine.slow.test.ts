import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { postgres } from 'wfc/postgres';
import { build } from '../support/build.js';
import { type PostgresServer, skipPostgres, sql, startPostgres } from '../support/postgres.js';
import { type Fault, faultyLink } from './link.js';

const definitions = `
workflow: Ask
input: duration
output: [answered, late]
events: { Answer: }
steps:
  - { wait: Answer, timeout: '\${ input }', onTimeout: [{ return: late }] }
  - return: answered
---
workflow: Echo
input: string
output: string[]
events: { Said: string }
activities: { echo: { input: string, output: string } }
steps:
  - { call: echo, with: '\${ input }', as: first }
  - { wait: Said, as: second }
  - { call: echo, with: '\${ second }', as: third }
  - return: ['\${ first }', '\${ third }']
---
workflow: Once
output: string
events: { Said: string }
steps:
  - { wait: Said, as: text }
  - { call: echo, with: '\${ text }' }
  - { if: "text.startsWith('bad')", fail: '\${ text }' }
  - return: \${ text }
`;

test('a missing URL is refused at once', () => {
  expect(() => postgres(undefined as never)).toThrow(/needs a URL/);
});

describe.skipIf(skipPostgres)('on PostgreSQL', () => {
  let server: PostgresServer;
  let built: Awaited<ReturnType<typeof build>>;
  beforeAll(async () => {
    [server, built] = await Promise.all([startPostgres(), build(definitions)]);
  });
  afterAll(() => server?.stop());

  function open(url: string) {
    const engine = postgres(url);
    onTestFinished(() => engine.close());
    const echo = vi.fn((text: string) => text);
    return { echo, client: built.createClient(engine), worker: built.createWorker(engine, { echo }) };
  }

  test('one id that many processes replace loses no event and no failure, and repeats none', async () => {
    const url = await server.createDatabase();
    const nodes = [open(url), open(url), open(url)];
    await Promise.all(nodes.map(({ worker }) => worker.start()));
    const texts = Array.from({ length: 60 }, (_, n) => (n % 3 === 0 ? `bad ${n}` : `good ${n}`));
    await Promise.all(
      nodes.map(async ({ client }) => {
        for (const text of texts) await client.Once.raiseOrStart('a', 'Said', text, null, { eventId: text });
      }),
    );
    const failures = async () => {
      const messages = [];
      for await (const { error } of nodes[0].client.Once.list({ status: 'Failed' })) messages.push(error.message);
      return messages.sort();
    };
    const echoed = () => nodes.flatMap(({ echo }) => echo.mock.calls.map(([text]) => text)).sort();
    await expect.poll(echoed, { timeout: 60_000 }).toEqual(texts.toSorted());
    await expect.poll(failures, { timeout: 60_000 }).toEqual(texts.filter((text) => text.startsWith('bad')).sort());
  });

  test("an event meets a deadline by the database's clock, whatever the caller's says", async () => {
    const url = await server.createDatabase();
    const [first, caller, second] = [open(url), open(url), open(url)];
    await first.worker.start();
    const [early, late] = await Promise.all([first.client.Ask.start('4s'), first.client.Ask.start('4s')]);
    await first.worker.stop();
    const [{ until }] = (await late.describe()).waitingFor;

    const now = vi.spyOn(Date, 'now');
    onTestFinished(() => now.mockRestore());
    now.mockReturnValue(Date.parse(until) + 3_600_000);
    await caller.client.Ask.get(early.id).raise('Answer');
    await sql(url, "SELECT pg_sleep_until($1::timestamptz + interval '5 ms')", [until]);
    now.mockReturnValue(Date.parse(until) - 3_600_000);
    await caller.client.Ask.get(late.id).raise('Answer');
    now.mockRestore();

    await second.worker.start();
    expect(await Promise.all([early.result(), late.result()])).toEqual(['answered', 'late']);
  });

  test.each<Fault>(['drops the answer', 'drops the commit'])(
    'nothing is lost or repeated while the network %s',
    async (fault) => {
      const link = await faultyLink(await server.createDatabase());
      onTestFinished(link.close);
      const { client, worker, echo } = open(link.url);
      await worker.start();

      link.plan(fault, fault, fault);
      const text = '\0\ud800"\\😀';
      const run = await client.Echo.start(text);
      await vi.waitFor(
        async () => expect((await run.describe()).waitingFor).toMatchObject([{ kind: 'event' }]),
        30_000,
      );
      link.plan(fault, fault);
      await run.raise('Said', 'hello');

      expect(await run.result()).toEqual([text, 'hello']);
      expect(link.unused()).toBe(0);
      expect(echo.mock.calls.map(([said]) => said)).toEqual([text, 'hello']);
      expect((await run.describe()).unreadEvents).toBe(0);
    },
  );
});
