import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import { expect, it, onTestFinished, vi } from 'vitest';
import { postgres } from 'wfc/postgres';
import { sqlite } from 'wfc/sqlite';
import { build } from '../support/build.js';
import { skipPostgres, startPostgres } from '../support/postgres.js';

const { directory, createClient } = await build({
  'queues.yaml': `
queues:
  bank: { concurrency: 3, rate: 10/250ms }
  tenants: { concurrency: 5, perKey: { concurrency: 2, rate: 4/200ms } }
  customers: { perKey: { concurrency: 1 } }
types:
  Job: { key: string, n: integer }
activities:
  charge: { input: Job, queue: bank }
  sync: { input: Job, queue: { name: tenants, key: '\${ input.key }' } }
  pay: { input: Job }
---
workflow: Import
input: Job
steps:
  - forEach: n
    in: \${ range(input.n) }
    concurrency: all
    do:
      - { call: sync, with: { key: '\${ input.key }', n: '\${ n }' } }
      - { call: charge, with: { key: '\${ input.key }', n: '\${ n }' } }
---
workflow: Payout
input: Job
queue: { name: customers, key: '\${ input.key }' }
steps:
  - { call: pay, with: '\${ input }' }
  - { call: pay, with: '\${ input }' }
`,
});
const script = fileURLToPath(new URL('worker-process.mjs', import.meta.url));

/** The most calls that were open at once. A kill is logged before it is made, so the count errs only towards too few. */
function mostAtOnce(log, isCounted) {
  const open = new Map();
  let most = 0;
  for (const entry of log) {
    if (entry.isKilled) open.set(entry.pid, Number.NEGATIVE_INFINITY);
    else if (isCounted(entry)) open.set(entry.pid, (open.get(entry.pid) ?? 0) + entry.change);
    most = Math.max(
      most,
      [...open.values()].reduce((sum, count) => sum + Math.max(count, 0), 0),
    );
  }
  return most;
}

function mostInWindow(log, isCounted, length) {
  const times = log.filter((entry) => entry.change === 1 && isCounted(entry)).map(({ at }) => at);
  return Math.max(...times.map((from) => times.filter((time) => time >= from && time < from + length).length));
}

async function keepsLimitsThroughKills(open) {
  const folder = mkdtempSync(`${directory}-queues-`);
  const contents = "export * from './worker.ts';";
  const outfile = join(folder, 'generated.mjs');
  buildSync({ stdin: { contents, resolveDir: directory }, outfile, bundle: true, format: 'esm', packages: 'external' });
  appendFileSync(join(folder, 'log'), '');
  const readLog = () =>
    readFileSync(join(folder, 'log'), 'utf8')
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  const { engine, database } = await open(folder);
  const launch = () =>
    spawn(process.execPath, [script, folder, database], { stdio: ['ignore', 'ignore', 'inherit', 'ipc'] });
  const kill = async (worker) => {
    appendFileSync(join(folder, 'log'), `${JSON.stringify({ pid: worker.pid, isKilled: true })}\n`);
    worker.kill('SIGKILL');
    await once(worker, 'exit');
  };
  const workers = [launch(), launch(), launch()];
  onTestFinished(async () => {
    await Promise.all(workers.map(kill));
    await engine.close();
    rmSync(folder, { recursive: true });
  });

  const client = createClient(engine);
  const keys = ['a', 'b', 'c', 'd'];
  const runs = await Promise.all(keys.map((key) => client.Import.start({ key, n: 60 })));
  for (let n = 0; n < 120; n++) runs.push(await client.Payout.start({ key: keys[n % 2], n }, { id: `p${n}` }));
  for (let kills = 1; kills <= 6; kills++) {
    const busy = await vi.waitFor(
      () => {
        const starts = readLog().filter(({ activity, change }) => activity === 'charge' && change === 1);
        const index = workers.findIndex(({ pid }) => pid === starts.at(-1)?.pid);
        expect(starts.length >= kills * 25 && index >= 0).toBe(true);
        return index;
      },
      { timeout: 60_000, interval: 10 },
    );
    await kill(workers[busy]);
    workers[busy] = launch();
  }
  await Promise.all(runs.map((run) => run.result()));

  const log = readLog();
  const of = (activity, key?) => (entry) => entry.activity === activity && (key ?? entry.key) === entry.key;
  expect(mostAtOnce(log, of('charge'))).toBe(3);
  expect(mostInWindow(log, of('charge'), 250)).toBeLessThanOrEqual(10);
  expect(mostAtOnce(log, of('sync'))).toBe(5);
  for (const key of keys) {
    expect(mostAtOnce(log, of('sync', key))).toBeLessThanOrEqual(2);
    expect(mostInWindow(log, of('sync', key), 200)).toBeLessThanOrEqual(4);
    const payouts = log.filter(of('pay', key)).map(({ n }) => n);
    expect(payouts, 'one after another, in the order of their starts').toEqual(payouts.toSorted((a, b) => a - b));
  }
  const ended = log.filter(({ change }) => change === -1).map(({ activity, key, n }) => `${activity} ${key} ${n}`);
  expect(new Set(ended).size).toBe(2 * 4 * 60 + 120);
  expect(await engine.queues()).toMatchObject([...Array(3)].map(() => ({ running: 0, waiting: 0 })));
}

it('keeps every limit through kills of three workers on SQLite, and drains', () =>
  keepsLimitsThroughKills((folder) => {
    const database = join(folder, 'wfc.db');
    return { engine: sqlite(database), database };
  }));

it.skipIf(skipPostgres)('does the same on PostgreSQL', () =>
  keepsLimitsThroughKills(async () => {
    const server = await startPostgres(['fsync=off']);
    onTestFinished(() => server.stop());
    return { engine: postgres(server.url), database: server.url };
  }),
);
