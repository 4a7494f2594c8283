import type { Clock } from '../activities/clock.js';
import type { RecordedEvent } from '../core/history.js';
import type { Limits } from '../data/limits.js';
import type { Store } from '../stores/store.js';
import type { LocalWorker } from './local-worker.js';
import type { Platform } from './platform.js';
import type { ResultWaiters } from './result-waiters.js';
import type { Scope } from './scope.js';
import type { TimerGate } from './timer-gate.js';

export interface ObservedInstance {
  readonly id: string;
  readonly workflow: string;
}

/** Told of what this engine has committed, in order. */
export interface Observer {
  event?(instance: ObservedInstance, event: RecordedEvent): void;
  log?(instance: ObservedInstance, text: string): void;
}

/** What the parts of one host share. */
export interface Environment {
  readonly store: Store;
  readonly limits: Limits;
  readonly platform: Platform;
  /** Set where workflows run on a virtual clock. Otherwise their time is the store's. */
  readonly virtual: { readonly clock: Clock; readonly gate: TimerGate } | undefined;
  /** What `attemptTimeout`s, schedules and wake-ups are set on: the virtual clock, or else the platform's. */
  readonly alarms: Clock;
  /** How many milliseconds a worker whose process cannot be seen may be silent. */
  readonly lease: number;
  readonly forgetful: boolean;
  readonly workers: Set<LocalWorker>;
  /** The code that starting workers are loading. */
  readonly loading: Set<Promise<unknown>>;
  readonly observers: Set<Observer>;
  readonly results: ResultWaiters;
  /** Set where workers may advance only some instances. */
  scope?: Scope;
  newRunId(): string;
  /** Numbers what is to be done after a commit. */
  nextOrder(): number;
}
