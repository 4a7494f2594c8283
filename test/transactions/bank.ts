import pg from 'pg';
import { afterAll, beforeAll, expect, onTestFinished, vi } from 'vitest';
import { Host } from '../../runtime/host/host.js';
import { PostgresStore } from '../../runtime/stores/postgres/store.js';
import { VirtualClock } from '../../runtime/testing/virtual-clock.js';
import { VirtualHost } from '../../runtime/testing/virtual-host.js';
import { faultyLink } from '../postgres/link.js';
import { build } from '../support/build.js';
import { type PostgresServer, startPostgres } from '../support/postgres.js';

const main = (name, steps) => `---\nworkflow: ${name}\nevents: { Go: }\noutput: string\nsteps:\n${steps}\n`;
const returned = '  - return: ${ said }';
const undone = 'compensate: [call: refund]';

const definitions = `
queues: { one: { concurrency: 1 } }
errors: { Declined: }
activities:
  pay: { output: string, transactional: true }
  refund: { transactional: true }
  queued: { output: string, transactional: true, queue: one }
  report: { output: string, transactional: true, progress: integer, silenceTimeout: 1m, retry: { attempts: 2, delay: 0s } }
  check:
${main('Pay', `  - { call: pay, as: said }\n${returned}`)}
${main('Again', `  - { call: pay, as: said, retry: { attempts: 5, delay: 0s } }\n${returned}`)}
${main('Bounded', `  - { call: pay, as: said, attemptTimeout: 1m }\n${returned}`)}
${main('Timed', `  - { call: pay, as: said, timeout: 1m }\n${returned}`)}
${main('Undone', `  - { call: pay, as: said, ${undone} }\n${returned}`)}
${main('Queued', `  - { call: queued, as: said }\n${returned}`)}
${main('Report', `  - { call: report, as: said }\n${returned}`)}
${main('Race', `  - race: { a: [{ call: pay, ${undone} }], b: [wait: Go] }\n  - return: over`)}
${main('Both', '  - parallel: { a: [call: pay, log: paid], b: [wait: Go, call: check] }\n  - return: over')}
`;

/** Each test has a schema, which holds both wfc's tables and its own table `entries`. */
export function useBank() {
  let server: PostgresServer;
  let built: Awaited<ReturnType<typeof build>>;
  let admin: pg.Pool;
  let schemas = 0;
  beforeAll(async () => {
    [server, built] = await Promise.all([startPostgres(['fsync=off']), build(definitions)]);
    admin = new pg.Pool({ connectionString: server.url }).on('error', () => {});
  });
  afterAll(async () => {
    await admin?.end();
    await server?.stop();
  });

  return async function openBank(
    functions,
    { connect = (url) => url, wrap = (store) => store, isTimed = false, ...options } = {},
  ) {
    const schema = `bank_${++schemas}`;
    const rows = async (text) => (await admin.query(text.replaceAll('own.', `${schema}.`))).rows;
    await rows(`CREATE SCHEMA ${schema};
      CREATE TABLE own.entries (n serial, what text, tag text UNIQUE DEFERRABLE INITIALLY DEFERRED)`);
    const link = await faultyLink(server.url, 'WITH stored AS');
    const url = `${link.url}?options=-csearch_path%3D${schema}`;
    const store = wrap(new PostgresStore(connect(url), schema));
    const clock = new VirtualClock();
    const engine = isTimed ? new VirtualHost(store, clock) : new Host(store);
    const outsider = new Host(new PostgresStore(server.url, schema));
    onTestFinished(async () => {
      await Promise.all([engine.close(), outsider.close()]);
      link.close();
    });
    const errors = [];
    const logger = { debug() {}, info() {}, warn() {}, error: (...line) => errors.push(line) };
    const all = {
      pay() {},
      queued() {},
      report() {},
      check() {},
      refund: (_, { db }) => enter(db, 'refund'),
      ...functions,
    };
    const startWorker = async () => {
      const worker = built.createWorker(engine, all, { logger, ...options });
      await worker.start();
      return worker;
    };
    const entries = async () => (await rows('SELECT what FROM own.entries ORDER BY n')).map(({ what }) => what);
    const open = "SELECT FROM pg_locks WHERE relation = 'own.entries'::regclass AND mode = 'RowExclusiveLock'";
    const expectEnded = () => until(async () => expect(await rows(open)).toEqual([]));
    return {
      server,
      engine,
      link,
      errors,
      rows,
      entries,
      expectEnded,
      startWorker,
      worker: await startWorker(),
      client: built.createClient(engine),
      outside: built.createClient(outsider),
      /** Another transaction, which lasts until the test ends at most. */
      async begin(rest) {
        const client = await admin.connect();
        onTestFinished(() => client.release(true));
        await client.query(`SET search_path = ${schema}`);
        await client.query(`BEGIN ${rest}`);
        return client;
      },
      /** With `isTimed`, time passes only here. */
      passMinutes(minutes) {
        const end = clock.now() + minutes * 60_000;
        while (clock.nextDue() <= end) clock.fireNext();
        clock.moveTo(end);
      },
      /** Once no transaction is open any more, and so no more can come. */
      async expectEntries(...expected) {
        await expectEnded();
        expect(await entries()).toEqual(expected);
        expect(await rows('SELECT FROM own.tasks')).toEqual([]);
      },
    };
  };
}

export const until = (check) => vi.waitFor(check, { timeout: 30_000, interval: 10 });

export async function enter(db, what = 'pay') {
  await db.query('INSERT INTO entries (what) VALUES ($1)', [what]);
  return what;
}

/** A function that writes, and returns only when it is let go. It ignores its signal. */
export function held() {
  const call = {
    runs: 0,
    context: undefined,
    letGo() {},
    hasWritten: () => until(() => expect(call.context).toBeDefined()),
  };
  const gate = new Promise<void>((resolve) => {
    call.letGo = resolve;
  });
  const pay = async (_, context) => {
    call.runs++;
    await enter(context.db);
    call.context = context;
    await gate;
    return 'pay';
  };
  return Object.assign(call, { pay });
}

export async function failureOf(run) {
  await expect(run.result()).rejects.toThrow();
  return (await run.describe()).error;
}
