import { setTimeout } from 'node:timers/promises';
import type { Host } from '../host/host.js';
import type { VirtualClock } from './virtual-clock.js';

export interface SkipOptions {
  /** Whether time must pass at its real pace just now. By default it must while an activity runs. */
  isBusy?(): boolean;
}

const pollInterval = 2;

/**
 * Jumps to the next alarm whenever the host has nothing to do. While an activity is at work an alarm rings only once
 * it is really due, so that an activity neither times out early nor hangs for ever. Gives a function that stops it.
 */
export function skipTime(host: Host, clock: VirtualClock, options: SkipOptions = {}): () => void {
  const { isBusy = () => host.activitiesRunning > 0 } = options;
  let isStopped = false;

  async function keepSkipping(): Promise<void> {
    let time = clock.now();
    let since = performance.now();
    let lastDue = Number.POSITIVE_INFINITY;
    for (await host.idle(); !isStopped; await host.idle()) {
      const due = clock.nextDue();
      // An alarm that has just been set is owed none of the time that has passed for a later one.
      if (due === undefined || due < lastDue || clock.now() !== time) [time, since] = [clock.now(), performance.now()];
      lastDue = due ?? Number.POSITIVE_INFINITY;
      if (due !== undefined && (!isBusy() || performance.now() - since >= due - time)) clock.fireNext();
      else await setTimeout(pollInterval, undefined, { ref: false });
    }
  }
  void keepSkipping();
  return () => {
    isStopped = true;
  };
}
