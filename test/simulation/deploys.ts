import type { QueueLimits, QueueSettings } from '../../runtime/data/declarations.js';
import type { Random } from './random.js';

/** `calls` has only activities. `runs` has workflows, and an activity that may borrow their slots. */
export const queueNames = ['calls', 'runs'] as const;

export const queueOfActivity: Readonly<Record<string, string>> = {
  metered: 'calls',
  exporting: 'calls',
  inner: 'runs',
};

/** The settings that a build has for each queue, or `undefined` if it declares none. */
export type Deploy = Readonly<Record<string, QueueSettings>> | undefined;

export const longestWindow = 1500;

/** Those of one seed, in order. The storm mixes them, and the calm has the last. */
export function drawDeploys(random: Random): Deploy[] {
  const limits = (most: number): QueueLimits => ({
    ...(random.chance(0.65) && { concurrency: random.between(1, most) }),
    ...(random.chance(0.3) && { rate: { count: random.between(1, most), per: random.pick([50, 300, longestWindow]) } }),
  });
  const settings = (): QueueSettings => ({ ...limits(3), ...(random.chance(0.5) && { perKey: limits(2) }) });
  const deploy = (): Deploy => Object.fromEntries(queueNames.map((name) => [name, settings()]));
  const [one, other, none] = [deploy(), deploy(), undefined];
  const lines = { kept: [one], edited: [one, other], added: [none, one], removed: [one, none], none: [none] };
  return lines[random.weighted({ kept: 10, edited: 4, added: 2, removed: 2, none: 2 })];
}

/** From the queue's `key` and `priority` in pool.ts, with the key as it is stored. */
export function placeFor(input: { key: number; n: number }): { key: string; priority: number } {
  return { key: `key "${input.key}"`, priority: input.n % 4 === 0 ? 1 : 0 };
}
