import pg from 'pg';
import { describe, expect, onTestFinished, test } from 'vitest';
import { stderrLogger } from '../../runtime/activities/logger.js';
import { dismissJob } from '../../runtime/host/worker/takeover.js';
import { skipPostgres } from '../support/postgres.js';
import { enter, failureOf, held, until, useBank } from './bank.js';

describe.skipIf(skipPostgres)('a transactional activity', () => {
  const openBank = useBank();
  const pay = (_, { db }) => enter(db);

  describe('by itself', () => {
    test('commits with its result, and its db is then closed', async () => {
      const call = held();
      const bank = await openBank({ pay: call.pay });
      const run = await bank.client.Pay.start();
      await call.hasWritten();
      expect(await bank.entries()).toEqual([]);
      call.letGo();
      expect(await run.result()).toBe('pay');
      await expect(enter(call.context.db)).rejects.toThrow('after its transaction had ended');
      await bank.expectEntries('pay');
      expect(bank.errors).toEqual([]);
    });

    test('is rolled back by every way to fail', async () => {
      const ignoring = (sql) => (db) => db.query(sql).then(String, String);
      const said = (text) => ({ name: 'ActivityFailed', message: expect.stringContaining(text) });
      const ways = [
        [() => Promise.reject(new Error('no')), said('no')],
        [() => Promise.reject({ name: 'Declined' }), { name: 'Declined' }],
        [() => 7, { name: 'InvalidData' }],
        [() => 'x'.repeat(3_000_000), { name: 'LimitExceeded' }],
        [ignoring('SELECT 1/0'), { ...said('after an SQL error'), cause: { cause: { code: '22012' } } }],
        [ignoring("INSERT INTO entries (tag) VALUES ('a'), ('a')"), { cause: { code: '23505' } }],
        [ignoring('COMMIT'), said('cannot run COMMIT')],
        [ignoring("rollback; INSERT INTO entries (what) VALUES ('loose')"), said('cannot run ROLLBACK')],
        [ignoring({ text: 'SELECT 1; END' }), said('cannot run END')],
        [ignoring('SET TRANSACTION READ ONLY'), { cause: { code: '25006' } }],
        [(db) => db.query('SELECT pg_sleep(600)') && 'early', said('Await it')],
      ];
      const bank = await openBank({ pay: (_, { db, instanceId }) => enter(db).then(() => ways[instanceId][0](db)) });
      for (const [index, [, error]] of ways.entries()) {
        expect(await failureOf(await bank.client.Pay.start(undefined, { id: `${index}` }))).toMatchObject(error);
      }
      await bank.expectEntries();
    });

    test('may use savepoints, a role, callbacks and submittable queries', async () => {
      const bank = await openBank({
        async pay(_, { db }) {
          await db.query("SAVEPOINT a; INSERT INTO entries (what) VALUES ('undone'); SELECT 1/0").catch(() => {});
          await db.query('ROLLBACK TO a');
          await new Promise((resolve) => db.query('INSERT INTO entries (what) VALUES ($1)', ['commit; end'], resolve));
          await new Promise((callback) => db.query({ text: "INSERT INTO entries (what) VALUES ('config')", callback }));
          await new Promise((resolve) =>
            db.query(new pg.Query("INSERT INTO entries (what) VALUES ('own')")).on('end', resolve),
          );
          await db.query('SET LOCAL ROLE pg_signal_backend');
          const { rows } = await db.query({ text: 'SELECT $1::text', values: ["it's \\ wfc.é"], rowMode: 'array' });
          return `${rows[0][0]}\0\t\ud800`;
        },
      });
      expect(await (await bank.client.Pay.start()).result()).toBe("it's \\ wfc.é\0\t\ud800");
      await bank.expectEntries('commit; end', 'config', 'own');
    });

    test("ignores the service's type parsers, which its function has", async () => {
      const connect = (connectionString) => {
        const pool = new pg.Pool({ connectionString, types: { getTypeParser: () => (text) => ({ text }) } });
        onTestFinished(() => pool.end());
        return pool;
      };
      const pay = async (_, { db }) => {
        await bank.client.Queued.start(undefined, { id: 'started', transaction: db });
        return enter(db, (await db.query("SELECT 'parsed' AS said")).rows[0].said.text);
      };
      const bank = await openBank({ pay, queued: (_, { db }) => enter(db, 'queued') }, { connect });
      expect(await (await bank.client.Pay.start()).result()).toBe('parsed');
      await bank.client.Queued.get('started').result();
      await bank.expectEntries('parsed', 'queued');
    });

    test('may start an instance in its transaction', async () => {
      const bank = await openBank({
        async pay(_, { db, attempt }) {
          await bank.client.Queued.start(undefined, { id: `from ${attempt}`, transaction: db });
          if (attempt === 1) throw new Error('no');
          return 'started';
        },
        queued: (_, { db, instanceId }) => enter(db, instanceId),
      });
      await (await bank.client.Again.start()).result();
      await bank.client.Queued.get('from 2').result();
      await expect(bank.client.Queued.get('from 1').describe()).rejects.toMatchObject({ name: 'InstanceNotFound' });
      await bank.expectEntries('from 2');
    });

    test('runs again at retry() after a failure', async () => {
      let runs = 0;
      const bank = await openBank({ pay: (_, { db }) => enter(db).then((said) => (runs++ ? said : 7)) });
      const run = await bank.client.Pay.start();
      await failureOf(run);
      await run.retry();
      expect(await run.result()).toBe('pay');
      await bank.expectEntries('pay');
    });

    test("waits for a connection without timing out, and takes none of the service's", async () => {
      let pool: pg.Pool;
      const connect = (connectionString) => {
        pool = new pg.Pool({ connectionString, max: 1 }).on('error', () => {});
        onTestFinished(() => pool.end());
        return pool;
      };
      const call = held();
      const functions = { pay: (input, context) => pool.query('SELECT').then(() => call.pay(input, context)) };
      const bank = await openBank(functions, { connect, isTimed: true });
      await bank.client.Pay.start();
      await call.hasWritten();
      const [cancelled, ...runs] = await Promise.all(Array.from({ length: 12 }, () => bank.client.Bounded.start()));
      await bank.engine.idle();
      await cancelled.cancel();
      await expect(cancelled.result()).rejects.toThrow();
      bank.passMinutes(2);
      expect([call.runs, bank.engine.activitiesRunning]).toEqual([1, 12]);
      call.letGo();
      await Promise.all(runs.map((run) => run.result()));
      await bank.expectEntries(...Array(12).fill('pay'));
    });
  });

  describe('that meets other transactions', () => {
    const isolate = (db, level = 'SERIALIZABLE') => db.query(`SET TRANSACTION ISOLATION LEVEL ${level}`);
    const results = (runs) => Promise.all(runs.map(async (run) => (await run).result()));

    test('runs again, as the same attempt, after a serialization failure at the commit', async () => {
      let arrived = 0;
      const bank = await openBank({
        async pay(_, { db, attempt }) {
          await isolate(db);
          const { rows } = await db.query('SELECT count(*) FROM entries');
          await enter(db, rows[0].count);
          arrived++;
          await until(() => expect(arrived).toBeGreaterThan(1));
          return `${attempt}`;
        },
      });
      expect(await results([bank.client.Again.start(), bank.client.Again.start()])).toEqual(['1', '1']);
      await bank.expectEntries('0', '1');
    });

    test('fails at the twentieth in its own queries, or at once with a declared error', async () => {
      const runs = { plain: 0, declared: 0 };
      const bank = await openBank({
        async pay(_, { db, instanceId }) {
          await isolate(db, 'REPEATABLE READ');
          await enter(db, `${++runs[instanceId]}`);
          await bank.rows('UPDATE own.counter SET n = n + 1');
          await db.query('UPDATE counter SET n = 0').catch((error) => {
            throw instanceId === 'plain' ? error : { name: 'Declined' };
          });
        },
      });
      await bank.rows('CREATE TABLE own.counter AS SELECT 0 AS n');
      const failure = async (id) => failureOf(await bank.client.Pay.start(undefined, { id }));
      expect(await failure('plain')).toMatchObject({ cause: { code: '40001' } });
      expect(await failure('declared')).toMatchObject({ name: 'Declined' });
      expect(runs).toEqual({ plain: 20, declared: 1 });
      await bank.expectEntries();
    });

    test.each(['REPEATABLE READ', 'SERIALIZABLE'])('outlasts suspend() and resume() under %s', async (level) => {
      const call = held();
      const bank = await openBank({ pay: (_, context) => isolate(context.db, level).then(() => call.pay(_, context)) });
      const run = await bank.client.Pay.start();
      await call.hasWritten();
      await run.suspend();
      await run.resume();
      call.letGo();
      expect([await run.result(), call.runs, call.context.attempt]).toEqual(['pay', 2, 1]);
      await bank.expectEntries('pay');
    });

    test("does not clash with other serializable ones over wfc's tables", async () => {
      let runs = 0;
      const bank = await openBank({ pay: (_, { db }) => ++runs && isolate(db).then(() => enter(db)) });
      // While it is open, the server keeps the predicate locks of all that commit.
      const witness = await bank.begin('ISOLATION LEVEL SERIALIZABLE; SELECT');
      await results(Array.from({ length: 100 }, () => bank.client.Pay.start()));
      const locked = `SELECT DISTINCT relname FROM pg_locks JOIN pg_class c ON c.oid = relation WHERE mode = 'SIReadLock'`;
      const names = (await witness.query(locked)).rows.map(({ relname }) => relname);
      expect(names).toContain('instances');
      expect([runs, names.filter((name) => name.startsWith('tasks'))]).toEqual([100, []]);
      await bank.expectEntries(...Array(100).fill('pay'));
    });

    /** A call that is held, and another transaction that has done `work` since. */
    async function beside(work) {
      const call = held();
      const bank = await openBank({ pay: call.pay });
      const run = await bank.client.Pay.start();
      await call.hasWritten();
      return { call, bank, run, other: await bank.begin(`; ${work}`) };
    }

    function oneWaits(bank, since = '0') {
      const waiting = `SELECT FROM pg_locks WHERE NOT granted AND waitstart < now() - interval '${since}'`;
      return until(async () => expect(await bank.rows(waiting)).not.toEqual([]));
    }

    test("waits for its task's row beyond its function's own timeouts", async () => {
      const { call, bank, run, other } = await beside('SELECT FROM tasks FOR UPDATE');
      await call.context.db.query('SET LOCAL lock_timeout = 1; SET LOCAL statement_timeout = 500');
      call.letGo();
      await oneWaits(bank, '600ms');
      await other.query('COMMIT');
      expect([await run.result(), call.runs]).toEqual(['pay', 1]);
      await bank.expectEntries('pay');
    });

    test('runs again after a deadlock at its commit', async () => {
      const { call, bank, run, other } = await beside("SET deadlock_timeout = '1min'; SELECT FROM tasks FOR UPDATE");
      await call.context.db.query('SET LOCAL deadlock_timeout = 1');
      await Promise.all([other.query('LOCK entries; COMMIT'), oneWaits(bank).then(call.letGo)]);
      expect([await run.result(), call.runs]).toEqual(['pay', 2]);
      await bank.expectEntries('pay');
    });

    test.each([
      ['is removed', 'DELETE FROM tasks'],
      [
        "gives way to the next run's",
        "WITH old AS (DELETE FROM tasks RETURNING *) INSERT INTO tasks SELECT * FROM old; UPDATE instances SET run_id = 'next'",
      ],
    ])('does not commit if its task %s meanwhile', async (_, work) => {
      const { call, bank, other } = await beside(work);
      call.letGo();
      await oneWaits(bank);
      await other.query('COMMIT');
      await bank.expectEnded();
      expect([await bank.entries(), await bank.rows('SELECT FROM own.tasks WHERE outcome IS NOT NULL')]).toEqual([
        [],
        [],
      ]);
    });
  });

  describe('that times out', () => {
    const isTimed = true;

    test.each([
      ['between queries', () => new Promise(() => {})],
      ['in a query', (db) => db.query('SELECT pg_sleep(600)')],
    ])('%s frees its locks', async (_, hang) => {
      const call = held();
      call.letGo();
      const bank = await openBank(
        { pay: (_, context) => call.pay(_, context).then(() => hang(context.db)) },
        { isTimed },
      );
      const run = await bank.client.Bounded.start();
      await call.hasWritten();
      bank.passMinutes(1);
      expect(await failureOf(run)).toMatchObject({ cause: { name: 'TimeoutError' } });
      await bank.expectEntries();
    });

    test('by silence starts again from no progress', async () => {
      const call = held();
      function report(_, context) {
        context.report(5);
        return context.attempt === 1 ? call.pay(_, context) : enter(context.db, `from ${context.progress}`);
      }
      const bank = await openBank({ report }, { isTimed });
      const run = await bank.client.Report.start();
      await call.hasWritten();
      bank.passMinutes(1);
      await until(async () => {
        bank.passMinutes(0);
        expect((await run.describe()).status).toBe('Completed');
      });
      await bank.expectEntries('from undefined');
    });

    test.each(['Timed', 'Bounded'])('after its commit succeeds (%s)', async (workflow) => {
      const bank = await openBank({ pay }, { isTimed });
      bank.link.plan('swallows the answer');
      const run = await bank.client[workflow].start();
      await until(async () => expect(await bank.entries()).toEqual(['pay']));
      bank.passMinutes(1);
      if (workflow === 'Bounded') bank.link.cut();
      expect(await run.result()).toBe('pay');
      expect((await typesIn(run)).includes('TimerFired')).toBe(workflow === 'Timed');
      await bank.expectEntries('pay');
    });

    test("by its step's timeout cannot commit later", async () => {
      const call = held();
      const bank = await openBank({ pay: call.pay }, { concurrency: 1, isTimed });
      const run = await bank.client.Timed.start();
      await call.hasWritten();
      bank.passMinutes(1);
      expect(await failureOf(run)).toMatchObject({ name: 'Timeout' });
      call.letGo();
      await bank.expectEntries();
    });
  });

  describe('whose connection fails', () => {
    test.each([
      ['drops the answer', 1],
      ['drops the commit', 2],
      ['delays the commit', 2],
    ])('commits once, in one attempt, if the network %s', async (fault, expected) => {
      let runs = 0;
      const bank = await openBank({ pay: (_, { db, attempt }) => enter(db, `run ${++runs} of attempt ${attempt}`) });
      bank.link.plan(fault);
      const said = await (await bank.client.Pay.start()).result();
      expect(said).toBe(`run ${expected} of attempt 1`);
      await bank.expectEntries(said);
    });

    test('gives the result of a lost commit that arrives during its next run', async () => {
      let runs = 0;
      const bank = await openBank({
        async pay(_, { db }) {
          // Under another name its session outlives the attempt to end it.
          await db.query("SET LOCAL application_name = 'other'");
          if (++runs === 2) await bank.link.deliver();
          return enter(db, `run ${runs}`);
        },
      });
      bank.link.plan('delays the commit');
      expect([await (await bank.client.Pay.start()).result(), runs]).toEqual(['run 1', 2]);
      await bank.expectEntries('run 1');
    });

    test('fails if that happens every time', async () => {
      let runs = 0;
      const end = (db) => db.query('SELECT pg_terminate_backend(pg_backend_pid())');
      const bank = await openBank({ pay: (_, { db }) => enter(db, `${++runs}`).then(() => end(db)) });
      expect(await failureOf(await bank.client.Pay.start())).toMatchObject({ cause: { code: '57P01' } });
      expect(runs).toBe(5);
      await bank.expectEntries();
    });
  });

  describe('that is cancelled', () => {
    const ways = [
      ['cancel()', 'Undone', (run) => run.cancel(), 'Cancelled'],
      ['a race', 'Race', (run) => run.raise('Go'), 'Completed'],
    ];
    const reaches = (run, status) => until(async () => expect((await run.describe()).status).toBe(status));

    test.each(ways)('by %s before its commit is neither committed nor undone', async (_, workflow, end, status) => {
      const call = held();
      const bank = await openBank({ pay: call.pay });
      const run = await bank.client[workflow].start();
      await call.hasWritten();
      await end(run);
      await reaches(run, status);
      await bank.expectEntries();
      expect(call.context.signal.aborted).toBe(true);
    });

    test.each(ways)('by %s after its commit is undone', async (_, workflow, end, status) => {
      const bank = await openBank({ pay });
      bank.link.plan('swallows the answer');
      const run = await bank.client[workflow].start();
      await until(async () => expect(await bank.entries()).toEqual(['pay']));
      await end(run);
      await reaches(run, status);
      await bank.expectEntries('pay', 'refund');
    });

    test('is undone if it commits between the turn and its commit', async () => {
      const call = held();
      const wrap = (store) => {
        void store.activityTransactions().then((transactions) => {
          const read = transactions.outcomes.bind(transactions);
          transactions.outcomes = async (...given) => {
            const found = await read(...given);
            call.letGo();
            await until(async () => expect(await bank.entries()).toEqual(['pay']));
            return found;
          };
        });
        return store;
      };
      const bank = await openBank({ pay: call.pay }, { wrap });
      bank.link.plan('swallows the answer');
      const run = await bank.client.Undone.start();
      await call.hasWritten();
      await run.cancel();
      await reaches(run, 'Cancelled');
      await bank.expectEntries('pay', 'refund');
    });

    test.each([
      ['after its commit is not repeated', ['swallows the answer'], 1],
      ['before its commit is made again', ['swallows the end of the commit'], 2],
    ])("by another branch's error %s at retry()", async (_, faults, expected) => {
      let [runs, checks] = [0, 0];
      const bank = await openBank({
        pay: (_, { db }) => enter(db, `run ${++runs}`),
        check: () => checks++ || Promise.reject(new Error('no')),
      });
      bank.link.plan(...faults);
      const run = await bank.client.Both.start();
      await until(async () => expect([bank.link.unused(), (await bank.entries()).length]).toEqual([0, 2 - expected]));
      await run.raise('Go');
      await failureOf(run);
      await run.retry();
      expect(await run.result()).toBe('over');
      await bank.expectEntries(`run ${expected}`);
    });

    test('by terminate() in another process cannot commit, though its worker has not heard', async () => {
      const call = held();
      const bank = await openBank({ pay: call.pay });
      const run = await bank.outside.Pay.start();
      await call.hasWritten();
      await run.terminate();
      call.letGo();
      await bank.expectEntries();
    });

    test('while it waits in a named queue never runs, and the queue goes on', async () => {
      const call = held();
      const bank = await openBank({ queued: call.pay });
      const first = await bank.client.Queued.start();
      await call.hasWritten();
      const [second, third] = [await bank.client.Queued.start(), await bank.client.Queued.start()];
      await second.cancel();
      await reaches(second, 'Cancelled');
      call.letGo();
      await Promise.all([first.result(), third.result()]);
      expect(call.runs).toBe(2);
      await bank.expectEntries('pay', 'pay');
    });
  });

  describe('whose worker stops', () => {
    test('before its commit is rolled back, and runs again', async () => {
      const call = held();
      const bank = await openBank({ pay: call.pay });
      const run = await bank.client.Pay.start();
      await call.hasWritten();
      await bank.worker.stop({ grace: 0 });
      call.letGo();
      await bank.startWorker();
      expect([await run.result(), call.runs]).toEqual(['pay', 2]);
      await bank.expectEntries('pay');
    });

    test('after its commit does not run again, even in a named queue', async () => {
      let runs = 0;
      const bank = await openBank({ queued: (_, { db }) => enter(db, `run ${++runs}`) });
      bank.link.plan('swallows the answer');
      const run = await bank.client.Queued.start();
      await until(async () => expect(await bank.entries()).toEqual(['run 1']));
      await bank.worker.stop({ grace: 0 });
      await bank.startWorker();
      expect([await run.result(), runs]).toEqual(['run 1', 1]);
      await bank.expectEntries('run 1');
    });
  });

  describe('whose worker is given up for the tenth time', () => {
    async function giveUp(bank) {
      const [{ worker }] = await bank.rows('UPDATE own.tasks SET crashes = 9 RETURNING worker');
      await bank.engine.batcher.submit(dismissJob(worker, 'gone', stderrLogger));
    }

    test('fails if it has not committed, and then cannot', async () => {
      const call = held();
      const bank = await openBank({ pay: call.pay });
      const run = await bank.client.Pay.start();
      await call.hasWritten();
      await giveUp(bank);
      call.letGo();
      expect(await failureOf(run)).toMatchObject({ cause: { name: 'WorkerCrashed' } });
      await bank.expectEntries();
    });

    test('succeeds if it has', async () => {
      const bank = await openBank({ pay });
      bank.link.plan('swallows the answer');
      const run = await bank.client.Pay.start();
      await until(async () => expect(await bank.entries()).toEqual(['pay']));
      await giveUp(bank);
      expect(await run.result()).toBe('pay');
      await bank.expectEntries('pay');
    });
  });

  test('runs again, as the same attempt, after a crash of the database', async () => {
    const call = held();
    const bank = await openBank({ pay: call.pay });
    const run = await bank.client.Pay.start();
    await call.hasWritten();
    await bank.server.restart();
    call.letGo();
    expect([await run.result(), call.runs]).toEqual(['pay', 2]);
    await bank.expectEntries('pay');
  });
});

async function typesIn(run) {
  const types = [];
  for await (const { type } of run.history()) types.push(type);
  return types;
}
