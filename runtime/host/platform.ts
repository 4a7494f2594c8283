import { randomUUID } from 'node:crypto';
import { setImmediate } from 'node:timers';
import { type Clock, systemClock } from '../activities/clock.js';
import { isProcessAlive, thisProcess } from './process-identity.js';

/** Everything that is not the same from one execution of the host to the next, so that a simulation can supply it. */
export interface Platform {
  /** Paces leases, polls and retries. It is never the virtual clock of a test, which would then always have more due. */
  readonly clock: Clock;
  /** From 0 up to, but not including, 1. */
  random(): number;
  uuid(): string;
  /** Calls back once the promises that can settle now have done so. */
  defer(callback: () => void): void;
  /** Names this process to other workers. */
  processName(): string;
  /** `undefined` where there is no telling, as for a process on another machine. */
  isProcessAlive(name: string): boolean | undefined;
}

export const systemPlatform: Platform = {
  clock: systemClock,
  random: Math.random,
  uuid: randomUUID,
  defer: (callback) => setImmediate(callback),
  processName: thisProcess,
  isProcessAlive,
};
