import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import pg from 'pg';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { postgres } from 'wfc/postgres';
import { sqlite } from 'wfc/sqlite';
import { memory } from 'wfc/testing';
import { build } from '../support/build.js';
import { temporaryProject } from '../support/cli.js';
import { type PostgresServer, skipPostgres, sql, startPostgres } from '../support/postgres.js';

const definitions = `
queues: { few: { concurrency: 2 } }
---
workflow: Notes
input: number
output: string[]
events: { Note: string }
state: { notes: { type: 'string[]', initial: [] } }
steps:
  - while: state.notes.length < input
    do:
      - { wait: Note, as: note }
      - set: { state.notes: '\${ [...state.notes, note] }' }
  - return: \${ state.notes }
---
workflow: Echo
input: string
output: string
queue: few
activities: { echo: { input: string, output: string } }
steps:
  - { call: echo, with: '\${ input }', as: text }
  - return: \${ text }
---
workflow: Pay
input: { key: string, within: duration }
output: string
events: { Paid: string }
steps:
  - { wait: Paid, key: '\${ input.key }', as: paid, timeout: '\${ input.within }', onTimeout: [{ return: late }] }
  - return: \${ paid }
---
workflow: Parent
input: string
output: string
steps:
  - { run: Echo, instanceId: '\${ input }', with: child, as: text }
  - return: \${ text }
---
workflow: Spawn
activities: { spawn: { transactional: true, retry: { attempts: 3, delay: 1ms } } }
steps:
  - call: spawn
---
workflow: Flaky
output: string
events: { Note: string }
steps:
  - { call: echo, with: flaky }
  - { wait: Note, as: note }
  - return: \${ note }
`;

const patiently = { timeout: 20_000, interval: 20 };
const named = (name: string) => ({ name });
const numbers = (length: number) => Array.from({ length }, (_, n) => n);

let built: Awaited<ReturnType<typeof build>>;
beforeAll(async () => {
  built = await build(definitions);
});

test.each([
  ['sqlite()', () => sqlite(join(temporaryProject(), 'wfc.db'))],
  ['memory()', () => memory()],
])('%s refuses a transaction by name', async (name, open) => {
  const engine = open();
  onTestFinished(() => engine.close());
  const { Notes, Pay } = built.createClient(engine);
  const options = { transaction: new pg.Client() };
  for (const call of [
    () => Notes.start(1, options),
    () => Notes.get('a').raise('Note', 'x', options),
    () => Notes.raiseOrStart('a', 'Note', 'x', 1, options),
    () => Pay.publish('Paid', 'x', { key: 'k', ...options }),
  ]) {
    await expect(call()).rejects.toThrow(`${name} does not support the option transaction`);
  }
  expect(await engine.count()).toEqual([]);
});

