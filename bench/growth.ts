/**
 * How wfc's costs on SQLite grow with waiting instances, long runs, wide fan-outs, timers and large values.
 *
 *   npm run bench:growth -- [--waiting 1000000] [--size 100000]
 *
 * `--waiting 0` leaves out the waiting instances, which take minutes.
 */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import type { Tasks } from './support/growth-tasks.js';
import { figure, inProcess, median, printTable } from './support/measure.js';
import { buildWorkloads } from './support/project.js';

const { values } = parseArgs({
  options: { waiting: { type: 'string', default: '1000000' }, size: { type: 'string', default: '100000' } },
});
const [waiting, size] = [Number(values.waiting), Number(values.size)];
if (!(size >= 2000 && size % 10 === 0)) throw new Error('--size must be a multiple of 10, from 2,000');
const folder = mkdtempSync(join(tmpdir(), 'wfc-bench-'));

function run<Name extends keyof Tasks>(
  task: Name,
  store: string,
  count = size,
): Promise<Awaited<ReturnType<Tasks[Name]>>> {
  console.error(`Running ${task}`);
  return inProcess(
    new URL('support/growth-tasks.ts', import.meta.url),
    task,
    join(folder, `${store}.db`),
    String(count),
  );
}

function compared(title: string, small: number, large: number, unit: string, goal: string): string[] {
  return [title, `${figure(small)}${unit}`, `${figure(large)}${unit}`, `${figure(large / small)}×`, goal];
}

try {
  buildWorkloads();
  const { bytes, reserved } = await run('largeValue', 'large');
  console.log(
    `1 MB passed through 10 calls and returned takes ${figure(bytes / 1e6)} MB on disk, ` +
      `beside a reserve of ${figure(reserved / 1e6)} MB.\n`,
  );
  if (waiting > 0) {
    await run('addWaiting', 'full', waiting);
    const [empty, full] = [await run('idle', 'empty'), await run('idle', 'full')];
    const rounds: Record<'empty' | 'full', Awaited<ReturnType<Tasks['busy']>>>[] = [];
    for (let round = 0; round < 5; round++)
      rounds.push({ empty: await run('busy', `empty-${round}`), full: await run('busy', 'full') });
    const busy = (store: 'empty' | 'full', key: 'throughput' | 'peak'): number =>
      median(rounds.map((round) => round[store][key]));
    printTable([
      ['A worker', 'Empty store', `${figure(waiting)} waiting`, 'Ratio', 'Goal'],
      compared('starts and stops in', empty.startMillis, full.startMillis, ' ms', 'the same'),
      compared('idles in', empty.idleMebibytes, full.idleMebibytes, ' MiB', 'under 200 MiB'),
      compared('idles at', empty.cpuPercent, full.cpuPercent, '% of a core', 'under 1%'),
      compared('runs 5-activity workflows at', busy('empty', 'throughput'), busy('full', 'throughput'), '/s', '0.8×'),
      compared('and then peaks at', busy('empty', 'peak'), busy('full', 'peak'), ' MiB', ''),
    ]);
  }

  const { early, late, replays } = await run('longRun', 'long');
  const { appends, waits } = await run('manyEvents', 'events');
  const fan = await run('fanOut', 'wide');
  await run('addAlarms', 'timers');
  const timers = await run('fireAlarms', 'timers');
  const [tenth, whole] = [figure(size / 10), figure(size)];
  printTable([
    ['One run', 'Small', 'Large', 'Ratio', 'Goal'],
    compared(`step 1,000 and step ${whole}`, early, late, ' ms', '1.5×'),
    compared(`replay of ${tenth} and ${whole} steps`, replays[0], replays[1], ' ms', 'about 10×'),
    compared(`replay of ${tenth} and ${whole} appends to state`, appends[0], appends[1], ' ms', 'about 10×'),
    compared(`replay of ${tenth} and ${whole} waits with where`, waits[0], waits[1], ' ms', 'about 10×'),
    compared(`fan-out of ${tenth} and ${whole}`, fan.small, fan.large, ' ms', '15×'),
  ]);
  console.log(
    `Beside a fan-out of ${whole}, ${fan.beside} workflows of 5 activities ran one after another: ` +
      `${figure(fan.besideMedian)} ms each at the median, and ${figure(fan.besideWorst)} ms at worst.`,
  );
  console.log(
    `${whole} timers due at once fired in ${figure(timers.millis / 1000)} s, within ${figure(timers.peak)} MiB.`,
  );
} finally {
  rmSync(folder, { recursive: true, force: true });
}
