import type { StepKind } from '../steps/registry.js';
import type { Span, Token } from './source.js';
import type { Scalar, Value } from './value.js';

/** A condition written without `${ }` is an expression here too. */
export type Step = StepKind & Modifiers & StepHead;

export type Kind = StepKind['kind'];

/** The steps of some kinds. */
export type StepOf<Some extends Kind> = Step & { readonly kind: Some };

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

/** The first policy that fits an error applies. One that is written alone is a list of one. */
export type Retry = readonly [RetryPolicy, ...RetryPolicy[]];

export interface RetryPolicy {
  readonly span: Span;
  readonly attempts: Value;
  readonly delay?: Value;
  readonly backoff?: Value;
  readonly maxDelay?: Value;
  readonly jitter?: Value;
  readonly only?: readonly Token[];
  readonly except?: readonly Token[];
  /** The `hold` of `whenExhausted`. */
  readonly hold?: Token;
}
