/**
 * What a named queue costs: beside no queue and beside DBOS's queues, and with a long backlog. fsync is on everywhere.
 *
 *   npm run bench:queues -- [--engines sqlite,postgres,dbos] [--only rates,backlogs] [--seconds 4] [--rounds 3]
 */
import { Command } from 'commander';
import { figure, printTable, summary } from './support/measure.js';
import { onNewStore } from './support/on-store.js';
import { parseCount, someOf } from './support/options.js';
import { buildWorkloads, installPeers, root } from './support/project.js';
import { type Backlog, queueDefinitions, queueProject } from './support/queue-workloads.js';

const engineNames = ['sqlite', 'postgres', 'dbos'] as const;
const partNames = ['rates', 'backlogs'] as const;

const { engines, only, seconds, rounds, waiting } = new Command('npm run bench:queues --')
  .option('--engines <names>', 'with commas between', someOf(engineNames), [...engineNames])
  .option('--only <names>', 'with commas between', someOf(partNames), [...partNames])
  .option('--seconds <count>', 'how long a rate is counted, after half as long a warm-up', parseCount, 4)
  .option('--rounds <count>', 'how often each figure is taken', parseCount, 3)
  .option('--waiting <count>', 'the long backlog', parseCount, 100_000)
  .parse()
  .opts<{ engines: string[]; only: string[]; seconds: number; rounds: number; waiting: number }>();
const stores = engines.filter((engine) => engine !== 'dbos');

function measure<Value>(what: string, engine: string, ...numbers: number[]): Promise<Value> {
  return onNewStore(new URL('support/queue-process.ts', import.meta.url), what, engine, ...numbers);
}

async function printRates(): Promise<void> {
  const taken: Record<string, number>[] = [];
  for (let round = 0; round < rounds; round++) {
    const rates: Record<string, number> = {};
    for (const store of stores) {
      for (const what of ['plain', 'slack', 'keyed'])
        rates[`${what} ${store}`] = 5 * (await measure<number>(what, store, seconds));
    }
    // It polls, so it does better with more in flight.
    for (const lanes of engines.includes('dbos') ? [100, 1000] : []) {
      rates.dbos = Math.max(rates.dbos ?? 0, await measure('dbos', 'dbos', seconds, lanes));
    }
    taken.push(rates);
  }
  const row = (title: string, what: string, to: string | undefined, format: (value: number) => string): string[] => [
    title,
    ...stores.map((store) => {
      const base = (rates: Record<string, number>): number => (to ? (rates[to] ?? rates[`${to} ${store}`] ?? 0) : 1);
      return summary(
        taken.map((rates) => (rates[`${what} ${store}`] ?? 0) / base(rates)),
        format,
      );
    }),
  ];
  const share = (ratio: number): string => `${Math.round(100 * ratio)}%`;
  printTable([
    ['Activities, with 100 workflows of 5 in flight', ...stores],
    row('A second, with no queue', 'plain', undefined, figure),
    row('A second, through a queue with a slack limit', 'slack', undefined, figure),
    row('That as a share', 'slack', 'plain', share),
    row('The share with a rate too, and a key for each workflow', 'keyed', 'plain', share),
    ...(engines.includes('dbos') ? [row("Times DBOS's queue", 'slack', 'dbos', figure)] : []),
  ]);
  if (engines.includes('dbos'))
    console.log(
      `DBOS's queue: ${summary(
        taken.map(({ dbos = 0 }) => dbos),
        figure,
      )} a second.\n`,
    );
}

async function printBacklogs(): Promise<void> {
  const count = waiting.toLocaleString('en-US');
  const cases: [string, string, ...number[]][] = [
    ['1,000 tasks of one key', 'draining', 1000, 1],
    [`${count} tasks of one key`, 'draining', waiting, 1],
    ['1,000 keys', 'draining', 1000, 1000],
    [`${count} keys`, 'draining', waiting, waiting],
    [`${count} keys, each at its rate`, 'limited', waiting],
  ];
  const rows: string[][] = [];
  for (const store of stores) {
    const taken = cases.map((): Backlog[] => []);
    for (let round = 0; round < rounds; round++) {
      for (const [index, [, what, ...numbers]] of cases.entries())
        taken[index]?.push(await measure<Backlog>(what, store, ...numbers));
    }
    for (const [index, [title]] of cases.entries()) {
      const cell = (read: (backlog: Backlog) => number | undefined): string => {
        const values = taken[index]?.flatMap((backlog) => read(backlog) ?? []) ?? [];
        return values.length > 0 ? summary(values, figure) : '';
      };
      rows.push([
        `${store}: ${title}`,
        cell(({ millisPerTask }) => millisPerTask),
        cell(({ otherKey }) => otherKey?.[0]),
        cell(({ otherKey }) => otherKey?.[1]),
        cell(({ idleShare }) => idleShare && 100 * idleShare),
      ]);
    }
  }
  printTable([
    ['Waiting', 'ms for each task', "ms until another key's task starts", 'At worst', '% of a core, while paused'],
    ...rows,
  ]);
}

if (engines.includes('dbos') && only.includes('rates')) installPeers();
buildWorkloads();
buildWorkloads(queueProject, root, queueDefinitions);
if (only.includes('rates')) await printRates();
if (only.includes('backlogs')) await printBacklogs();
