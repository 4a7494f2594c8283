/** What a workflow of each workload costs on SQLite, for bench/compare.ts and bench/history.ts. */
import { strictEqual } from 'node:assert';
import { checkedFan, checkedRow, checkedSignal, inProcess } from './measure.js';
import type { WfcContender } from './wfc.js';

interface Workload {
  readonly title: string;
  readonly inFlight: number;
  /** Runs one workflow, and checks its result. */
  run(contender: WfcContender, from: number): Promise<void>;
}

export const workloads = {
  rows: {
    title: '5 activities in a row, 100 in flight',
    inFlight: 100,
    run: (contender, from) => checkedRow(contender, from, 5),
  },
  signals: { title: 'activity, event, activity; 100 in flight', inFlight: 100, run: checkedSignal },
  stateful: {
    title: '50 events that each set `state`, 100 in flight',
    inFlight: 100,
    run: async (contender, from) => strictEqual(await contender.tally(from, 50), from * 50),
  },
  alone: {
    title: 'one 5-activity workflow at a time',
    inFlight: 1,
    run: (contender, from) => checkedRow(contender, from, 5),
  },
  wide: {
    title: 'one workflow, 1,000 activities at once',
    inFlight: 1,
    run: (contender) => checkedFan(contender, 1000),
  },
  long: {
    title: 'one workflow, 2,000 activities in a row',
    inFlight: 1,
    run: (contender, from) => checkedRow(contender, from, 2000),
  },
} satisfies Record<string, Workload>;

export type WorkloadName = keyof typeof workloads;

export const workloadNames = Object.keys(workloads) as WorkloadName[];

export interface Costs {
  readonly perSecond: number;
  /** User and system time of the whole process, for one workflow. */
  readonly cpuMillis: number;
  /** How much one workflow adds to the database's files. */
  readonly diskBytes: number;
}

/** In a new process, on a new database in `project`. */
export function measureCosts(workload: WorkloadName, project: string, seconds: number): Promise<Costs> {
  return inProcess(new URL('costs-process.ts', import.meta.url), workload, project, String(seconds));
}
