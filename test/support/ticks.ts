import type { Crontab } from '../../runtime/data/crontab.js';

/** Those after `from`, up to `to`. */
export function ticksOf(crontab: Crontab, from: number, to: number): number[] {
  const ticks: number[] = [];
  for (let tick = crontab.nextAfter(from); tick !== undefined && tick <= to; tick = crontab.nextAfter(tick))
    ticks.push(tick);
  return ticks;
}
