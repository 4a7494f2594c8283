/**
 * A crash is counted against every task that the worker held, though at most one caused it. With each further crash
 * fewer of them run together, until each runs alone. Only a crash that a task has to itself can fail it.
 */
import type { TaskQueue } from '../../stores/store.js';
import type { Task } from './task.js';

export const mostCrashes = 10;
const firstLimited = 3;
const firstAlone = 8;

/** How long a task that runs on keeps others waiting. For one that is alone, it doubles with each crash. */
const longestWait = 60_000;
/** How long a worker takes nothing new, in the hope of having no task left. */
const longestDrain = 10_000;

/** Which tasks a worker may start now. */
export interface Admission<Queue> {
  /** Those of the queues that are not `isLimited`. */
  readonly others: boolean;
  /** One that is, and how many of it. */
  readonly queue?: Queue;
  readonly limit?: number;
}

export function isLimited({ crashes }: { readonly crashes: number }): boolean {
  return crashes >= firstLimited;
}

export function runsAlone({ crashes }: { readonly crashes: number }): boolean {
  return crashes >= firstAlone;
}

export class CrashedTasks {
  private drainingSince: number | undefined;

  /** `running` and `waiting` need hold no more than those that are limited. */
  admit<Queue extends TaskQueue>(
    running: readonly Task[],
    waiting: readonly Queue[],
    isUnused: boolean,
    now: number,
  ): Admission<Queue> {
    const recent = running.filter(
      (task) => isLimited(task) && now - task.startedAt < longestWait * 2 ** Math.max(task.crashes - firstAlone, 0),
    );
    if (recent.some(runsAlone)) return { others: false };

    const queues = waiting.filter(isLimited).sort((one, other) => one.crashes - other.crashes);
    const [first, last] = [queues[0], queues.at(-1)];
    if (!first || !last) this.drainingSince = undefined;
    else if (runsAlone(last)) {
      this.drainingSince = isUnused ? undefined : (this.drainingSince ?? now);
      const mayStart = this.drainingSince === undefined || now - this.drainingSince >= longestDrain;
      return mayStart ? { others: !isUnused, queue: last, limit: 1 } : { others: false };
    } else if (recent.every((task) => task.crashes === first.crashes && task.pool === first.activity)) {
      return { others: true, queue: first, limit: 2 ** (firstAlone - first.crashes) - recent.length };
    }
    return { others: true };
  }
}
