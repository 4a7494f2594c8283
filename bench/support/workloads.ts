/** The engines and the workloads of bench/engines.ts. */
import { join } from 'node:path';
import { type Contender, checkedFan, checkedRow, checkedSignal, medianMillis, perSecond } from './measure.js';
import { definitions, ownProject, root } from './project.js';
import { token, withServer } from './server.js';
import { spreadMillis } from './spread.js';
import { clientOn, openEngine, type StoreName, wfcOn } from './wfc.js';

export const engines = {
  sqlite: { title: 'wfc on SQLite', open: async (path: string) => wfcOn(await openEngine('sqlite', path)) },
  postgres: { title: 'wfc on PostgreSQL', open: async (url: string) => wfcOn(await openEngine('postgres', url)) },
  dbos: { title: 'DBOS', open: async (url: string) => (await import('../peers/dbos.js')).dbosOn(url) },
  temporal: {
    title: 'Temporal',
    open: async (address: string) => (await import('../peers/temporal.js')).temporalOn(address),
  },
} satisfies Record<string, { title: string; open(place: string): Promise<Contender> }>;

export type EngineName = keyof typeof engines;

export interface Workload {
  readonly title: string;
  /** Otherwise its figure is in milliseconds. */
  readonly isRate?: true;
  readonly isWfcOnly?: true;
  /** `place` is a new store. */
  measure(engine: EngineName, place: string, seconds: number): Promise<number>;
}

type Measure = (contender: Contender, seconds: number) => Promise<number>;

function embedded(measure: Measure): Workload['measure'] {
  return async (engine, place, seconds) => {
    const contender = await engines[engine].open(place);
    return await measure(contender, seconds).finally(() => contender.close());
  };
}

function rowsBy(callers: number): Measure {
  return (contender, seconds) => perSecond(seconds, (round) => checkedRow(contender, round, 5), callers);
}

function spreadOver(workers: number): Workload {
  return {
    title: `one workflow, 200 activities of 50 ms of CPU, ${workers === 1 ? '1 worker' : `${workers} workers`}`,
    isWfcOnly: true,
    measure: (engine, place) => spreadMillis(engine as StoreName, place, workers),
  };
}

export const workloads = {
  rows: { title: '5 activities in a row, 100 in flight', isRate: true, measure: embedded(rowsBy(100)) },
  callers: {
    title: '5 activities in a row, 1,000 in flight',
    isRate: true,
    isWfcOnly: true,
    measure: embedded(rowsBy(1000)),
  },
  remote: {
    title: '5 activities in a row, 100 in flight through `remote()`',
    isRate: true,
    isWfcOnly: true,
    measure(_, place, seconds) {
      const activities = join(root, 'bench/support/activities.ts');
      const flags = ['--definitions', definitions, '--out', 'generated', '--activities', activities, '--db', place];
      return withServer(ownProject, flags, async (url) => {
        const contender = await clientOn((await import('wfc/remote')).remote(url, { token }));
        return await rowsBy(100)(contender, seconds).finally(() => contender.close());
      });
    },
  },
  signals: {
    title: 'activity, event, activity; 100 in flight',
    isRate: true,
    measure: embedded((contender, seconds) => perSecond(seconds, (round) => checkedSignal(contender, round))),
  },
  alone: {
    title: 'one 5-activity workflow at a time',
    measure: embedded((contender, seconds) => warmMillis(seconds, (round) => checkedRow(contender, round, 5))),
  },
  wide: {
    title: 'one workflow, 1,000 activities at once',
    measure: embedded((contender, seconds) => warmMillis(seconds, () => checkedFan(contender, 1000))),
  },
  long: {
    title: 'one workflow, 2,000 activities in a row',
    measure: embedded((contender, seconds) => warmMillis(seconds, (round) => checkedRow(contender, round, 2000))),
  },
  'one-worker': spreadOver(1),
  'two-workers': spreadOver(2),
} satisfies Record<string, Workload>;

export type WorkloadName = keyof typeof workloads;

/** The process is new, so half of the time goes to warming it up. */
function warmMillis(seconds: number, work: (round: number) => unknown): Promise<number> {
  return medianMillis(seconds / 2, work, seconds / 2);
}
