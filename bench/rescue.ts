/**
 * `all({ status: 'Failed' }).retry()`, with a worker in the same process. fsync is on everywhere.
 *
 *   npm run bench:rescue -- [--engines sqlite,postgres] [--count 10000] [--rounds 3]
 */
import { Command } from 'commander';
import { figure, printTable, summary } from './support/measure.js';
import { onNewStore } from './support/on-store.js';
import { parseCount, someOf } from './support/options.js';
import { buildWorkloads, root } from './support/project.js';
import { type RescueRates, rescueDefinitions, rescueProject } from './support/rescue-workloads.js';

const engineNames = ['sqlite', 'postgres'] as const;

const { engines, count, rounds } = new Command('npm run bench:rescue --')
  .option('--engines <names>', 'with commas between', someOf(engineNames), [...engineNames])
  .option('--count <count>', 'how many instances have failed', parseCount, 10_000)
  .option('--rounds <count>', 'how often it is taken', parseCount, 3)
  .parse()
  .opts<{ engines: string[]; count: number; rounds: number }>();
const file = new URL('support/rescue-process.ts', import.meta.url);

buildWorkloads(rescueProject, root, rescueDefinitions);
const rows = [[`A retry of ${count.toLocaleString('en-US')}`, 'Accepted a second', 'Completed a second']];
for (const engine of engines) {
  const taken: RescueRates[] = [];
  for (let round = 0; round < rounds; round++) taken.push(await onNewStore(file, 'retry', engine, count));
  const shown = (rate: keyof RescueRates): string =>
    summary(
      taken.map((rates) => rates[rate]),
      figure,
    );
  rows.push([engine, shown('accepted'), shown('completed')]);
}
printTable(rows);
