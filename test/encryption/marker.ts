/** A marker in every kind of value, looked for wherever it might be kept. */
import { createHash } from 'node:crypto';
import { inspect } from 'node:util';
import { expect, it, vi } from 'vitest';
import { idOf } from '../../runtime/host/blobs/references.js';
import { all, recordingLogger } from '../host/support.js';
import { build } from '../support/build.js';
import { newKey, oldKey, until } from './support.js';

const marker = '4111-1111-1111-1111';
/** It does not compress, so PostgreSQL stores it as it is. */
const large = Array.from(
  { length: 400 },
  (_, n) => marker + createHash('sha256').update(`${n}`).digest('base64'),
).join();
const medium = large.slice(0, 3000);

const definitions = `
queues: { bank: { concurrency: 1 } }
errors: { Declined: string }
activities:
  echo: { input: string, output: string }
  slow: { input: string, output: string, progress: string }
  queued: { input: string, output: string, queue: bank }
  decline: { input: string }
  down: { input: string, output: string }
---
workflow: Busy
input: string
output: string[]
state: { note: { type: string, initial: "" } }
events: { Note: string }
requests: { Ask: { input: string, output: string } }
handlers:
  Ask: [{ reply: Ask, with: "\${ event + state.note }" }]
steps:
  - { call: echo, with: "\${ input }", as: echoed }
  - set: { state.note: "\${ echoed }" }
  - stage: Card \${ input.slice(0, 19) }
  - { call: slow, with: "\${ input }", as: slowly }
  - { wait: Note, as: note }
  - return: \${ [slowly, note, state.note] }
---
workflow: Queued
input: string
output: string
steps: [{ call: queued, with: "\${ input }", as: said }, return: "\${ said }"]
---
workflow: Failing
input: string
steps:
  - { if: "\${ addTime(input, '1s') > now() }", log: never }
  - { log: "\${ addTime(input, '1s') }" }
  - { call: decline, with: "\${ input }" }
---
workflow: Holding
input: string
output: string
steps:
  - { call: down, with: "\${ input }", as: said, retry: { attempts: 1, whenExhausted: hold } }
  - return: \${ said }
---
workflow: Reader
input: integer
output: string
events: { Note: string, Go: }
steps:
  - wait: Go
  - if: \${ input > 0 }
    continueAsNew: 0
  - { wait: Note, as: note }
  - return: \${ note }
---
workflow: Payee
input: string
output: string
events: { Paid: string }
steps: [{ wait: Paid, key: "\${ input }", as: paid }, return: "\${ paid }"]
`;

let building: ReturnType<typeof build> | undefined;

async function serve(database, keys, isHeld) {
  building ??= build(definitions);
  const { createClient, createWorker } = await building;
  const engine = database.open(keys);
  const logger = recordingLogger();
  const hold = (value) => (isHeld ? new Promise(() => {}) : value);
  const activities = {
    echo: (input) => input,
    slow(input, { report, progress }) {
      report(marker);
      return hold(`${progress} ${input}`);
    },
    queued: hold,
    down: (input) => Promise.reject(new Error(input)),
    decline(input) {
      throw Object.assign(new Error(`No such card: ${input}`), { cause: new Error(input), card: input });
    },
  };
  const worker = createWorker(engine, activities, { logger });
  await worker.start();
  return { engine, worker, client: createClient(engine), logged: () => inspect(logger.lines, { depth: 9 }) };
}

/** Leaves the marker in every table that holds data, and in rows that have been deleted. */
async function fill(database, keys) {
  const served = await serve(database, keys, true);
  const { client, worker } = served;
  for (const [id, input] of Object.entries({ small: marker, medium, large })) {
    const run = await client.Busy.start(input, { id });
    await until(async () => expect((await run.describe()).waitingFor[0]).toMatchObject({ progress: marker }));
    expect(await run.ask('Ask', marker, { requestId: 'r' })).toBe(marker + input);
    await run.suspend();
    await run.raise('Note', input);
  }
  for (const id of ['first', 'second']) await client.Queued.start(marker, { id });
  for (const id of ['failed', 'purged']) await (await client.Failing.start(marker, { id })).result().catch(() => {});
  await client.Failing.get('purged').purge();
  for (const id of ['held', 'supplied']) {
    const run = await client.Holding.start(marker, { id, by: marker });
    await until(async () => expect((await run.describe()).status).toBe('Held'));
  }
  await client.Holding.get('supplied').supply(marker, { by: marker });
  await client.Holding.get('supplied').result();
  await client.Holding.get('supplied').restart();
  await until(async () => expect((await client.Holding.get('supplied').describe()).status).toBe('Held'));
  const cancelled = await client.Payee.start('none', { id: 'cancelled' });
  await cancelled.cancel(marker);
  await cancelled.result().catch(() => {});

  for (const key of ['early', 'kept']) await client.Payee.publish('Paid', marker, { key, keep: '1h' });
  expect(await (await client.Payee.start('early', { id: 'replaced' })).result()).toBe(marker);
  await client.Payee.start('never', { id: 'replaced', ifExists: 'replace' });

  const reader = await client.Reader.start(1, { id: 'reader' });
  for (let count = 0; count < 20; count++) await reader.raise('Note', `${marker} ${count}`);
  await reader.raise('Go');
  await until(async () => expect(await reader.describe()).toMatchObject({ input: 0, status: 'Running' }));
  await worker.stop({ grace: 0 });

  if (database.begin) {
    const transaction = await database.begin();
    await client.Queued.start(marker, { id: 'joined', transaction });
    await client.Reader.get('reader').raise('Note', marker, { transaction });
    await transaction.query('COMMIT');
    await database.query('ANALYZE');
  }
  return served;
}

