// One contender's share of bench/engines.ts, in a process of its own.
import {
  type Contender,
  checkedFan,
  checkedRow,
  checkedSignal,
  medianMillis,
  perSecond,
  sendAndExit,
} from './measure.js';
import { wfcOn } from './wfc.js';

const contenders = {
  sqlite: async (path: string) => wfcOn((await import('wfc/sqlite')).sqlite(path)),
  postgres: async (url: string) => wfcOn((await import('wfc/postgres')).postgres(url)),
  dbos: async (url: string) => (await import('../peers/dbos.js')).dbosOn(url),
  temporal: async (address: string) => (await import('../peers/temporal.js')).temporalOn(address),
} satisfies Record<string, (place: string) => Promise<Contender>>;

export type ContenderName = keyof typeof contenders;

const [name, place = '', length] = process.argv.slice(2);
const seconds = Number(length);
const contender = await contenders[name as ContenderName](place);

const figures = {
  rows: await perSecond(seconds, (round) => checkedRow(contender, round, 5)),
  signals: await perSecond(seconds, (round) => checkedSignal(contender, round)),
  alone: await medianMillis(seconds / 2, (round) => checkedRow(contender, round, 5)),
  wide: await medianMillis(seconds / 2, () => checkedFan(contender, 1000)),
  long: await medianMillis(seconds / 2, (round) => checkedRow(contender, round, 2000)),
};

export type Figures = typeof figures;

await contender.close();
sendAndExit(figures);