describe.skipIf(skipPostgres)("the caller's transaction", () => {
  let server: PostgresServer;
  let schemas = 0;
  beforeAll(async () => {
    server = await startPostgres(['fsync=off']);
  });
  afterAll(() => server?.stop());

  /** A service with a schema of its own, and type parsers that would mislead wfc. */
  function service({ schema = `s${++schemas}`, url = server.url, limits = {}, max = 10 } = {}) {
    const pool = new pg.Pool({ connectionString: url, max, types: { getTypeParser: () => () => 'mangled' } });
    onTestFinished(() => pool.end());
    const errors: unknown[] = [];
    const node = () => {
      const engine = postgres(pool, { schema, limits });
      onTestFinished(() => engine.close());
      const logger = { debug() {}, info() {}, warn() {}, error: ({ err }) => errors.push(err), child: () => logger };
      const spawn = async (_, { db, attempt }) => {
        const { Notes } = built.createClient(engine);
        if (attempt === 2) {
          // It returns after this call's first query, and before its write.
          Notes.start(0, { id: 'forgotten', transaction: db }).catch(() => {});
          return void (await db.query('SELECT'));
        }
        await Notes.raiseOrStart('spawned', 'Note', `${attempt}`, 1, { transaction: db });
        if (attempt === 1) throw new Error('rolled back');
      };
      const work = async (echo = (text: string): unknown => text, options = {}) => {
        const worker = built.createWorker(engine, { echo, spawn }, { logger, ...options });
        await worker.start();
        return worker;
      };
      return { engine, work, ...built.createClient(engine) };
    };
    const begin = async (level = 'READ COMMITTED') => {
      const transaction = await pool.connect();
      onTestFinished(() => transaction.release(true));
      await transaction.query(`BEGIN ISOLATION LEVEL ${level}`);
      const commit = async () => expect((await transaction.query('COMMIT')).command).toBe('COMMIT');
      return { transaction, within: { transaction }, commit, rollback: () => transaction.query('ROLLBACK') };
    };
    const rowCounts = async () => {
      const tables = await sql(url, 'SELECT tablename FROM pg_tables WHERE schemaname = $1', [schema]);
      const each = tables.map(({ tablename }) => `(SELECT count(*)::int FROM ${schema}.${tablename}) AS ${tablename}`);
      return (await sql(url, `SELECT ${each.join(', ')}`))[0];
    };
    return { ...node(), node, begin, pool, rowCounts, errors, schema };
  }

  const waits = (run) => expect.poll(async () => (await run.describe()).waitingFor, patiently).not.toEqual([]);

  test('history keeps who made its calls', async () => {
    const { Notes, Pay, begin, work } = service();
    const { within, commit } = await begin();
    const notes = await Notes.start(1, { by: 'ann', ...within });
    await notes.raise('Note', 'x', { by: 'bob', ...within });
    await Pay.publish('Paid', 'x', { key: 'k', by: 'cy', ...within });
    await commit();
    await work();
    const names = [];
    for (const run of [notes, await Pay.start({ key: 'k', within: '1m' })]) {
      await run.result();
      for await (const { by } of run.history()) if (by) names.push(by);
    }
    expect(names).toEqual(['ann', 'bob', 'cy']);
  });

  test('what is rolled back leaves nothing in any table, nor on the connection', async () => {
    const { engine, Notes, Echo, Pay, begin, rowCounts } = service({ max: 1 });
    await engine.count();
    const before = await rowCounts();
    const { transaction, within, rollback } = await begin();
    const listeners = transaction.connection.listenerCount('readyForQuery');
    const run = await Notes.start(1, within);
    await run.raise('Note', 'x', { eventId: 'e', ...within });
    await Echo.start('large '.repeat(5000), within);
    await Notes.raiseOrStart('b', 'Note', 'x', 1, { eventId: 'e', ...within });
    await Pay.publish('Paid', 'x', { key: 'k', eventId: 'e', ...within });
    await expect(run.describe()).rejects.toMatchObject(named('InstanceNotFound'));
    await rollback();
    expect(await rowCounts()).toEqual(before);
    expect(transaction.connection.listenerCount('readyForQuery')).toBe(listeners);
  });

  test.each(['READ COMMITTED', 'REPEATABLE READ', 'SERIALIZABLE'])(
    'under %s, calls see each other and all that is committed, and a refusal spoils nothing',
    async (level) => {
      const { Notes, Echo, begin, node } = service();
      const other = node();
      const { transaction, within, commit } = await begin(level);
      await transaction.query('SELECT');
      await other.work();
      // After the snapshot.
      await (await other.Notes.start(0, { id: 'ended' })).result();
      await other.Notes.start(2, { id: 'running' });
      await other.Notes.get('running').raise('Note', 'first', { eventId: 'seen' });

      const outcomes = await Promise.allSettled([
        Notes.start(2, { id: 'a', ...within }),
        Notes.start(9, { id: 'a', ...within }),
        Notes.start(9, { id: 'a', ifExists: 'use', ...within }),
        Notes.get('a').raise('Note', 'one', { eventId: 'e', ...within }),
        Notes.get('a').raise('Note', 'repeat', { eventId: 'e', ...within }),
        Notes.raiseOrStart('a', 'Note', 'two', 9, within),
        Echo.start('x', { id: 'running', ...within }),
        Notes.get('absent').raise('Note', 'x', within),
        Notes.get('ended').raise('Note', 'x', within),
        Notes.get('running').raise('Note', 7, within),
        Notes.get('running').raise('Note', 'repeat', { eventId: 'seen', ...within }),
        Notes.get('running').raise('Note', 'second', within),
        Notes.raiseOrStart('b', 'Note', 'one', 2, { eventId: 'e', ...within }),
        Notes.raiseOrStart('b', 'Note', 'repeat', 2, { eventId: 'e', ...within }),
      ]);
      expect(outcomes.flatMap((outcome, n) => ('reason' in outcome ? `${n} ${outcome.reason.name}` : []))).toEqual([
        '1 InstanceExists',
        '6 InstanceExists',
        '7 InstanceNotFound',
        '8 InstanceFinished',
        '9 InvalidData',
      ]);
      await commit();
      await other.Notes.get('b').raise('Note', 'repeat', { eventId: 'e' });
      await other.Notes.get('b').raise('Note', 'two');
      expect(await Promise.all(['a', 'running', 'b'].map((id) => other.Notes.get(id).result()))).toEqual([
        ['one', 'two'],
        ['first', 'second'],
        ['one', 'two'],
      ]);
    },
  );

  test('serializable callers do not fail each other', async () => {
    const { Notes, Pay, begin, work } = service();
    await work();
    const shared = await Notes.start(5);
    const all = await Promise.all(numbers(5).map(() => begin('SERIALIZABLE')));
    for (const [n, { within }] of all.entries()) await Notes.start(1, { id: `n${n}`, ...within });
    for (const [n, { within }] of all.entries()) {
      await Notes.get(`n${n}`).raise('Note', 'x', within);
      await shared.raise('Note', `${n}`, within);
      await Pay.publish('Paid', 'x', { key: 'k', ...within });
    }
    const locks = "SELECT FROM pg_locks WHERE mode = 'SIReadLock'";
    for (const { transaction } of all) await transaction.query('SET CONSTRAINTS ALL IMMEDIATE');
    expect(await sql(server.url, locks)).toEqual([]);
    for (const { commit } of all) await commit();
    expect(await shared.result()).toEqual(['0', '1', '2', '3', '4']);
  });

  test('a savepoint takes back the calls after it', async () => {
    const { Notes, begin, work } = service();
    await work();
    const { transaction, within, commit } = await begin();
    const run = await Notes.start(2, { id: 'a', ...within });
    await transaction.query('SAVEPOINT s');
    await run.raise('Note', 'taken back', { eventId: 'e', ...within });
    await Notes.start(1, { id: 'b', ...within });
    await transaction.query('ROLLBACK TO s');
    await expect(Notes.get('b').raise('Note', 'x', within)).rejects.toMatchObject(named('InstanceNotFound'));
    await run.raise('Note', 'kept', { eventId: 'e', ...within });
    await transaction.query('RELEASE s');
    await run.raise('Note', 'repeat', { eventId: 'e', ...within });
    await run.raise('Note', 'last', within);
    await commit();
    expect(await run.result()).toEqual(['kept', 'last']);
    await expect(Notes.get('b').describe()).rejects.toMatchObject(named('InstanceNotFound'));
  });

  test('what is no open transaction on this database is a clear error', async () => {
    const { engine, Notes, begin, pool } = service();
    const { transaction, within, commit } = await begin();
    await commit();
    await expect(Notes.start(1, within)).rejects.toThrow(/no transaction open/);
    await expect(Notes.start(1, { transaction: pool })).rejects.toThrow(/not a pool/);
    await expect(Notes.start(1, { transaction: { query: pool.query.bind(pool) } })).rejects.toThrow(
      /no transaction open/,
    );
    const elsewhere = await service({ url: await server.createDatabase() }).begin();
    await expect(Notes.start(1, elsewhere.within)).rejects.toThrow(/another database/);

    // The caller does not wait for the call, and rolls back between two of its statements.
    await transaction.query('BEGIN');
    const query = async (config) => {
      const result = await transaction.query(config);
      await transaction.query('ROLLBACK');
      return result;
    };
    await expect(Notes.start(1, { transaction: { query } })).rejects.toThrow(/ended or was rolled back/);
    expect(await engine.count()).toEqual([]);
  });

  test('with no worker, a commit shows at once elsewhere, and nothing overtakes it', async () => {
    const { Notes, Pay, begin, node, schema } = service();
    const [other, third] = [node(), node()];
    const first = await begin();
    await Promise.all(numbers(20).map((n) => Notes.start(2, { id: `n${n}`, ...first.within })));
    await first.commit();
    expect(await other.Notes.get('n0').describe()).toMatchObject({ status: 'Pending', input: 2 });
    expect(await other.engine.count()).toMatchObject([{ workflow: 'Notes', status: 'Pending', count: 20 }]);
    expect((await other.engine.list({}, { limit: 50 })).instances).toHaveLength(20);
    await expect
      .poll(() => sql(server.url, `SELECT count FROM ${schema}.counts`), patiently)
      .toEqual([{ count: '20' }]);

    const second = await begin();
    await Notes.get('n0').raise('Note', 'committed', second.within);
    await Notes.get('n1').raise('Note', 'committed', second.within);
    await Pay.publish('Paid', 'committed', { key: 'k', ...second.within });
    await second.commit();
    await other.Notes.get('n0').raise('Note', 'later');
    await third.Pay.publish('Paid', 'later', { key: 'k' });
    expect((await node().Notes.get('n1').describe()).unreadEvents).toBe(1);
    await other.work();
    expect(await Notes.get('n0').result()).toEqual(['committed', 'later']);
    expect(await (await Pay.start({ key: 'k', within: '1m' })).result()).toBe('committed');
  });

  test('the others are told of a commit, and need not wait for a poll', async () => {
    const { Notes, begin, pool } = service({ schema: 'wfc', url: await server.createDatabase() });
    const listener = await pool.connect();
    onTestFinished(() => listener.release(true));
    await listener.query('LISTEN wfc');
    for (const isWrapped of [false, true]) {
      const { transaction, commit } = await begin();
      await Notes.start(1, { transaction: isWrapped ? { query: transaction.query.bind(transaction) } : transaction });
      await Promise.all([once(listener, 'notification'), commit()]);
    }
  });

  test('an open transaction holds up no other instance, nor those that it is about', async () => {
    const { Notes, Echo, Pay, begin, node, errors } = service();
    const other = node();
    await Promise.all([node().work(), other.work()]);
    const large = 'large '.repeat(2000);
    const [raised, paid] = [await Notes.start(3), await Pay.start({ key: 'k', within: '1m' })];
    await Promise.all([waits(paid), (await Echo.start('old', { id: 'old' })).result()]);

    const { within, commit } = await begin();
    const started = await Echo.start(large, within);
    const replaced = await Echo.start('new', { id: 'old', ifExists: 'replace', ...within });
    await raised.raise('Note', large, { eventId: 'e', ...within });
    expect(await Pay.publish('Paid', 'within', { key: 'k', eventId: 'e', ...within })).toEqual({
      deliveredTo: paid.id,
    });

    const runs = await Promise.all(numbers(100).map((n) => other.Echo.start(n % 10 ? `${n}` : large)));
    await Promise.all(runs.map((run) => run.result()));
    await Promise.all(runs.map((run) => run.purge()));
    await raised.raise('Note', 'plain', { eventId: 'e' });
    await raised.raise('Note', large);
    await expect.poll(async () => (await raised.describe()).state.notes, patiently).toEqual(['plain', large]);
    await other.Pay.publish('Paid', 'plain', { key: 'k' });
    expect(await paid.result()).toBe('plain');
    expect(await replaced.result()).toBe('old');
    await expect(other.engine.raise([{ name: 'Echo' }] as never, { id: 'old', name: 'x', data: null })).rejects.toThrow(
      /ended/,
    );

    await commit();
    await raised.raise('Note', 'last');
    expect(await Promise.all([started, replaced, raised].map((run) => run.result()))).toEqual([
      large,
      'new',
      ['plain', large, 'last'],
    ]);
    expect(await (await Pay.start({ key: 'k', within: '1m' })).result()).toBe('within');
    expect(errors).toEqual([]);
  });

  test.each(['commit', 'rollback'])('whoever else wants its id waits alone for the %s', async (end) => {
    const { Echo, Notes, Parent, begin, work, errors } = service();
    await work();
    await (await Echo.start('old', { id: 'old' })).result();
    const [holder, rival] = [await begin(), await begin('REPEATABLE READ')];
    for (const id of ['plain', 'rival', 'child']) await Echo.start('held', { id, ...holder.within });
    await Echo.start('held', { id: 'old', ifExists: 'replace', ...holder.within });
    await Notes.start(2, { id: 'notes', ...holder.within });

    const outcomes: Record<string, unknown> = {};
    const note = async (name: string, starting) => {
      outcomes[name] = await starting.then((run) => run.result()).catch((error) => error.name);
    };
    const waiting = Promise.all([
      note('plain', Echo.start('other', { id: 'plain' })),
      note('rival', Echo.start('other', { id: 'rival', ...rival.within }).finally(rival.commit)),
      note('child', Parent.start('child')),
      note(
        'old',
        Echo.get('old')
          .purge()
          .then(() => ({ result: () => 'purged' })),
      ),
      note('notes', Notes.raiseOrStart('notes', 'Note', 'one', 2)),
    ]);
    for (const n of numbers(5)) expect(await (await Echo.start(`${n}`)).result()).toBe(`${n}`);
    const second = Notes.get('notes').raise('Note', 'two');
    await (await Echo.start('x')).result();
    expect(outcomes).toEqual({});

    await holder[end]();
    await Promise.all([waiting, second]);
    const ifCommitted = {
      plain: 'InstanceExists',
      rival: 'InstanceExists',
      child: 'WorkflowFailed',
      old: expect.stringMatching(/InvalidStatus|purged/),
    };
    const ifNot = { plain: 'other', rival: 'other', child: 'child', old: 'purged' };
    expect(outcomes).toEqual({ ...(end === 'commit' ? ifCommitted : ifNot), notes: ['one', 'two'] });
    expect(errors).toEqual([]);
  });

  test('a finished instance is replaced once, and stays until the commit', async () => {
    const { Echo, Notes, begin, work, node } = service();
    const worker = await work();
    for (const id of ['a', 'b', 'spare']) await (await Notes.start(0, { id })).result();
    await worker.stop();
    const [one, two] = [await begin(), await begin()];
    await Notes.start(1, { id: 'a', ifExists: 'replace', ...one.within });
    await Notes.get('a').raise('Note', 'new', one.within);
    await Notes.raiseOrStart('b', 'Note', 'new', 1, one.within);
    const refused = [two.within, {}].map((within) =>
      expect(Notes.start(5, { id: 'a', ifExists: 'replace', ...within })).rejects.toMatchObject(
        named('InstanceExists'),
      ),
    );

    const purger = await node().work(undefined, { retention: '1ms' });
    await expect
      .poll(
        () =>
          Notes.get('spare')
            .describe()
            .catch(({ name }) => name),
        patiently,
      )
      .toBe('InstanceNotFound');
    await purger.stop();
    await expect(Echo.start('x', { id: 'b' })).rejects.toMatchObject(named('InstanceExists'));

    await one.commit();
    await Promise.all(refused);
    expect(await node().Notes.get('a').describe()).toMatchObject({ status: 'Pending', input: 1 });
    const results = Promise.all(['a', 'b'].map((id) => node().Notes.get(id).result()));
    await sleep(50);
    await work();
    expect(await results).toEqual([['new'], ['new']]);
  });

  test('an event with orStart does not take an id that a later transaction has reserved', async () => {
    const { Notes, begin, work } = service();
    await work();
    const run = await Notes.start(1, { id: 'a' });
    const [one, two] = [await begin(), await begin()];
    await Notes.raiseOrStart('a', 'Note', 'late', 9, one.within);
    await run.raise('Note', 'end');
    await run.result();
    await Notes.start(1, { id: 'a', ifExists: 'replace', ...two.within });
    await one.commit();
    await (await Notes.start(0)).result();
    await two.commit();
    expect(await Notes.get('a').result()).toEqual(['late']);
  });

  test('a call counts from its commit, even if no worker runs until after the deadline', async () => {
    const { Pay, begin, work, node } = service();
    const worker = await work();
    const runs = await Promise.all(numbers(4).map((n) => Pay.start({ key: `${n}`, within: '2s' })));
    await Promise.all(runs.map(waits));
    await worker.stop();
    const [early, late] = [await begin(), await begin()];
    for (const [n, { within }] of [early, late].entries()) {
      await Pay.publish('Paid', 'published', { key: `${n}`, ...within });
      await runs[n + 2].raise('Paid', 'raised', within);
    }
    await early.commit();
    await sleep(2100);
    await late.commit();
    await node().work();
    expect(await Promise.all(runs.map((run) => run.result()))).toEqual(['published', 'late', 'raised', 'late']);
  });

  test('an event whose instance ends before the commit stays for a retry, and one with no instance is logged', async () => {
    const { Flaky, Notes, begin, work, errors } = service();
    const [run, purged] = [await Flaky.start(), await Notes.start(1)];
    const { within, commit } = await begin();
    await run.raise('Note', 'kept', within);
    await purged.raise('Note', 'x', within);
    await purged.terminate();
    await purged.purge();
    await work(vi.fn((text) => text).mockRejectedValueOnce(new Error('once')));
    await expect(run.result()).rejects.toThrow(/once/);
    await commit();
    await run.retry();
    expect(await run.result()).toBe('kept');
    await expect
      .poll(() => errors, patiently)
      .toMatchObject([{ message: expect.stringContaining('has been dropped') }]);
  });

  test('the limit of unread events is kept at the call, and drops none afterwards', async () => {
    const { Notes, begin, work } = service({ limits: { unreadEvents: 2 } });
    const run = await Notes.start(3);
    const { within, commit } = await begin();
    for (const note of ['b', 'c']) await run.raise('Note', note, within);
    await expect(run.raise('Note', 'd', within)).rejects.toMatchObject(named('LimitExceeded'));
    await run.raise('Note', 'a');
    await commit();
    await work();
    expect(await run.result()).toEqual(['a', 'b', 'c']);
  });

  test("a transactional activity's db is a transaction too", async () => {
    const { Notes, Spawn, work } = service();
    await work();
    await (await Spawn.start()).result();
    expect(await Notes.get('spawned').result()).toEqual(['3']);
    await expect(Notes.get('forgotten').describe()).rejects.toMatchObject(named('InstanceNotFound'));
  });

  test.each(['ROLLBACK; BEGIN', 'COMMIT; BEGIN', 'COMMIT AND CHAIN', 'ROLLBACK TO s'])(
    'calls that %s overtakes do nothing, and fail',
    async (statement) => {
      const { engine, Notes, Pay, begin, rowCounts } = service();
      await (await Notes.start(1, { id: 'ended' })).terminate();
      const { transaction, within, commit } = await begin();
      await transaction.query('SAVEPOINT s');
      const [refused, ...queued] = [
        ...['ended', 'a', 'b', 'c'].map((id) => Notes.start(1, { id, ...within })),
        Notes.start(1, { id: 'ended', ifExists: 'replace', ...within }),
        Notes.raiseOrStart('d', 'Note', 'x', 1, within),
        Pay.publish('Paid', 'x', { key: 'k', ...within }),
      ].map((call) => call.catch(({ message }) => message));
      expect(await refused).toMatch(/is taken/);
      const overtaking = transaction.query(statement);
      await Promise.all([overtaking, Notes.start(1, { id: 'next', ...within })]);
      for (const call of queued) expect(await call).toMatch(/ended or was rolled back/);

      // Nor does one that has had no time to send anything of its own.
      await transaction.query('SAVEPOINT s');
      const sudden = expect(Notes.start(1, within)).rejects.toThrow(/ended or was rolled back/);
      await transaction.query(statement === 'ROLLBACK TO s' ? statement : 'COMMIT; BEGIN');
      await sudden;
      await commit();
      expect((await engine.list({}, { limit: 9 })).instances.map(({ id }) => id).sort()).toEqual(['ended', 'next']);
      expect(await rowCounts()).toMatchObject({ outbox: 0 });
    },
  );

  test('events come in the order of their commits', async () => {
    const { Notes, Pay, begin, work } = service();
    const [all, once] = [await Notes.start(4), await Notes.start(1)];
    const [second, first] = [await begin(), await begin()];
    for (const [name, { within }] of Object.entries({ second, first })) {
      for (const n of [1, 2]) await all.raise('Note', `${name} ${n}`, within);
      await once.raise('Note', name, { eventId: 'e', ...within });
      await Pay.publish('Paid', name, { key: 'k', ...within });
    }
    await first.commit();
    await second.commit();
    await work();
    expect(await all.result()).toEqual(['first 1', 'first 2', 'second 1', 'second 2']);
    expect(await once.result()).toEqual(['first']);
    expect(await (await Pay.start({ key: 'k', within: '1m' })).result()).toBe('first');
  });

  test('an event does not go to the next instance with its id, unless it has orStart', async () => {
    const { Notes, begin, work } = service();
    const ids = ['replaced', 'purged', 'unapplied', 'orStart'];
    for (const id of ids) await Notes.start(1, { id });
    await Notes.get('unapplied').terminate();
    const [before, { within, commit }] = [await begin(), await begin()];
    await Notes.start(1, { id: 'unapplied', ifExists: 'replace', ...before.within });
    await before.commit();
    for (const id of ids.slice(0, 3).reverse()) await Notes.get(id).raise('Note', 'old', within);
    await Notes.raiseOrStart('orStart', 'Note', 'old', 1, within);
    for (const id of ids) {
      await Notes.get(id).terminate();
      if (id === 'purged') await Notes.get(id).purge();
      await Notes.start(1, { id, ifExists: 'replace' });
    }
    await commit();
    for (const id of ids) await Notes.get(id).raise('Note', 'new');
    await work();
    expect(await Promise.all(ids.map((id) => Notes.get(id).result()))).toEqual([['new'], ['new'], ['new'], ['old']]);
  });

  test('the ids that a transaction holds are found without waiting, however many they are', async () => {
    const { Echo, begin, work, node, schema, rowCounts, errors } = service();
    await work();
    const { transaction, within, commit } = await begin();
    const ids = numbers(60).map((n) => `n${n}`);
    const held = async () => {
      const text = `SELECT id FROM unnest($1::text[]) AS id WHERE ${schema}.is_held(id)`;
      return (await sql(server.url, text, [[...ids, 'free']])).map(({ id }) => id);
    };
    for (const id of ids) {
      if (id === 'n50') await transaction.query('SAVEPOINT s');
      await Echo.start('held', { id, ...within });
    }
    await expect.poll(held, patiently).toEqual(ids);
    const locks = "SELECT FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()";
    expect((await transaction.query(locks)).rowCount).toBe(32);

    const other = node();
    const results: Promise<string>[] = [];
    for (const id of ids) {
      results.push(other.Echo.start('other', { id, ifExists: 'use' }).then((run) => run.result()));
      await other.Echo.start('unrelated');
    }
    await transaction.query('ROLLBACK TO s');
    expect(await Promise.all(results.slice(50))).toEqual(Array(10).fill('other'));
    await commit();
    expect(await Promise.all(results.slice(0, 50))).toEqual(Array(50).fill('held'));
    await expect.poll(rowCounts, patiently).toMatchObject({ added_ids: 0 });
    expect(errors).toEqual([]);
  });

  test('a transaction replaces up to 1,000 instances, which lists and counts show with no worker', async () => {
    const { Notes, begin, node } = service();
    const ids = numbers(1001).map((n) => `n${n}`);
    await Promise.all(ids.map(async (id) => (await Notes.start(1, { id })).terminate()));
    const { transaction, within, commit } = await begin();
    const replace = (id: string) => Notes.start(1, { id, ifExists: 'replace', ...within });
    for (const id of ids.slice(0, 999)) await replace(id);
    await transaction.query('SAVEPOINT s');
    await replace('n999');
    await expect(replace('n1000')).rejects.toMatchObject(named('LimitExceeded'));
    await transaction.query('ROLLBACK TO s');
    await replace('n1000');
    await commit();
    const { instances } = await node().engine.list({ status: ['Terminated'] }, { limit: 9 });
    expect(instances).toMatchObject([{ id: 'n999' }]);

    await transaction.query('BEGIN');
    await replace('n999');
    await commit();
    expect(await node().engine.count()).toMatchObject([{ status: 'Pending', count: 1001 }]);
  });

  test('a parent that wants a held id stands still, and the calls in its batch are not taken one by one', async () => {
    const { Echo, Notes, Parent, begin, work, schema, errors } = service();
    await work();
    const { within, rollback } = await begin();
    await Echo.start('held', { id: 'x', ...within });
    const [parent] = await Promise.all([
      Parent.start('x'),
      ...numbers(20).map(() => Echo.start('x', { startAt: new Date(9e12) })),
    ]);
    const writers = `SELECT DISTINCT xmin::text FROM ${schema}.payloads WHERE name = 'input'`;
    expect(await sql(server.url, writers)).toHaveLength(1);
    expect(await (await Notes.start(0)).result()).toEqual([]);
    expect(await parent.describe()).toMatchObject({ status: 'Pending' });
    await rollback();
    expect(await parent.result()).toBe('child');
    expect(errors).toEqual([]);
  });

  test('three workers apply each of many events once, in order', async () => {
    const { Notes, begin, node, rowCounts, errors } = service();
    const nodes = [node(), node(), node()];
    await Promise.all(nodes.map(({ work }) => work()));
    const run = await Notes.start(4 * 20);
    await Promise.all(
      numbers(4).map(async (caller) => {
        const { transaction, within } = await begin();
        for (const n of numbers(30)) {
          if (n % 3 === 2) await nodes[caller % 3].Notes.get(run.id).raise('Note', `${caller} ${n}`);
          else await run.raise('Note', `${caller} ${n}`, within);
          await transaction.query(n % 3 === 0 ? 'ROLLBACK; BEGIN' : 'COMMIT; BEGIN');
        }
      }),
    );
    const notes = await run.result();
    for (const caller of numbers(4)) {
      const expected = numbers(30).flatMap((n) => (n % 3 === 0 ? [] : `${caller} ${n}`));
      expect(notes.filter((note) => note.startsWith(`${caller} `))).toEqual(expected);
    }
    expect(await rowCounts()).toMatchObject({ outbox: 0 });
    expect(errors).toEqual([]);
  });

  test('a caller that is killed leaves all or nothing', async () => {
    const url = await server.createDatabase();
    await sql(url, 'CREATE TABLE orders (id text)');
    const { engine, Notes, Pay, work } = service({ schema: 'wfc', url });
    await work();
    const script = fileURLToPath(new URL('caller-process.ts', import.meta.url));
    const ids = ['before', 'after'];
    const payments = await Promise.all(ids.map((key) => Pay.start({ key, within: '5m' })));
    const deaths = ids.map((id) =>
      once(fork(script, [built.directory, url, id, id], { execArgv: ['--import', 'tsx'] }), 'exit'),
    );
    expect(await Promise.all(deaths)).toEqual(ids.map(() => [null, 'SIGKILL']));

    expect(await sql(url, 'SELECT id FROM orders')).toEqual([{ id: 'after' }]);
    expect(await Promise.all([payments[1].result(), Notes.get('after').result()])).toEqual(['after', ['after']]);
    expect(await payments[0].describe()).toMatchObject({ status: 'Running' });
    expect((await engine.list({ workflow: 'Notes' }, { limit: 9 })).instances).toMatchObject([{ id: 'after' }]);
    expect(await (await Notes.start(0, { id: 'before' })).result()).toEqual([]);
  });
});
