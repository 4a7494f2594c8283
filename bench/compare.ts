/**
 * This checkout beside another built one, on SQLite: throughput, CPU time and bytes on disk.
 *
 *   npm run bench:compare -- PATH [--only rows,signals,stateful,alone,wide,long] [--seconds 4] [--rounds 5]
 */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command } from 'commander';
import { type Costs, measureCosts, type WorkloadName, workloadNames, workloads } from './support/costs.js';
import { figure, printTable, summary } from './support/measure.js';
import { parseCheckout, parseCount, someOf } from './support/options.js';
import { createProject, root } from './support/project.js';

const sides = ['other', 'own'] as const;

type Side = (typeof sides)[number];

type Round = Record<Side, Costs>;

const measures: { key: keyof Costs; title: string; format: (value: number) => string }[] = [
  { key: 'perSecond', title: 'Workflows a second', format: figure },
  { key: 'cpuMillis', title: 'CPU time for a workflow, in ms', format: figure },
  {
    key: 'diskBytes',
    title: 'Bytes on disk for a workflow',
    format: (bytes) => Math.round(bytes).toLocaleString('en-US'),
  },
];

const command = new Command('npm run bench:compare --')
  .argument('<path>', 'another built checkout of wfc', parseCheckout)
  .option('--only <names>', 'the workloads, with commas between', someOf(workloadNames), workloadNames)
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