/** All that `fill` has left is read back, and runs to its end. */
async function finish(database, keys) {
  const { client, logged } = await serve(database, keys, false);
  expect(await client.Busy.count({ stage: `Card ${marker}` })).toBe(3);
  expect(await all(client.Busy.list({ stage: `Card ${marker}` }))).toHaveLength(3);
  for (const [id, input] of Object.entries({ small: marker, medium, large })) {
    const run = client.Busy.get(id);
    expect(await run.describe()).toMatchObject({ input, stage: `Card ${marker}`, state: { note: input } });
    expect(await run.ask('Ask', marker, { requestId: 'r' })).toBe(marker + input);
    await run.resume();
    expect(await run.result()).toEqual([`${marker} ${input}`, input, input]);
    await run.purge();
  }
  for (const id of ['first', 'second', ...(database.begin ? ['joined'] : [])]) {
    expect(await client.Queued.get(id).result()).toBe(marker);
  }
  expect(await all(client.Failing.list())).toMatchObject([{ error: { message: `No such card: ${marker}` } }]);
  expect(inspect(await all(client.Payee.get('cancelled').history()), { depth: 9 })).toContain(marker);
  expect((await client.Holding.get('held').describe()).error.message).toBe(marker);
  await client.Holding.get('held').supply('by hand');
  expect(await client.Holding.get('held').result()).toBe('by hand');
  expect(await (await client.Payee.start('kept')).result()).toBe(marker);
  await client.Reader.get('reader').raise('Go');
  expect(await client.Reader.get('reader').result()).toBe(`${marker} 0`);
  expect(await database.query('SELECT id FROM blobs UNION SELECT blob FROM blob_uses')).toEqual([]);
  expect(logged()).not.toMatch(new RegExp(`${marker}|'error'`));
}

async function expectSecret(database) {
  for (const text of [marker, idOf(JSON.stringify(medium))]) {
    expect(await database.tablesWith(text)).toEqual([]);
    expect(await database.filesWith(text)).toEqual([]);
  }
}

export function describeMarker(create, tables) {
  it('is in no file and no log line with keys, and a new key reads it all', async () => {
    const database = await create();
    const { logged } = await fill(database, [oldKey]);
    expect(logged()).toMatch(/The instance has failed. ActivityFailed/);
    expect(logged()).toMatch(/the condition of \S+ failed/);
    expect(logged()).toMatch(/The step is held/);
    expect(logged()).not.toContain(marker);
    await expectSecret(database);

    const [{ json, content = json }] = await database.query("SELECT * FROM marks WHERE name = 'keys'");
    const sealedWithOld = JSON.stringify(`\x01${JSON.parse(content).needed[0]}`).slice(1, -1);
    expect(await database.tablesWith(sealedWithOld)).toEqual(expect.arrayContaining(tables));
    const { needed, unreadable } = await database.rekey([newKey, oldKey]);
    expect([needed.length, unreadable.count]).toEqual([1, 0]);
    expect(await database.tablesWith(sealedWithOld)).toEqual([]);
    await finish(database, [newKey]);
  });

  it('is in every table without keys, and in no file after a rekey', async () => {
    const database = await create();
    const { logged } = await fill(database, undefined);
    expect(logged()).toMatch(new RegExp(`The instance has failed.*${marker}`));
    expect(logged()).toMatch(new RegExp(`the condition of.*${marker}`));
    expect(await database.tablesWith(marker)).toEqual([...tables, 'terms']);
    expect(await database.filesWith(idOf(JSON.stringify(medium)))).not.toEqual([]);

    const { written, notCompacted } = await database.rekey([oldKey], { mostCompacted: -1 });
    expect(Math.min(written, notCompacted.length)).toBeGreaterThan(0);
    expect(await database.tablesWith(marker)).toEqual([]);
    expect(await database.filesWith(marker)).not.toEqual([]);
    expect(await database.rekey([oldKey])).toMatchObject({ written: 0, notCompacted: [] });
    await expectSecret(database);
    await finish(database, [oldKey]);
  });

  it('is read from a plain database by a process with keys, which takes it from WFC_KEYS', async () => {
    const database = await create();
    await fill(database, undefined);
    vi.stubEnv('WFC_KEYS', `${newKey}, ${oldKey}`);
    await finish(database, undefined).finally(() => vi.unstubAllEnvs());
    await expect(async () => database.open().count()).rejects.toThrow('encrypted with a key that this process lacks');
  });
}
