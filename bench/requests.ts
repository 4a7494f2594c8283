/**
 * What a request costs beside an event, a published event among many waits, and idle watchers. fsync is on everywhere.
 *
 *   npm run bench:requests -- [--engines sqlite,postgres] [--only ask,publish,watch] [--seconds 2] [--waiting 1000000]
 */
import { Command } from 'commander';
import { figure, printTable, summary } from './support/measure.js';
import { onNewStore } from './support/on-store.js';
import { parseCount, someOf } from './support/options.js';
import { buildWorkloads, root } from './support/project.js';
import { type Cost, requestDefinitions, requestProject } from './support/request-workloads.js';
import type { WatchCost } from './support/watchers.js';

const engineNames = ['sqlite', 'postgres'] as const;
const partNames = ['ask', 'publish', 'watch'] as const;

const { engines, only, seconds, rounds, waiting } = new Command('npm run bench:requests --')
  .option('--engines <names>', 'with commas between', someOf(engineNames), [...engineNames])
  .option('--only <names>', 'with commas between', someOf(partNames), [...partNames])
  .option('--seconds <count>', 'how long a cost is measured, after half as long a warm-up', parseCount, 2)
  .option('--rounds <count>', 'how often each is taken', parseCount, 5)
  .option('--waiting <count>', 'the larger number of waiting instances', parseCount, 1_000_000)
  .parse()
  .opts<{ engines: string[]; only: string[]; seconds: number; rounds: number; waiting: number }>();
const file = new URL('support/request-process.ts', import.meta.url);
const ways = ['alone', 'inFlight'] as const;

/** Each round has a cost for each title. All but the first are shown as a multiple of that. */
function printCosts(heading: string, taken: readonly Cost[][], titles: readonly string[]): void {
  const shown = (costs: Cost[], index: number, way: keyof Cost): number =>
    Number(costs[index]?.[way]) / (index === 0 ? 1 : Number(costs[0]?.[way]));
  const rows = titles.map((title, index) => [
    `${title}, ${index === 0 ? 'in ms' : 'times that'}`,
    ...ways.map((way) =>
      summary(
        taken.map((costs) => shown(costs, index, way)),
        figure,
      ),
    ),
  ]);
  printTable([[heading, 'One at a time', 'For each, with 100 in flight'], ...rows]);
}

async function printRequests(engine: string): Promise<void> {
  printCosts(engine, await onNewStore(file, 'ask', engine, seconds, rounds), [
    'raise',
    'ask',
    'raise with an eventId',
    'ask with a requestId',
  ]);
}

async function printPublishing(engine: string): Promise<void> {
  const titles = [1000, waiting].map((count) => `publish among ${count.toLocaleString('en-US')}`);
  const taken = await onNewStore<Record<'alone' | 'withTurns', Cost[][]>>(
    file,
    'publish',
    engine,
    seconds,
    rounds,
    waiting,
  );
  printCosts(`${engine}, with no worker`, taken.alone, titles);
  printCosts(`${engine}, with the receiver's turn and its next wait`, taken.withTurns, titles);
}

async function printWatchers(engine: string): Promise<void> {
  const cost = await onNewStore<WatchCost>(file, 'watch', engine);
  printTable([
    [`${engine}: 1,000 watchers of idle instances`, ''],
    ['Reads a second, in all', figure(cost.readsPerSecond)],
    ['CPU a second, in ms', figure(cost.cpuMillisPerSecond)],
    ['The same with no watchers', figure(cost.cpuMillisPerSecondUnwatched)],
    ['From a raise to its view, in ms', figure(cost.millisToView)],
  ]);
}

buildWorkloads();
buildWorkloads(requestProject, root, requestDefinitions);
for (const engine of engines) {
  if (only.includes('ask')) await printRequests(engine);
  if (only.includes('publish')) await printPublishing(engine);
  if (only.includes('watch')) await printWatchers(engine);
}
