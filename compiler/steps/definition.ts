import type { DiagramNode } from '../../runtime/data/diagram.js';
import type { Look } from '../../runtime/diagram/kinds.js';
import type { Features } from '../../runtime/workflow/program.js';
import type { StepChecker } from '../check/step-checker.js';
import type { StepWriter } from '../emit/steps/step-writer.js';
import type { Workflow } from '../model/project.js';
import type { Token } from '../model/source.js';
import type { Branch, Modifiers, Step, StepHead } from '../model/step.js';
import type { Entry, Scalar, Value } from '../model/value.js';
import type { Fields } from './fields.js';

/**
 * All that the compiler knows of one kind of step. `Own` is what the model holds of it, modifiers aside. A part that
 * needs a pass is handed that pass, so that nothing here imports one.
 */
export interface StepDefinition<Own extends { readonly kind: string }> {
  /** The key that makes a step of this kind. */
  readonly kind: Own['kind'];
  readonly parse: Syntax<Own>;
  readonly scope: Scoping<Whole<Own>>;
  readonly flow: Flow<Whole<Own>>;
  /** Its default id, what is frozen with it, and the declarations that must not change under it follow from these. */
  references(step: Whole<Own>): References;
  /**
   * Holds the step against what it refers to. Its values and nested steps have been checked by then. False if a mistake
   * leaves the value of its `as` unknown.
   */
  check(step: Whole<Own>, checker: StepChecker): boolean;
  readonly compare: Comparison<Own>;
  readonly emit: Emission<Whole<Own>>;
  readonly draw: Drawing<Whole<Own>>;
}

export type Whole<Own> = Own & Modifiers & StepHead;

export interface Syntax<Own> {
  /** What an editor shows for the kind's key. */
  readonly description: string;
  /** In the order of a frozen file, which fingerprints depend on. */
  readonly fields: Fields<Own>;
  /** Those that it takes beside the ones that every step does. */
  readonly modifiers: readonly string[];
  readonly isAllowedInHandler: boolean;
  /** The kind's key may stand alone, with no ":". */
  readonly mayBeBare?: true;
  /** What to say when a required key is missing. */
  readonly help?: string;
  /** A key that makes sense only beside another, with the words for the mistake where the usual ones would not do. */
  readonly dependency?: {
    readonly key: string;
    readonly needs: string;
    readonly why?: { readonly place: string; readonly help: string };
  };
}

/** The variables that it binds or sets, apart from its `as`. */
export type Scoping<S> =
  /** None. Those of any steps inside it end with their list. */
  | { readonly is: 'closed' }
  /** Those of the steps inside it stay visible after it. For a sequence, or for branches that must all end. */
  | { readonly is: 'block' }
  /** It declares a variable for each entry, or assigns to one, in order. */
  | { readonly is: 'declaration' | 'assignment'; entries(step: S): readonly Entry[] }
  | { readonly is: 'iteration'; iteration(step: S): Iteration };

export interface Iteration {
  readonly list: Value;
  /** These two are visible to the body alone. */
  readonly item: Token;
  readonly index: Token | undefined;
  /** Evaluated at the end of the body, whose names it sees. */
  readonly result: Value | undefined;
}

/** How control passes through it. */
export type Flow<S> =
  /** It only tells people something, and can raise no error. */
  | { readonly is: 'remark' }
  /** It only computes, and history holds nothing of it. */
  | { readonly is: 'computation' }
  | {
      readonly is: 'operation';
      /** Handlers and other branches run while it waits. */
      waitsFor(step: S): 'event' | 'condition' | 'time' | 'result' | undefined;
      /** The runtime counts its attempts itself, and records them all under one key. */
      readonly countsAttempts?: true;
    }
  | { readonly is: 'jump'; readonly to: JumpTarget }
  /** `reason` is a message, or a caught error to raise again. */
  | { readonly is: 'raise'; reason(step: S): Value }
  | { readonly is: 'sequence'; readonly isSaga: boolean }
  | {
      readonly is: 'choice';
      subject(step: S): Value;
      paths(step: S): readonly Choice[];
      /** Whether it is an error that no path applies. */
      mustMatch(step: S): boolean;
    }
  | {
      readonly is: 'loop';
      /** With none, it ends when its items do. */
      condition(step: S): Value | undefined;
      isConcurrent(step: S): boolean;
    }
  | { readonly is: 'branches'; readonly endsWith: 'all' | 'first'; branches(step: S): readonly Branch[] };

