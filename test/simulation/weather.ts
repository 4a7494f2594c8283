import type { Limits } from '../../runtime/data/limits.js';
import type { Build } from './builds.js';
import { drawDeploys } from './deploys.js';
import type { Random } from './random.js';
import { drawThresholds } from './thresholds.js';
import { textOf } from './values.js';

/** How often each fault strikes under one seed. Most seeds leave several out, so that the others get further. */
export type Weather = ReturnType<typeof drawWeather>;

export function drawWeather(random: Random) {
  const sometimes = (most: number): number => (random.chance(0.5) ? random.next() * most : 0);
  // A small run costs a quarter of a large one, and its trace is far easier to read.
  const isLarge = random.chance(0.2);
  const thresholds = drawThresholds(random);
  return {
    /** The rank, in its family, of the highest workflow that callers start. */
    highest: isLarge ? 0 : random.pick([1, 2, 2]),
    // For each commit.
    crashAtCommit: sometimes(0.08),
    pauseAtCommit: sometimes(0.04),
    failedCommit: sometimes(0.15),
    lostAnswer: sometimes(0.15),
    // For each read, or notice of a change.
    slowStore: sometimes(0.3),
    failedRead: sometimes(0.02),
    lostNotice: sometimes(1),
    // For each call of an activity.
    failedActivity: sometimes(0.4),
    slowActivity: sometimes(0.5),
    hasPoison: random.chance(isLarge ? 0.08 : 0.02),
    /** What the turns of one instance do to a worker. */
    badTurn: random.chance(0.03) ? random.pick(['kills', 'hangs'] as const) : undefined,
    /** For each turn that has a short time limit. */
    slowTurn: random.chance(0.1) ? 0.2 : 0,
    /** How many calls are made just as another process is about to commit. */
    races: random.pick(isLarge ? [0, 4, 10] : [0, 1, 3]),
    thresholds,
    /** A large value for callers and activities to give. The longer one is stored in pieces. */
    longText: random.chance(0.01) ? textOf(12_000) : thresholds.large ? textOf(80) : undefined,
    workers: isLarge ? random.between(1, 3) : 2,
    /** The builds that a worker may start with. */
    builds: random.pick<Build[]>([
      ['first'],
      ['first'],
      ['first'],
      ['first', 'second'],
      ['first', 'first', 'edited'],
      ['first', 'first', 'narrowed', 'second'],
    ]),
    deploys: drawDeploys(random),
    /** How many more instances of the lowest workflow are started, so that queues have something to choose between. */
    crowd: random.between(1, isLarge ? 4 : 2),
    limits: (random.chance(0.05) ? { steps: random.between(10, 40), unreadEvents: 3 } : {}) as Partial<Limits>,
    storm: random.pick(isLarge ? [1000, 2500, 7000] : [200, 700]),
    mishaps: random.between(0, isLarge ? 5 : 2),
    /** How many more calls ask or publish, where the workflows take those. */
    talk: isLarge ? random.between(2, 12) : random.between(1, 6),
    clientCalls: isLarge ? random.between(3, 16) : random.between(1, 3),
  };
}
