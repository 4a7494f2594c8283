import type { QueueDescription } from '../../client/engine.js';
import { formatTime } from '../../data/time.js';
import type { Environment } from '../environment.js';
import type { QueueState } from './state.js';

export async function describeQueues({ store, timers }: Environment): Promise<QueueDescription[]> {
  const counts = await store.queueCounts();
  const { now, queues } = await store.namedQueues();
  return queues
    .toSorted((one, other) => (one.name < other.name ? -1 : 1))
    .map(({ name, state }) => {
      const { settings, isPaused, by, running }: QueueState = JSON.parse(state);
      const { waiting = 0, since } = counts.find(({ queue }) => queue === name) ?? {};
      return {
        name,
        limits: settings,
        paused: isPaused,
        ...(by && { by }),
        running,
        waiting,
        oldestSince: since === undefined ? null : formatTime(since),
        oldestWait: since === undefined ? null : Math.max(timers.now(now) - since, 0),
      };
    });
}
