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
  .option('--rounds <count>', 'how often that of a request is taken', parseCount, 5)
  .option('--waiting <count>', 'the larger number of waiting instances', parseCount, 1_000_000)
  .parse()
  .opts<{ engines: string[]; only: string[]; seconds: number; rounds: number; waiting: number }>();
const file = new URL('support/request-process.ts', import.meta.url);
const ways = ['alone', 'inFlight'] as const;
const wayTitles = ['One at a time', 'For each, with 100 in flight'];

async function printRequests(engine: string): Promise<void> {
  const taken = await onNewStore<[Cost, Cost, Cost][]>(file, 'ask', engine, seconds, rounds);
  const row = (title: string, value: (costs: [Cost, Cost, Cost], way: keyof Cost) => number): string[] => [
    title,
    ...ways.map((way) =>
      summary(
        taken.map((costs) => value(costs, way)),
        figure,
      ),
    ),
  ];
  printTable([
    [engine, ...wayTitles],
    row('raise, in ms', ([raise], way) => raise[way]),
    row('ask, times that', ([raise, ask], way) => ask[way] / raise[way]),
    row('ask with a requestId, times that', ([raise, , ask], way) => ask[way] / raise[way]),
  ]);
}

async function printPublishing(engine: string): Promise<void> {
  const counts = [1000, waiting];
  const costs = await onNewStore<Cost[]>(file, 'publish', engine, seconds, ...counts);
  printTable([
    [`${engine}: publish, in ms`, ...wayTitles],
    ...costs.map((cost, index) => [
      `${counts[index]?.toLocaleString('en-US')} waiting`,
      ...ways.map((way) => figure(cost[way])),
    ]),
  ]);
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
