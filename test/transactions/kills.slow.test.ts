import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { expect, onTestFinished, test } from 'vitest';
import { postgres } from 'wfc/postgres';
import { build } from '../support/build.js';
import { skipPostgres, sql, startPostgres } from '../support/postgres.js';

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

test.skipIf(skipPostgres)(
  '1,000 transfers each move their amount once, while workers are killed and frozen',
  async () => {
    const [server, { directory, createClient }] = await Promise.all([startPostgres(['fsync=off']), build(definitions)]);
    const { url } = server;
    const folder = mkdtempSync(`${directory}-transfers-`);
    const engine = postgres(url);
    const workers: ChildProcess[] = [];
    onTestFinished(async () => {
      for (const worker of workers) worker.kill('SIGKILL');
      await engine.close();
      await server.stop();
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
    async function launch() {
      const worker = fork(new URL('worker-process.mjs', import.meta.url), [outfile, url], { execArgv: [] });
      workers.push(worker);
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
  },
);
