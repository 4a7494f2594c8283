/** The host treats long histories and full batches in ways of their own. A small run gets there only by lower thresholds. */
import type { Random } from './random.js';

/** By the name of a constant: its file, and the values that a seed may give it. */
const constants: Record<string, readonly [file: string, ...values: number[]]> = {
  longHistory: ['runtime/host/instance/history-chunks.ts', 3, 8, 20],
  mostEvents: ['runtime/host/instance/history-chunks.ts', 2, 5],
  bytesPerRead: ['runtime/host/worker/stored-history.ts', 1, 2000],
  sliceLength: ['runtime/core/turn-budget.ts', 2, 6],
  shortInbox: ['runtime/host/batch/batch.ts', 0, 2],
  messagesPerRead: ['runtime/host/batch/batch.ts', 1, 3],
  mostTurnsForMessages: ['runtime/host/worker/turns.ts', 0, 2],
  mostEarlyEvents: ['runtime/host/instance/inbox.ts', 0, 0, 1],
  eventsAhead: ['runtime/host/instance/backlog.ts', 1],
  pagesPerRead: ['runtime/host/batch/batch.ts', 1],
  pageSize: ['runtime/host/instance/backlog.ts', 1, 2],
  turnsPerBatch: ['runtime/host/worker/turns.ts', 1, 3],
  eventsPerBatch: ['runtime/host/worker/batch-turns.ts', 2, 10],
  wideShareBesideOthers: ['runtime/host/worker/batch-turns.ts', 1],
  replayedPerBatch: ['runtime/host/worker/batch-turns.ts', 5],
  resultsPerBatch: ['runtime/host/worker/batch-tasks.ts', 1],
  mostReadAtOnce: ['runtime/host/blobs/batch-blobs.ts', 100, 500],
  lengthPerBatch: ['runtime/host/worker/turns.ts', 100],
  mostValues: ['runtime/host/blobs/cache.ts', 2],
  large: ['runtime/host/blobs/encoder.ts', 50, 70],
  mostTidied: ['runtime/host/queues/step.ts', 1, 2],
  mostTimes: ['runtime/host/queues/usage.ts', 2],
  mostInstances: ['runtime/host/worker/queues/claims.ts', 1],
  firstPage: ['runtime/host/records/batch-records.ts', 1],
  mostRuns: ['runtime/host/worker/cache.ts', 0, 1],
};

export type Thresholds = Readonly<Record<string, number | undefined>>;

let current: Thresholds = {};
const setters: (() => void)[] = [];

export function drawThresholds(random: Random): Thresholds {
  if (random.chance(0.6)) return {};
  const drawn = { mostDecisions: random.pick([undefined, 1, 2, 4]) };
  for (const [name, [, ...values]] of Object.entries(constants))
    if (random.chance(0.5)) drawn[name] = random.pick(values);
  return drawn;
}

export function setThresholds(thresholds: Thresholds): void {
  current = thresholds;
  for (const set of setters) set();
}

/** The runtime's source calls this, once `withThresholds` has edited it. */
export function threshold(name: string, usual: number, set: (value: number) => void): void {
  setters.push(() => set(current[name] ?? usual));
  set(current[name] ?? usual);
}

export function withThresholds(edit: (file: string, from: RegExp, to: string) => void, ownPath: string): void {
  for (const [name, [file]] of Object.entries(constants)) {
    const imported = `import { threshold as ${name}Is } from ${JSON.stringify(ownPath)};`;
    const declared = `let ${name}; ${imported} ${name}Is('${name}', $1, (value) => { ${name} = value; });`;
    edit(file, new RegExp(`const ${name} = ([^;]+);`, 'g'), declared);
  }
}
