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
  'talking.yaml': `
workflow: Ledger
input: string[]
state: { added: { type: "string[]", initial: "\${ input }" } }
requests: { Add: { input: string, output: integer } }
activities: { check: { input: string } }
steps:
  - forEach: round
    in: \${ range(20) }
    do:
      - { wait: Add, as: id }
      - { call: check, with: "\${ id }" }
      - set: { state.added: "\${ [...state.added, id] }" }
      - { reply: Add, with: "\${ state.added.length - 1 }" }
  - continueAsNew: \${ state.added }
---
workflow: Till
input: string
state: { paid: { type: "string[]", initial: [] } }
events: { Paid: string }
steps:
  - while: true
    do:
      - { wait: Paid, key: "\${ input }", as: id, timeout: 300ms, onTimeout: [continue] }
      - set: { state.paid: "\${ [...state.paid, id] }" }
`,
});
const script = fileURLToPath(new URL('kill-process.mjs', import.meta.url));
const patiently = { timeout: 60_000, interval: 20 };

async function holdsThroughKills(open) {
  const folder = mkdtempSync(`${directory}-requests-`);
  const contents = "export * from './worker.ts'; export * from './client.ts';";
  const outfile = join(folder, 'generated.mjs');
  buildSync({ stdin: { contents, resolveDir: directory }, outfile, bundle: true, format: 'esm', packages: 'external' });
  appendFileSync(join(folder, 'log'), '');
  const readLog = () =>
    readFileSync(join(folder, 'log'), 'utf8')
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  const { engine, database } = await open(folder);
  const client = createClient(engine);
  const tills = await Promise.all([0, 1, 2, 0, 1, 2].map((key) => client.Till.start(`key ${key}`)));

  const roles = [['worker'], ['caller', 'a'], ['worker'], ['caller', 'b']];
  const launch = (role) =>
    spawn(process.execPath, [script, folder, database, ...role], { stdio: ['ignore', 'ignore', 'inherit', 'ipc'] });
  const kill = (child) => child.kill('SIGKILL') && once(child, 'exit');
  const processes = roles.map(launch);
  onTestFinished(async () => {
    await Promise.all(processes.map(kill));
    await engine.close();
    rmSync(folder, { recursive: true });
  });
  for (let kills = 0; kills < 12; kills++) {
    const replies = () => readLog().filter(({ place }) => place !== undefined).length;
    const wanted = replies() + 30;
    await vi.waitFor(() => expect(replies()).toBeGreaterThan(wanted), patiently);
    await kill(processes[kills % 4]);
    processes[kills % 4] = launch(roles[kills % 4]);
  }
  await Promise.all([processes[1], processes[3]].map(kill));

  const log = readLog();
  const ledgers = await Promise.all(
    [0, 1, 2]
      .map((n) => client.Ledger.get(`ledger ${n}`))
      .map(async (run) => {
        await run.ask('Add', `last of ${run.id}`);
        return vi.waitFor(async () => (await run.describe()).state.added, patiently);
      }),
  );
  const places = new Map(ledgers.flatMap((added) => added.map((id, place) => [id, place])));
  expect(places.size, 'each request has one effect at most').toBe(ledgers.flat().length);
  const answers = log.filter(({ place, error }) => place !== undefined || error);
  const isTrue = ({ id, place, error, taken }) =>
    error ? error === 'RequestTimeout' && places.has(id) === taken : places.get(id) === place;
  expect(answers.filter((answer) => !isTrue(answer))).toEqual([]);
  expect(new Set(answers.map(({ taken }) => taken))).toEqual(new Set([undefined, true, false]));

  const published = new Set(log.filter((entry) => 'deliveredTo' in entry).map(({ id }) => id));
  const paid = await vi.waitFor(async () => {
    const all = (await Promise.all(tills.map((run) => run.describe()))).flatMap(({ state }) => state.paid);
    expect(all).toEqual(expect.arrayContaining([...published]));
    return all;
  }, patiently);
  expect(new Set(paid).size, 'each published event reaches one wait').toBe(paid.length);
  expect(published.size).toBeGreaterThan(50);
}

it('tells each caller the truth through kills of workers and callers on SQLite', () =>
  holdsThroughKills((folder) => {
    const database = join(folder, 'wfc.db');
    return { engine: sqlite(database), database };
  }));

it.skipIf(skipPostgres)('does the same on PostgreSQL', () =>
  holdsThroughKills(async () => {
    const server = await startPostgres(['fsync=off']);
    onTestFinished(() => server.stop());
    return { engine: postgres(server.url), database: server.url };
  }),
);
