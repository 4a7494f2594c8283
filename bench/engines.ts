/**
 * wfc beside DBOS, Temporal and bare SQLite commits, with fsync on everywhere and every result checked.
 *
 *   npm run bench -- [--engines sqlite,postgres,dbos,temporal] [--workloads rows,alone] [--seconds 6] [--rounds 3]
 *   npm run bench -- --targets --seconds 4
 */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { Command } from 'commander';
import { startPostgres } from '../test/support/postgres.js';
import { figure, inProcess, median, medianMillis, printTable, summary } from './support/measure.js';
import { parseCount, someOf } from './support/options.js';
import { buildWorkloads, installPeers } from './support/project.js';
import { type Cell, ratios } from './support/ratios.js';
import { type EngineName, engines, type Workload, type WorkloadName, workloads } from './support/workloads.js';

const engineNames = Object.keys(engines) as EngineName[];
const workloadNames = Object.keys(workloads) as WorkloadName[];

const chosen = new Command('npm run bench --')
  .option('--engines <names>', 'with commas between', someOf(engineNames), engineNames)
  .option('--workloads <names>', 'with commas between', someOf(workloadNames), workloadNames)
  .option('--targets', 'of those, only what a ratio with a target needs')
  .option('--seconds <count>', 'how long a rate is counted, after half as long a warm-up', parseCount, 6)
  .option('--rounds <count>', 'how often each figure is taken', parseCount, 3)
  .parse()
  .opts<{ engines: EngineName[]; workloads: WorkloadName[]; targets?: true; seconds: number; rounds: number }>();

const targeted = ratios.flatMap(({ of, to, target }) => (target ? [String(of), String(to)] : []));
const wantsTemporal = chosen.engines.includes('temporal') && !chosen.targets;
const temporal = wantsTemporal ? await import('../test/support/temporal.js') : undefined;
if (temporal?.skipTemporal) console.error('Temporal is left out: `temporal` is not on PATH');

function isWanted(cell: Cell): boolean {
  const [workload, engine] = cell;
  if ((workloads[workload] as Workload).isWfcOnly && engine !== 'sqlite' && engine !== 'postgres') return false;
  if (engine === 'temporal') return temporal?.skipTemporal === false;
  return !chosen.targets || targeted.includes(String(cell));
}

const cells = chosen.workloads
  .flatMap((workload) => chosen.engines.map((engine): Cell => [workload, engine]))
  .filter(isWanted);
if (cells.length === 0) throw new Error('None of those workloads runs on those engines');
const results = new Map(cells.map((cell): [string, number[]] => [String(cell), []]));
const failed = new Set<string>();
const folder = mkdtempSync(join(tmpdir(), 'wfc-bench-'));

/** On a new store and a new server, so that no figure pays for the checkpoints and the vacuuming of another. */
async function measure([workload, engine]: Cell, round: number): Promise<number> {
  const on = async (place: string): Promise<number> => {
    const file = new URL('support/workload-process.ts', import.meta.url);
    return (await inProcess<{ value: number }>(file, workload, engine, place, String(chosen.seconds))).value;
  };
  if (engine === 'sqlite') return await on(join(folder, `${workload}-${round}.db`));
  if (engine === 'temporal' && temporal) {
    const server = await temporal.startTemporal();
    return await on(server.address).finally(server.stop);
  }
  const server = await startPostgres();
  return await server.createDatabase().then(on).finally(server.stop);
}

async function commitMillis(): Promise<number> {
  const database = new Database(join(folder, 'bare.db'));
  database.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE steps (value INTEGER)');
  const insert = database.prepare('INSERT INTO steps VALUES (?)');
  const millis = await medianMillis(0.3, (round) => insert.run(round));
  database.close();
  return millis;
}

const unitOf = (workload: WorkloadName): string => ((workloads[workload] as Workload).isRate ? '/s' : ' ms');

function printFigures(): void {
  const columns = chosen.engines.filter((engine) => cells.some((cell) => cell[1] === engine));
  const rows = [...new Set(cells.map(([workload]) => workload))].map((workload) => [
    workloads[workload].title,
    ...columns.map((engine) => {
      const taken = results.get(String([workload, engine]));
      if (failed.has(String([workload, engine]))) return 'FAILED';
      return taken ? summary(taken, (value) => `${figure(value)}${unitOf(workload)}`) : '';
    }),
  ]);
  printTable([['Workload', ...columns.map((engine) => engines[engine].title)], ...rows]);
}

function printRatios(): void {
  const rows = ratios.flatMap(({ title, of, to, isShare, target }) => {
    const [ours, theirs] = [results.get(String(of)), results.get(String(to))];
    if (!ours || !theirs) return [];
    if (failed.has(String(of)) || failed.has(String(to))) return [[title, engines[of[1]].title, 'FAILED', '']];
    const taken = ours.map((value, round) => (value / theirs[round]) ** (unitOf(of[0]) === '/s' ? 1 : -1));
    const format = (ratio: number): string => (isShare ? `${Math.round(100 * ratio)}%` : `${figure(ratio)}×`);
    const verdict = target ? `${format(target)}${median(taken) < target ? ', MISSED' : ''}` : '';
    return [[title, engines[of[1]].title, summary(taken, format), verdict]];
  });
  if (rows.length > 0) printTable([['Ratio', 'Engine', 'Measured', 'Target'], ...rows]);
}

try {
  if (cells.some(([, engine]) => engine === 'dbos')) installPeers();
  buildWorkloads();
  const commit = await commitMillis();
  // The engines take turns, so that a slow spell of the machine does not fall on one.
  for (let round = 1; round <= chosen.rounds; round++) {
    for (const cell of cells) {
      const label = `Round ${round}, ${cell.join(' on ')}`;
      if (failed.has(String(cell))) continue;
      try {
        const value = await measure(cell, round);
        console.error(`${label}: ${figure(value)}${unitOf(cell[0])}`);
        results.get(String(cell))?.push(value);
      } catch (error) {
        // The other figures are still worth having.
        console.error(`${label}: ${error}`);
        failed.add(String(cell));
        process.exitCode = 1;
      }
    }
  }
  printFigures();
  printRatios();
  console.log(
    `Each figure is the median of ${chosen.rounds} rounds, with their range. A ratio is taken within each round.`,
  );
  console.log(`A bare SQLite commit of one row takes ${figure(commit)} ms: ${figure(1000 / commit)} a second.`);
} finally {
  rmSync(folder, { recursive: true, force: true });
}
