import type { InstanceResult } from '../../client/engine.js';
import type { ChildScheduled } from '../../core/history.js';
import type { Json } from '../../data/json.js';
import type { Attempt, AttemptOutcome, ClientCall, Launch, Refusal } from './protocol.js';

/** Cancels what an effect began. Its answer may still come. */
export type Stop = () => void;

/** With `isOwn`, its error did not come of cancelling it. */
export type RunResult = InstanceResult & { readonly isOwn?: true };

export type Child = ChildScheduled & Pick<Launch, 'inherited'>;

/** How a child ended, or that its id was taken. */
export type ChildResult = RunResult | { readonly status: 'Taken' };

/**
 * What a run asks of the engine that it lives in. The engine replays these calls, so each must give the same answers
 * in the same order every time. None calls back before it has returned.
 */
export interface Effects {
  now(): number;
  decidePatch(name: string): boolean;
  /**
   * Whether a timer goes before an event that was delivered ahead of it. `isLate` may differ on replay, since it is
   * judged by a duration that may have been edited.
   */
  putsTimerFirst(isLate: boolean): boolean;
  /** Writes nothing on replay. */
  log(level: 'info' | 'warn', fields: object, message: string): void;
  startTimer(key: string, until: number, fired: () => void): Stop;
  callActivity(attempt: Attempt, input: Json, done: (outcome: AttemptOutcome) => void): Stop;
  /** Stopping a child cancels it, and its result follows. With `replace`, it takes the id of a child that has failed. */
  runChild(child: Child, replace: boolean, done: (result: ChildResult) => void): Stop;
  callClient(key: string, call: ClientCall, done: (refusal: Refusal) => void): void;
}
