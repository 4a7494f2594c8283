import type { Fiber, Steps } from './fiber.js';
import type { Answer, Input, Stamped } from './history.js';
import type { Operation, StepSite } from './operation.js';
import type { PlanEntry } from './retry-plan.js';
import type { Fault, Origin, Signal } from './signals.js';
import type { Visit } from './trail.js';

/**
 * A step that has an undo, and that undo; a step that has a `finally`, and that block after it ended well or not; a step
 * under a timeout, with or without an `onTimeout`.
 */
export type Part =
  'compensated' | 'undo' | 'guarded' | 'finally' | 'finally on error' | 'timed' | 'timed with fallback';

/** Is told what a run does while it is replayed to plan a `retry()`. Its keys are those that steps first had. */
export interface Recorder {
  enter(fiber: Fiber, key: string, visit: Visit | undefined): void;
  within<T>(part: Part, key: string, steps: () => Steps<T>): Steps<T>;
  /** A `forEach` begins. Gives a function for its end. */
  loop(site: StepSite, items: readonly unknown[]): () => void;
  receive(input: Stamped<Input>): void;
  /** An operation was asked for, or found its answer at hand. */
  begin(operation: Operation<unknown>): void;
  answer(operation: Operation<unknown>, answer: Answer): void;
  /** It has ended with no answer: it was cancelled, or is a wait that has taken its event. */
  cancel(operation: Operation<unknown>): void;
  /** A step has called `now()`, or its `if` has. */
  readTime(key: string, at: number): void;
  /** The branch has assigned to `state` or to a variable. */
  assign(fiber: Fiber): void;
  raise(fiber: Fiber, origin: Origin): void;
  /** An attempt of a block has failed. `last` is the error that goes on, if no other attempt follows. */
  attempt(fiber: Fiber, name: string, last: Fault | undefined): void;
  /** What an earlier `retry()` had yet to do, and has come to now. */
  carry(entry: PlanEntry): void;
  goBack(): void;
  end(outcome: Signal | undefined): void;
}
