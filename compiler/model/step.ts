import type { Span, Token } from './source.js';
import type { Entry, Scalar, Value } from './value.js';

export type Step = StepKind & Modifiers & StepHead;

export interface StepHead {
  /** The id in history: as written or by default, with its `#2` and its patch's prefix. Unique in the workflow. */
  readonly id: string;
  /** The `id` key, if the author wrote one. */
  readonly writtenId?: Token;
  /** The key that gives the step its kind. */
  readonly span: Span;
  readonly description?: string;
  /** It stands for a step whose mistake is reported. */
  readonly invalid?: true;
}

/** A condition written without `${ }` is an expression here too. */
export type StepKind =
  | { readonly kind: 'call'; readonly activity: Token; readonly with?: Value; readonly attemptTimeout?: Value }
  | {
      readonly kind: 'run';
      readonly workflow: Token;
      readonly with?: Value;
      readonly instanceId?: Value;
      readonly detach: boolean;
    }
  /** With `list`, the events were written as a list, and the step gives `{ name, data }`. */
  | {
      readonly kind: 'wait' | 'discard';
      readonly events: readonly Token[];
      readonly list: boolean;
      readonly where?: Value;
    }
  | { readonly kind: 'waitUntil'; readonly condition: Value }
  | { readonly kind: 'sleep'; readonly duration: Value }
  | { readonly kind: 'sleepUntil'; readonly time: Value }
  /** `orStart` with an empty value is a `null` literal. */
  | {
      readonly kind: 'send';
      readonly event: Token;
      readonly workflow: Token;
      readonly to: Value;
      readonly with?: Value;
      readonly orStart?: Value;
    }
  | { readonly kind: 'if'; readonly condition: Value; readonly body: readonly Step[]; readonly else?: readonly Step[] }
  | { readonly kind: 'switch'; readonly value: Value; readonly cases: readonly Case[]; readonly else?: readonly Step[] }
  | {
      readonly kind: 'forEach';
      readonly item: Token;
      readonly in: Value;
      readonly index?: Token;
      readonly concurrency?: Value;
      readonly collect?: Value;
      readonly body: readonly Step[];
    }
  | { readonly kind: 'while'; readonly condition: Value; readonly body: readonly Step[] }
  | { readonly kind: 'break' | 'continue' }
  | { readonly kind: 'parallel' | 'race'; readonly branches: readonly Branch[] }
  | { readonly kind: 'do'; readonly body: readonly Step[] }
  | { readonly kind: 'saga'; readonly body: readonly Step[]; readonly stopOnUndoFailure: boolean }
  /** A key of `set` is a variable or `state.name`. */
  | { readonly kind: 'let' | 'set'; readonly entries: readonly Entry[] }
  | { readonly kind: 'return' | 'continueAsNew'; readonly value?: Value }
  | { readonly kind: 'fail'; readonly message: Value; readonly error?: Token; readonly data?: Value }
  | { readonly kind: 'log' | 'stage'; readonly text: Value };

export interface Case {
  readonly match: Token<Scalar>;
  readonly steps: readonly Step[];
}

export interface Branch {
  readonly name: Token;
  readonly steps: readonly Step[];
}

/** The modifiers that may also stand beside a workflow's `steps`. */
export interface Boundary {
  readonly finally?: readonly Step[];
  readonly catch?: Catch;
  readonly timeout?: Value;
  readonly deadline?: Value;
  readonly onTimeout?: readonly Step[];
}

export interface Modifiers extends Boundary {
  /** `if` as a modifier. */
  readonly guard?: Value;
  readonly stage?: Value;
  readonly retry?: Retry;
  readonly compensate?: { readonly steps: readonly Step[]; readonly on: 'success' | 'attempt' };
  readonly as?: Token;
}

/** A `catch` that is a plain list has only `else`. */
export interface Catch {
  readonly byName: readonly Branch[];
  readonly else?: readonly Step[];
}

export interface Retry {
  readonly span: Span;
  readonly attempts: Value;
  readonly delay?: Value;
  readonly backoff?: Value;
  readonly maxDelay?: Value;
  readonly jitter?: Value;
  readonly only?: readonly Token[];
  readonly except?: readonly Token[];
}
