import type { RunCache } from './cache.js';
import type { WorkerContext } from './context.js';
import type { Dispatcher, Owed } from './dispatcher.js';
import type { Membership } from './membership.js';
import type { Poller } from './poller.js';
import type { Replayer } from './replayer.js';
import type { Slots } from './slots.js';
import type { Trials } from './trials.js';

/** The parts of one worker. */
export interface Parts {
  readonly context: WorkerContext;
  readonly membership: Membership;
  readonly poller: Poller;
  readonly dispatcher: Dispatcher;
  readonly slots: Slots;
  readonly cache: RunCache;
  readonly replayer: Replayer;
  readonly trials: Trials;
}

export function owedBy({ context, trials, replayer }: Parts): Owed {
  if (trials.current !== undefined) return 'trials';
  return replayer.isBusy || context.batcher.visitCount > 0 ? 'turns' : 'nothing';
}
