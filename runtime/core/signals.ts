/** What is thrown through a workflow's generators. None is an `Error`: a stack would cost time and say nothing. */
import type { Json } from '../data/json.js';
import type { ErrorRecord } from '../data/status.js';
import type { Fiber, Undo } from './fiber.js';

export type Signal = Fault | Cancellation | Jump;

/** Where an error arose, which is where `retry()` takes the run on. */
export interface Origin {
  /** The input whose turn it was. */
  readonly seq: number;
  /** Whether that input was the failure itself. */
  readonly repeat: boolean;
  /** How many undos and `finally` blocks had begun. */
  readonly cleanUps: number;
  /** Of the operation that failed. */
  readonly key?: string;
  /** The id of its step, if that is a call. */
  readonly call?: string;
  /** For a `fail` in a `catch` or an `onTimeout`: what that was handling. */
  readonly handled?: Origin;
}

/** What a `CompensationFailed` left to do, in order, and what had caused the undoing. */
export interface UnfinishedUndos {
  readonly undos: readonly Undo[];
  readonly cause: Fault | Cancellation;
}

/** An error that a `catch` can handle. */
export class Fault {
  /** Those whose place it has taken. */
  earlier: Fault[] | undefined;
  /** Another branch had failed too, and this error did not come of that. */
  isOneOfSeveral = false;

  constructor(
    readonly error: ErrorRecord,
    readonly origin: Origin | undefined,
    /** It arose while cancelled steps were cleaning up. */
    readonly followsCancellation: boolean,
    readonly unfinished?: UnfinishedUndos,
  ) {}

  /** This fault in the place of an earlier one, whose failed undos must not be forgotten. */
  replacing(earlier: Signal | undefined): Fault {
    const left = earlier instanceof Fault ? earlier.unfinished : undefined;
    this.isOneOfSeveral ||= earlier instanceof Fault && !this.unfinished && !this.followsCancellation;
    if (!left || !this.unfinished) return this.following(earlier);
    const unfinished = { undos: [...left.undos, ...this.unfinished.undos], cause: left.cause };
    return new Fault(this.error, undefined, this.followsCancellation, unfinished).following(this).following(earlier);
  }

  following(earlier: Signal | undefined): Fault {
    if (earlier instanceof Fault) this.earlier = [...(this.earlier ?? []), earlier];
    return this;
  }
}

/** The fault, and all those whose place it has taken. */
export function faultsBehind(last: Fault): Fault[] {
  const faults = new Set([last]);
  for (const fault of faults) for (const earlier of fault.earlier ?? []) faults.add(earlier);
  return [...faults];
}

export class Cancellation {
  readonly kind = 'cancellation';
}

export const cancellation = new Cancellation();

/** `return`, `continueAsNew`, `break` or `continue`, on its way out of a closure. */
export class Jump {
  constructor(
    readonly kind: 'return' | 'continueAsNew' | 'break' | 'continue',
    /** The fiber that will catch it; none for the end of the workflow. */
    readonly target: Fiber | undefined,
    readonly value: Json = null,
  ) {}
}
