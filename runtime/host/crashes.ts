/** What becomes of an activity that was running when its worker went down. */
import { activityFailure } from '../activities/outcome.js';
import type { Attempt } from './activity-pool.js';
import { attemptName, type Details } from './details.js';
import type { Instance } from './instance.js';
import type { Platform } from './platform.js';
import type { Tick } from './tick.js';

/** An entry of a worker row's `running`. This shape is stored. */
export type RunningAttempt = readonly [instanceId: string, key: string, attempt: number];

const mostCrashes = 10;
const firstDelayedCrash = 3;
const delayPerCrash = 500;
const longestAlone = 60_000;

export function countCrash(tick: Tick, instance: Instance, [, key, attempt]: RunningAttempt): void {
  const { details } = instance;
  const name = attemptName({ key, attempt });
  const crashes = (details.crashes?.[name] ?? 0) + 1;
  details.crashes = { ...details.crashes, [name]: crashes };
  if (crashes < mostCrashes) return;
  details.crashes = withoutCrashesOf(details.crashes, { key, attempt });
  const failure = activityFailure('WorkerCrashed', `The worker went down ${mostCrashes} times while this activity ran`);
  tick.post(instance, { ...failure, permanent: true, inDoubt: true, key, attempt });
}

export function withoutCrashesOf(
  crashes: Details['crashes'],
  of: { key: string; attempt: number },
): Details['crashes'] {
  const others = Object.entries(crashes ?? {}).filter(([name]) => name !== attemptName(of));
  return others.length > 0 ? Object.fromEntries(others) : undefined;
}

/**
 * A crash is counted against every activity that was running, though only one of them caused it. Random delays draw
 * them apart, and those that are one crash from failing start one at a time.
 */
export class CrashDelays {
  private readonly alarms = new Set<() => void>();
  private alone: { readonly attempt: Attempt; readonly until: number } | undefined;

  constructor(
    private readonly platform: Platform,
    private readonly isOpen: (attempt: Attempt) => boolean,
  ) {}

  applyTo(crashes: number): boolean {
    return crashes >= firstDelayedCrash;
  }

  wait(attempt: Attempt, crashes: number, start: () => void): void {
    const { clock } = this.platform;
    const delay = this.platform.random() * delayPerCrash * (crashes - firstDelayedCrash + 1);
    const callOff = clock.at(clock.now() + Math.ceil(delay), () => {
      this.alarms.delete(callOff);
      if (!this.isOpen(attempt)) return;
      if (crashes < mostCrashes - 1 || this.goAlone(attempt)) start();
      else this.wait(attempt, crashes, start);
    });
    this.alarms.add(callOff);
  }

  close(): void {
    for (const callOff of this.alarms) callOff();
  }

  private goAlone(attempt: Attempt): boolean {
    const now = this.platform.clock.now();
    if (this.alone && this.isOpen(this.alone.attempt) && now < this.alone.until) return false;
    this.alone = { attempt, until: now + longestAlone };
    return true;
  }
}
