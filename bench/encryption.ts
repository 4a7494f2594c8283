/**
 * What `keys` cost in throughput. Runs with and without them take turns, each on a new store.
 *
 *   npm run bench:encryption -- [--engines sqlite,postgres] [--workloads rows,signals] [--seconds 4] [--rounds 5]
 */
import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command } from 'commander';
import { startPostgres } from '../test/support/postgres.js';
import { figure, inProcess, median, printTable, summary } from './support/measure.js';
import { parseCount, someOf } from './support/options.js';
import { buildWorkloads } from './support/project.js';
import type { StoreName } from './support/wfc.js';
import { engines, type WorkloadName, workloads } from './support/workloads.js';

const stores: StoreName[] = ['sqlite', 'postgres'];
const rates: WorkloadName[] = ['rows', 'signals'];
const mostCost = 0.15;

const chosen = new Command('npm run bench:encryption --')
  .option('--engines <names>', 'with commas between', someOf(stores), stores)
  .option('--workloads <names>', 'with commas between', someOf(rates), rates)
  .option('--seconds <count>', 'how long a rate is counted, after half as long a warm-up', parseCount, 4)
  .option('--rounds <count>', 'how often each figure is taken', parseCount, 5)
  .parse()
  .opts<{ engines: StoreName[]; workloads: WorkloadName[]; seconds: number; rounds: number }>();

async function measure(workload: WorkloadName, engine: StoreName, hasKeys: boolean): Promise<number> {
  process.env.WFC_KEYS = hasKeys ? randomBytes(32).toString('base64') : '';
  const on = async (place: string): Promise<number> => {
    const file = new URL('support/workload-process.ts', import.meta.url);
    return (await inProcess<{ value: number }>(file, workload, engine, place, String(chosen.seconds))).value;
  };
  if (engine === 'postgres') {
    const server = await startPostgres();
    return await server.createDatabase().then(on).finally(server.stop);
  }
  const folder = mkdtempSync(join(tmpdir(), 'wfc-bench-'));
  return await on(join(folder, 'wfc.db')).finally(() => rmSync(folder, { recursive: true, force: true }));
}

buildWorkloads();
const rows: string[][] = [];
for (const engine of chosen.engines) {
  for (const workload of chosen.workloads) {
    const [plain, encrypted]: [number[], number[]] = [[], []];
    for (let round = 1; round <= chosen.rounds; round++) {
      for (const hasKeys of round % 2 === 0 ? [true, false] : [false, true]) {
        (hasKeys ? encrypted : plain).push(await measure(workload, engine, hasKeys));
      }
    }
    const costs = encrypted.map((rate, round) => 1 - rate / plain[round]);
    const [rate, share] = [(value: number) => `${figure(value)}/s`, (value: number) => `${Math.round(100 * value)}%`];
    rows.push([
      workloads[workload].title,
      engines[engine].title,
      summary(plain, rate),
      summary(encrypted, rate),
      summary(costs, share),
      `${share(mostCost)}${median(costs) > mostCost ? ', MISSED' : ''}`,
    ]);
  }
}
printTable([['Workload', 'Engine', 'Without keys', 'With keys', 'Cost', 'At most'], ...rows]);
console.log(
  `Each figure is the median of ${chosen.rounds} rounds, with their range. A cost is taken within each round.`,
);
