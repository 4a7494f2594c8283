/**
 * How long the console takes to open a list and an instance in Chromium, on a small store and on a large one.
 * It fails if the large one takes more than twice as long.
 *
 *   npm run bench:console -- [--instances 1000000] [--events 100000] [--rounds 9]
 */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import Database from 'better-sqlite3';
import type { Browser } from 'playwright-core';
import { launchBrowser } from '../test/support/browser.js';
import { median } from './support/measure.js';

const { values } = parseArgs({
  options: {
    instances: { type: 'string', default: '1000000' },
    events: { type: 'string', default: '100000' },
    rounds: { type: 'string', default: '9' },
  },
});

const definition = `
workflow: Batch
input: integer
activities:
  work: { input: integer, output: integer }
steps:
  - if: input < 0
    fail: Nothing to do
  - forEach: item
    in: \${ range(input) }
    concurrency: 100
    do:
      - call: work
        with: \${ item }
`;

const bin = fileURLToPath(new URL('../dist/compiler/cli/main.js', import.meta.url));
const project = mkdtempSync(join(tmpdir(), 'wfc-bench-'));
const stops: (() => Promise<unknown>)[] = [];

async function serve(db: string): Promise<string> {
  const server = spawn(process.execPath, [bin, 'serve', '--port', '0', '--definitions', '.', '--db', db], {
    cwd: project,
    env: { PATH: process.env.PATH },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const exited = once(server, 'exit');
  stops.push(() => (server.kill() ? exited : Promise.resolve()));
  for await (const url of createInterface(server.stdout)) return url;
  throw new Error('wfc serve did not start');
}

async function runBatch(url: string, id: string, calls: number): Promise<void> {
  const started = await fetch(`${url}/api/workflows/Batch/instances`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ id, input: calls }),
  });
  if (!started.ok) throw new Error(await started.text());
  while ((await fetch(`${url}/api/instances/${id}/result`)).status === 202);
}

async function historyLength(url: string, id: string): Promise<number> {
  const details = await fetch(`${url}/api/instances/${id}/details`);
  return ((await details.json()) as { historyLength: number }).historyLength;
}

/** A page of instances, of which one has failed. The last is the short one. */
async function seed(url: string): Promise<void> {
  await runBatch(url, 'failed', -1);
  await Promise.all(Array.from({ length: 58 }, (_, index) => runBatch(url, `batch-${index}`, 1)));
  await runBatch(url, 'short', 4);
}

/** Running a million workflows would take minutes, so one real row is copied. A list reads no other table. */
function multiply(path: string, total: number): void {
  const db = new Database(path);
  const changed = new Map([
    ['key', 'NULL'],
    ['id', "printf('batch-%07d', n)"],
    ['created_at', 'created_at + n / 1000'],
  ]);
  const columns = db.prepare<[], string>("SELECT name FROM pragma_table_info('instances')").pluck().all();
  const copies = total - (db.prepare<[], number>('SELECT count(*) FROM instances').pluck().get() ?? 0);
  db.pragma('cache_size = -500000');
  db.transaction(() => {
    db.prepare(
      `WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ?)
       INSERT INTO instances SELECT ${columns.map((name) => changed.get(name) ?? name).join(', ')}
       FROM instances CROSS JOIN numbers WHERE id = 'short'`,
    ).run(copies);
    db.prepare("UPDATE counts SET count = count + ? WHERE status = 'Completed'").run(copies);
  }).immediate();
  db.close();
}

/** Milliseconds from the start of navigation, with an empty cache, to the first frame that has the content. */
async function timeToShow(browser: Browser, url: string, selector: string): Promise<number> {
  const page = await browser.newPage();
  await page.addInitScript(`window.shown = new Promise((resolve) => {
    const look = () => document.querySelector(${JSON.stringify(selector)})
      ? setTimeout(() => resolve(performance.now()))
      : requestAnimationFrame(look);
    look();
  })`);
  await page.goto(url, { waitUntil: 'commit' });
  const millis = await page.evaluate<number>('shown');
  await page.close();
  return millis;
}

try {
  writeFileSync(join(project, 'batch.yaml'), definition);
  writeFileSync(join(project, 'activities.ts'), 'export default { work: (item: number) => item };');
  const small = await serve('small.db');
  const large = await serve('large.db');
  await seed(small);
  await seed(large);
  await runBatch(large, 'long', Math.ceil(Number(values.events) / 2));
  multiply(join(project, 'large.db'), Number(values.instances));
  console.log(`Small: 60 instances, and one of ${await historyLength(small, 'short')} events`);
  console.log(`Large: ${values.instances} instances, and one of ${await historyLength(large, 'long')} events`);

  const browser = await launchBrowser();
  stops.push(() => browser.close());
  const views = [
    { name: 'workflows with counts', selector: '.tally a', path: '' },
    { name: 'list', selector: 'tbody a', path: 'instances' },
    { name: 'list of a rare status', selector: 'tbody a', path: 'instances?status=Failed' },
    { name: 'list by a common id prefix', selector: 'tbody a', path: 'instances?id=batch-' },
    { name: 'list by a rare id prefix', selector: 'tbody a', path: 'instances?id=fail' },
    { name: 'instance', selector: 'main:has(.diagram) .timeline li', path: 'instances/short', big: 'instances/long' },
  ];
  const rows = [];
  for (const { name, selector, path, big = path } of views) {
    const times: [number[], number[]] = [[], []];
    for (let round = 0; round < Number(values.rounds); round++) {
      times[0].push(await timeToShow(browser, `${small}/#/${path}`, selector));
      times[1].push(await timeToShow(browser, `${large}/#/${big}`, selector));
    }
    const [smallTime, largeTime] = [median(times[0]), median(times[1])];
    const ratio = Number((largeTime / smallTime).toFixed(2));
    rows.push({ view: name, 'small, ms': Math.round(smallTime), 'large, ms': Math.round(largeTime), ratio });
    if (ratio > 2) process.exitCode = 1;
  }
  console.table(rows);
} finally {
  await Promise.all(stops.map((stop) => stop()));
  rmSync(project, { recursive: true, force: true });
}
