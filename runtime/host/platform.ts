import { randomUUID } from 'node:crypto';
import { setImmediate } from 'node:timers';
import { getHeapStatistics } from 'node:v8';
import { type Context, createContext, Script } from 'node:vm';
import { type Clock, systemClock } from '../activities/clock.js';
import { recoverFromInterruption } from '../data/interruption.js';

/** Everything that is not the same from one execution of the host to the next, so that a simulation can supply it. */
export interface Platform {
  /** Paces polls and retries. It is never the virtual clock of a test, which would then always have more due. */
  readonly clock: Clock;
  /** In bytes. */
  readonly heapLimit: number;
  uuid(): string;
  /** Calls back once the promises that can settle now have done so. */
  defer(callback: () => void): void;
  /** Does `work`, unless that takes longer than `millis`: then it is cut off where it stands, and this gives false. */
  runWithin(millis: number, work: () => void): boolean;
}

export const systemPlatform: Platform = {
  clock: systemClock,
  heapLimit: getHeapStatistics().heap_size_limit,
  uuid: randomUUID,
  defer: (callback) => setImmediate(callback),
  runWithin,
};

let caller: { readonly script: Script; readonly context: Context } | undefined;

/** Only a script can be given a timeout, and that also ends the functions that it calls. */
function runWithin(millis: number, work: () => void): boolean {
  caller ??= { script: new Script('work()'), context: createContext() };
  const { script, context } = caller;
  context.work = work;
  try {
    script.runInContext(context, { timeout: millis, displayErrors: false });
    return true;
  } catch (error) {
    if (Object(error).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
    recoverFromInterruption();
    return false;
  } finally {
    context.work = undefined;
  }
}
