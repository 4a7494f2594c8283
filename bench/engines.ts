/**
 * wfc beside DBOS, Temporal and bare SQLite commits, with fsync on everywhere and every result checked.
 *
 *   npm run bench -- [--only sqlite,postgres,dbos,temporal] [--seconds 6] [--rounds 3]
 */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import Database from 'better-sqlite3';
import { startPostgres } from '../test/support/postgres.js';
import { skipTemporal, startTemporal } from '../test/support/temporal.js';
import { figure, inProcess, median, medianMillis, printTable } from './support/measure.js';
import { buildWorkloads } from './support/project.js';
import type { ContenderName, Figures } from './support/workloads.js';

const { values } = parseArgs({
  options: {
    only: { type: 'string', default: 'sqlite,postgres,dbos,temporal' },
    seconds: { type: 'string', default: '6' },
    rounds: { type: 'string', default: '3' },
  },
});
const chosen = new Set(values.only.split(','));

const titles: Record<ContenderName, string> = {
  sqlite: 'wfc on SQLite',
  postgres: 'wfc on PostgreSQL',
  dbos: 'DBOS',
  temporal: 'Temporal',
};

/** `goals` says how many times better than DBOS each should be. */
const workloads: { key: keyof Figures; title: string; isRate?: true; goals: Partial<Record<ContenderName, number>> }[] =
  [
    { key: 'rows', title: '5 activities in a row, 100 in flight', isRate: true, goals: { sqlite: 30, postgres: 8 } },
    {
      key: 'signals',
      title: 'activity, event, activity; 100 in flight',
      isRate: true,
      goals: { sqlite: 30, postgres: 8 },
    },
    { key: 'alone', title: 'one 5-activity workflow at a time', goals: { sqlite: 6, postgres: 1 } },
    { key: 'wide', title: 'one workflow, 1,000 activities at once', goals: { sqlite: 20 } },
    { key: 'long', title: 'one workflow, 2,000 activities in a row', goals: { sqlite: 6 } },
  ];

const folder = mkdtempSync(join(tmpdir(), 'wfc-bench-'));
const results = new Map<ContenderName, Figures[]>();

async function measure(name: ContenderName, place: string): Promise<void> {
  if (!chosen.has(name)) return;
  console.error(`Measuring ${titles[name]}`);
  const figures = await inProcess<Figures>(
    new URL('support/workloads.ts', import.meta.url),
    name,
    place,
    values.seconds,
  );
  results.set(name, [...(results.get(name) ?? []), figures]);
}

/** Every engine once, on a new store. They take turns, so that a slow spell of the machine does not fall on one. */
async function measureRound(round: number): Promise<void> {
  await measure('sqlite', join(folder, `wfc-${round}.db`));
  if (chosen.has('dbos') || chosen.has('postgres')) {
    const server = await startPostgres();
    try {
      await measure('dbos', await server.createDatabase());
      await measure('postgres', await server.createDatabase());
    } finally {
      await server.stop();
    }
  }
  if (chosen.has('temporal') && skipTemporal) console.error('Temporal is left out: `temporal` is not on PATH');
  else if (chosen.has('temporal')) {
    const server = await startTemporal();
    await measure('temporal', server.address).finally(server.stop);
  }
}

async function commitMillis(): Promise<number> {
  const database = new Database(join(folder, 'bare.db'));
  database.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE steps (value INTEGER)');
  const insert = database.prepare('INSERT INTO steps VALUES (?)');
  const millis = await medianMillis(2, (round) => insert.run(round));
  database.close();
  return millis;
}

try {
  buildWorkloads();
  const commit = await commitMillis();
  for (let round = 0; round < Number(values.rounds); round++) await measureRound(round);

  const dbos = results.get('dbos');
  const rows = workloads.map(({ key, title, isRate, goals }) => [
    title,
    ...Array.from(results, ([name, rounds]) => {
      const taken = rounds.map((figures) => figures[key]);
      const range = `${figure(Math.min(...taken))}–${figure(Math.max(...taken))}`;
      const text = `${figure(median(taken))}${isRate ? '/s' : ' ms'} [${range}]`;
      const goal = goals[name];
      if (!dbos || goal === undefined) return text;
      const share = median(taken) / median(dbos.map((figures) => figures[key]));
      const ratio = isRate ? share : 1 / share;
      return `${text} (${figure(ratio)}× DBOS, goal ${goal}×${ratio < goal ? ', MISSED' : ''})`;
    }),
  ]);
  printTable([['Workload', ...Array.from(results.keys(), (name) => titles[name])], ...rows]);
  console.log(`Each figure is the median of ${values.rounds} rounds, with their range.`);
  console.log(`A bare SQLite commit of one row takes ${figure(commit)} ms: ${figure(1000 / commit)} a second.`);
} finally {
  rmSync(folder, { recursive: true, force: true });
}
