/**
 * This checkout beside another built one, on SQLite: throughput, CPU time and bytes of history.
 *
 *   npm run bench:compare -- PATH [--only rows,signals,stateful,alone,wide,long] [--seconds 4] [--rounds 5]
 */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { Command, InvalidArgumentError } from 'commander';
import { type Costs, measureCosts, type WorkloadName, workloadNames, workloads } from './support/costs.js';
import { figure, median, printTable } from './support/measure.js';
import { createProject, isBuilt, root } from './support/project.js';

const sides = ['other', 'own'] as const;

type Side = (typeof sides)[number];

type Round = Record<Side, Costs>;

const measures: { key: keyof Costs; title: string; format: (value: number) => string }[] = [
  { key: 'perSecond', title: 'Workflows a second', format: figure },
  { key: 'cpuMillis', title: 'CPU time for a workflow, in ms', format: figure },
  {
    key: 'historyBytes',
    title: 'Bytes of history for a workflow',
    format: (bytes) => Math.round(bytes).toLocaleString('en-US'),
  },
];

function parseCheckout(text: string): string {
  // npm runs a script in the package's folder, wherever the path was typed.
  const path = resolve(process.env.INIT_CWD ?? '.', text);
  if (!isBuilt(path)) throw new InvalidArgumentError('It is not a built checkout of wfc. Run `npm ci` there.');
  return path;
}

function parseWorkloads(text: string): WorkloadName[] {
  return text.split(',').map((given) => {
    const name = workloadNames.find((known) => known === given);
    if (!name) throw new InvalidArgumentError(`The workloads are ${workloadNames.join(', ')}.`);
    return name;
  });
}

function parseCount(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('It must be a whole number from 1.');
  return Number(text);
}

const command = new Command('npm run bench:compare --')
  .argument('<path>', 'another built checkout of wfc', parseCheckout)
  .option('--only <names>', 'the workloads, with commas between', parseWorkloads, workloadNames)
  .option('--seconds <count>', 'how long each measurement lasts', parseCount, 4)
  .option('--rounds <count>', 'how often each is taken', parseCount, 5)
  .parse();
const { only, seconds, rounds } = command.opts<{ only: WorkloadName[]; seconds: number; rounds: number }>();
const checkouts: Record<Side, string> = { other: command.processedArgs[0], own: root };
const folder = mkdtempSync(join(tmpdir(), 'wfc-bench-'));

/** The two go first in turn, so that a drift of the machine favours neither. */
async function measureRound(name: WorkloadName, round: number): Promise<Round> {
  const measure = (side: Side): Promise<Costs> => measureCosts(name, join(folder, side), seconds);
  return round % 2 === 0
    ? { other: await measure('other'), own: await measure('own') }
    : { own: await measure('own'), other: await measure('other') };
}

function summary(values: readonly number[], format: (value: number) => string): string {
  return `${format(median(values))} [${format(Math.min(...values))}–${format(Math.max(...values))}]`;
}

try {
  for (const side of sides) createProject(join(folder, side), checkouts[side]);
  const results = new Map(only.map((name): [WorkloadName, Round[]] => [name, []]));
  for (let round = 0; round < rounds; round++) {
    console.error(`Round ${round + 1} of ${rounds}`);
    for (const [name, taken] of results) taken.push(await measureRound(name, round));
  }

  for (const { key, title, format } of measures) {
    const rows = Array.from(results, ([name, taken]) => {
      const valuesOf = (side: Side): number[] => taken.map((round) => round[side][key]);
      const ratios = taken.map(({ own, other }) => own[key] / other[key]);
      const figures = sides.map((side) => summary(valuesOf(side), format));
      return [workloads[name].title, ...figures, summary(ratios, (ratio) => ratio.toFixed(3))];
    });
    printTable([[title, 'The other checkout', 'This one', 'This ÷ the other'], ...rows]);
  }
  console.log(`Each figure is the median of ${rounds} rounds, with their range. A ratio is taken within each round.`);
} finally {
  rmSync(folder, { recursive: true, force: true });
}
