import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { afterAll, beforeAll, describe, test } from 'vitest';
import { postgres } from 'wfc/postgres';
import { build } from '../support/build.js';
import { launchWfc, temporaryProject, wfc } from '../support/cli.js';
import { type PostgresServer, skipPostgres, sql, startPostgres } from '../support/postgres.js';

const definitions = `
workflow: Transfer
input: integer
output: string
activities:
  move: { input: integer, output: string, transactional: true }
steps:
  - { call: move, with: '\${ input }', as: receipt }
  - return: \${ receipt }
`;
const points = ['between the writes', 'before the commit', 'during the commit', 'after the commit'];

// At once, since the transfers spend much of their time waiting for locks and leases.
describe.skipIf(skipPostgres).concurrent('transactional activities in other processes', () => {
  let server: PostgresServer;
  let built: Awaited<ReturnType<typeof build>>;
  beforeAll(async () => {
    [server, built] = await Promise.all([startPostgres(['fsync=off']), build(definitions)]);
  });
  afterAll(() => server?.stop());

  test('1,000 transfers each move their amount once, while workers are killed and frozen', async ({
    expect,
    onTestFinished,
  }) => {
    const { directory, createClient } = built;
    const { url } = server;
    const folder = mkdtempSync(`${directory}-transfers-`);
    const engine = postgres(url);
    const workers: ChildProcess[] = [];
    onTestFinished(async () => {
      for (const worker of workers) worker.kill('SIGKILL');
      await engine.close();
      rmSync(folder, { recursive: true });
    });
    const outfile = join(folder, 'generated.mjs');
    buildSync({
      entryPoints: [join(directory, 'worker.ts')],
      outfile,
      bundle: true,
      format: 'esm',
      packages: 'external',
    });
    await sql(
      url,
      `CREATE TABLE accounts (id text PRIMARY KEY, balance integer); INSERT INTO accounts VALUES ('a', 0), ('b', 0);
     CREATE TABLE moves (cents integer, receipt text)`,
    );
    async function load() {
      const worker = fork(new URL('worker-process.mjs', import.meta.url), [outfile, url], { execArgv: [] });
      workers.push(worker);
      await once(worker, 'message');
      return worker;
    }
    // Each process loads while the one before it works.
    let next = load();
    async function launch() {
      const worker = await next;
      next = load();
      worker.send('start');
      await once(worker, 'message');
      return worker;
    }

    const { Transfer } = createClient(engine);
    const runs = [];
    const start = (count) =>
      Promise.all(Array.from({ length: count }, () => runs.push(Transfer.start(runs.length + 1)) && runs.at(-1)));
    /** It is the only worker that runs, so it is sure to get that far, and with other transfers under way. */
    async function bringDown(worker, point, signal, after) {
      const going = once(worker, signal === 'SIGKILL' ? 'exit' : 'message');
      const batch = await start(after);
      await batch[0].result();
      worker.send({ point, signal });
      await start(10);
      await going;
    }

    for (let kills = 0; kills < 12; kills++) await bringDown(await launch(), points[kills % 4], 'SIGKILL', 60);
    // It keeps both rows locked, and wakes with its commit in hand when another has made the same transfer.
    const frozen = await launch();
    await bringDown(frozen, 'before the commit', 'SIGSTOP', 60);
    await launch();
    await Promise.all(runs.map(async (run) => (await run).result()));
    frozen.kill('SIGCONT');
    await start(1000 - runs.length);
    const receipts = await Promise.all(runs.map(async (run) => (await run).result()));

    expect(await sql(url, 'SELECT cents, receipt FROM moves ORDER BY cents')).toEqual(
      Array.from({ length: 1000 }, (_, index) => ({ cents: index + 1, receipt: receipts[index] })),
    );
    expect(await sql(url, 'SELECT balance FROM accounts ORDER BY id')).toEqual([
      { balance: -500_500 },
      { balance: 500_500 },
    ]);
    expect(await sql(url, 'SELECT FROM wfc.tasks')).toEqual([]);
  });

  test('wfc run and wfc serve run one on PostgreSQL, and refuse it on SQLite', async ({ expect }) => {
    const database = await server.createDatabase();
    await sql(database, 'CREATE TABLE notes (n serial)');
    const cwd = temporaryProject({
      'definitions/all.yaml': `
activities: { note: { output: integer, transactional: true } }
---
{ workflow: Note, output: integer, steps: [{ call: note, as: n }, { return: '\${ n }' }] }
---
{ workflow: Plain, output: integer, steps: [return: 7] }`,
      'definitions/activities.ts': `export default {
      note: async (_, { db }) => (await db.query('INSERT INTO notes DEFAULT VALUES RETURNING n')).rows[0].n,
    };`,
    });
    const call = (...args: string[]) => wfc(args, { cwd });
    const refusal = {
      code: 1,
      stderr: expect.stringMatching(/^[^\n]*SQLite cannot run the transactional activity note[^\n]*\n$/),
    };

    expect(await call('run', 'Plain')).toMatchObject({ code: 0, stdout: '7\n' });
    expect(await call('run', 'Note')).toMatchObject(refusal);
    expect(await call('serve', '--port', '0')).toMatchObject(refusal);
    expect(await call('run', 'Note', '--db', database)).toMatchObject({ code: 0, stdout: '1\n' });
    const serving = launchWfc(['serve', '--port', '0', '--db', database], { cwd });
    const [url] = await serving.printed(/http:\/\/127\.0\.0\.1:\d+(?=\D)/);
    await call('start', 'Note', '--url', url);
    await expect.poll(() => sql(database, 'SELECT n FROM notes'), { timeout: 60_000 }).toEqual([{ n: 1 }, { n: 2 }]);
  });
});
