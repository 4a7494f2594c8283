import type { WorkerRow } from '../stores/store.js';
import type { Job } from './calls.js';
import { countCrash, type RunningAttempt } from './crashes.js';
import type { Environment } from './environment.js';

/** A process that is there and silent is probably busy, as with a long synchronous activity. */
const leaseOfLiveProcess = 15_000;

export function hasLapsed(environment: Environment, worker: WorkerRow, now: number): boolean {
  for (const local of environment.workers) if (local.id === worker.id) return false;
  const isAlive = environment.platform.isProcessAlive(worker.process);
  if (isAlive === false) return true;
  return now - worker.seenAt > Math.max(environment.lease, isAlive ? leaseOfLiveProcess : 0);
}

/** Frees the instances of a worker that has gone, and counts a crash against each activity that it was running. */
export function takeOverJob(workerId: string): Job {
  return {
    async run(tick) {
      const worker = await tick.transaction.lockWorker(workerId);
      if (!worker || tick.dismiss.includes(workerId)) return;
      if (!hasLapsed(tick.environment, worker, tick.transaction.now)) return;
      const running: RunningAttempt[] = JSON.parse(worker.running);
      await tick.load(running.map(([id]) => id));
      for (const attempt of running) {
        const instance = tick.get(attempt[0]);
        if (instance?.row.owner === workerId) countCrash(tick, instance, attempt);
      }
      tick.dismiss.push(workerId);
    },
  };
}
