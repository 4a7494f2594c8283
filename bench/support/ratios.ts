/** What bench/engines.ts compares. More is better in each. */
import type { StoreName } from './wfc.js';
import { type EngineName, type WorkloadName, workloads } from './workloads.js';

export type Cell = readonly [workload: WorkloadName, engine: EngineName];

interface Ratio {
  readonly title: string;
  readonly of: Cell;
  readonly to: Cell;
  readonly isShare?: true;
  readonly target: number | undefined;
}

type Targets = Partial<Record<StoreName, number>>;

const stores = ['sqlite', 'postgres'] as const;

function toDbos(workload: WorkloadName, targets: Targets = {}): Ratio[] {
  const title = `${workloads[workload].title}, times better than DBOS`;
  return stores.map((store) => ({ title, of: [workload, store], to: [workload, 'dbos'], target: targets[store] }));
}

function toOwn(title: string, of: WorkloadName, to: WorkloadName, targets: Targets, isShare?: true): Ratio[] {
  return stores.map((store) => ({ title, of: [of, store], to: [to, store], isShare, target: targets[store] }));
}

export const ratios: readonly Ratio[] = [
  ...toDbos('rows', { sqlite: 30, postgres: 14 }),
  ...toDbos('alone', { postgres: 2.5 }),
  ...toOwn('`remote()`, share of embedded', 'remote', 'rows', { sqlite: 0.5 }, true),
  ...toOwn('1,000 callers, share of 100', 'callers', 'rows', { sqlite: 0.95 }, true),
  ...toOwn('200 activities of 50 ms of CPU, 2 workers against 1', 'two-workers', 'one-worker', {
    sqlite: 1.7,
    postgres: 1.7,
  }),
  ...toDbos('signals'),
  ...toDbos('wide'),
  ...toDbos('long'),
];
