import { strictEqual } from 'node:assert';
import { fork } from 'node:child_process';
import { once } from 'node:events';

/** An engine under test. Each call starts one workflow, waits for its end, and gives its output. */
export interface Contender {
  row(from: number, steps: number): Promise<number>;
  signal(from: number, added: number): Promise<number>;
  fan(count: number): Promise<number>;
  close(): Promise<void>;
}

export async function checkedRow(contender: Contender, from: number, steps: number): Promise<void> {
  strictEqual(await contender.row(from, steps), from + steps);
}

export async function checkedSignal(contender: Contender, from: number): Promise<void> {
  strictEqual(await contender.signal(from, 10), from + 12);
}

export async function checkedFan(contender: Contender, count: number): Promise<void> {
  strictEqual(await contender.fan(count), (count * (count + 1)) / 2);
}

export async function millisOf(work: () => unknown): Promise<number> {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const [low = Number.NaN, high = Number.NaN] = [sorted[(sorted.length - 1) >> 1], sorted[sorted.length >> 1]];
  return (low + high) / 2;
}

/** The median time of `work`, done for `seconds` but at least three times, after at least once to warm up. */
export async function medianMillis(
  seconds: number,
  work: (round: number) => unknown,
  warmUpSeconds = 0,
): Promise<number> {
  const warm = performance.now() + warmUpSeconds * 1000;
  do await work(0);
  while (performance.now() < warm);
  const times: number[] = [];
  const end = performance.now() + seconds * 1000;
  while (times.length < 3 || performance.now() < end) times.push(await millisOf(() => work(times.length)));
  return median(times);
}

/** How often `work` ends in a second, with `lanes` in flight, after a warm-up of half as long. */
export async function perSecond(seconds: number, work: (round: number) => Promise<void>, lanes = 100): Promise<number> {
  async function measure(length: number): Promise<number> {
    const end = performance.now() + length * 1000;
    let rounds = 0;
    const millis = await inLanes(lanes, async () => {
      while (performance.now() < end) await work(rounds++);
    });
    return (rounds / millis) * 1000;
  }
  await measure(seconds / 2);
  return measure(seconds);
}

export function inLanes(lanes: number, lane: () => Promise<void>): Promise<number> {
  return millisOf(() => Promise.all(Array.from({ length: lanes }, lane)));
}

/** Runs a file in a process of its own, so that nothing is warm or left over, and gives what it sends. */
export async function inProcess<Result>(file: URL, ...args: string[]): Promise<Result> {
  const child = fork(file, args, { stdio: ['ignore', 2, 2, 'ipc'] });
  let result: Result | undefined;
  child.on('message', (message) => {
    result = message as Result;
  });
  const [code] = await once(child, 'close');
  if (code !== 0 || result === undefined) throw new Error(`${args[0]} failed`);
  return result;
}

export function sendAndExit(result: object): void {
  process.send?.(result, () => process.exit(0));
}

export function printTable(rows: readonly (readonly string[])[]): void {
  const [head = [], ...body] = rows;
  for (const row of [head, head.map(() => '---'), ...body]) console.log(`| ${row.join(' | ')} |`);
  console.log();
}

/** The median, with the range. */
export function summary(values: readonly number[], format: (value: number) => string): string {
  return `${format(median(values))} [${format(Math.min(...values))}–${format(Math.max(...values))}]`;
}

/** To three significant digits. */
export function figure(value: number): string {
  return value.toLocaleString('en-US', { maximumSignificantDigits: 3 });
}