export interface Choice {
  readonly label: string;
  /** The value of the subject that leads here. With none, any that no other path has. */
  readonly match?: Scalar;
  readonly steps: readonly Step[];
}

export type JumpTarget = 'afterLoop' | 'nextIteration' | 'end' | 'newRun';

/** The declarations that a step names. */
export interface References {
  readonly activity?: Token;
  readonly workflow?: WorkflowReference;
  /** The events and requests of its own workflow that it takes. */
  readonly events?: readonly Token[];
  /** The condition that it tries on the `{ name, data }` of each of those. */
  readonly choosesBy?: Value | undefined;
  /** It takes them by key. */
  readonly isKeyed?: boolean;
  /** The request of its own workflow that it replies to. */
  readonly answers?: Token;
  /** The declared error that it raises, or replies with. */
  readonly error?: Token;
  /** Texts outside its values that may be the names of errors. */
  readonly words?: readonly string[];
}

export interface WorkflowReference {
  readonly name: Token;
  /** The event that it raises there, or the request that it makes. */
  readonly event?: Token;
  readonly awaitsReply?: true;
  /** It may start an instance, with an input. */
  readonly starts: boolean;
  readonly awaitsOutput: boolean;
  /** If that instance is its child. */
  readonly child?: { readonly instanceId: Value | undefined };
}

/** What a comparison of versions cannot tell from the other parts. */
export interface Comparison<Own> {
  /** The values that may be edited under a running instance. Any other field must keep its meaning. */
  readonly editable: { readonly [Property in ValueProperty<Own>]?: Editable };
  /** What its `as` may hold, where an empty list stands for a text. Without this, it may hold anything. */
  result?(step: Whole<Own>): readonly Result[];
}

export type ValueProperty<Own> = {
  [Property in keyof Own]-?: NonNullable<Own[Property]> extends Value ? Property : never;
}[keyof Own];

/** A value of which replay takes from history all that it decided. */
export interface Editable {
  /** How much of it the first part of a fingerprint holds. Never change this for a kind that has been released. */
  readonly fingerprint: 'value' | 'presence' | 'nothing';
  /** It is the length of a timer, which is not set for no time. */
  readonly isTimer?: true;
  /** An engine that evaluates it again on replay cannot take an edit of it if a `catch` may have seen it throw. */
  readonly isCatchable: boolean;
  /** It is all that tells two such steps apart, so they must not exchange it. */
  readonly identifies: boolean;
}

export type Result =
  | { readonly of: 'activity' | 'workflow'; readonly name: Token }
  /** Its payload, or `{ name, data }`. */
  | { readonly of: 'event'; readonly name: Token; readonly withName: boolean }
  | { readonly of: 'request'; readonly name: Token; readonly workflow: Token }
  | { readonly of: 'list'; readonly item: Value | undefined };

export interface Emission<S> {
  write(step: S, writer: StepWriter): void;
  /** `write` passes `retry` and `compensate` on as options. Otherwise they are put around its code. */
  readonly takesOptions?: true;
  /** What it needs that some engines cannot do. */
  features?(step: S, workflow: Workflow): readonly (keyof Features)[];
}

export interface Drawing<S> {
  readonly look: Look;
  /** What its box says beside the caption. */
  texts(step: S): Pick<DiagramNode, 'label' | 'detail'>;
}
