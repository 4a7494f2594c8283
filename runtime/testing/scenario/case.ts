/** A scenario's case as the runner takes it, with its file's defaults laid in. Times are milliseconds from its start. */
import type { InstanceAction } from '../../client/engine.js';
import type { Json } from '../../data/json.js';
import type { Status } from '../../data/status.js';
import type { Fitting } from '../answers.js';

export interface Case {
  readonly workflow: string;
  readonly name: string;
  /** `file:line`, as are the other places. */
  readonly place: string;
  readonly id?: string | undefined;
  readonly input?: Json | undefined;
  readonly mocks: ReadonlyMap<string, readonly ScenarioAnswer[]>;
  readonly script: readonly ScriptLine[];
  readonly stopAt?: number | undefined;
  readonly expect?: Expectation | undefined;
}

/** The names that a mock's expressions can read: `input`, `progress`, and the built-in functions. */
export type MockScope = Readonly<Record<string, unknown>>;

export interface Reply {
  readonly takes?: unknown;
  /** A list of `{ at, value }`. */
  readonly reports?: unknown;
  readonly returns?: unknown;
  readonly throws?: unknown;
  readonly message?: unknown;
  readonly code?: unknown;
  readonly data?: unknown;
}

export interface ScenarioAnswer extends Fitting {
  readonly place: string;
  /** A function where it holds expressions. */
  readonly reply: Reply | ((scope: MockScope) => Reply);
}

export type ScriptLine = {
  readonly place: string;
  readonly at: number;
  /** The id of the instance that it is aimed at, where that is not the case's own. */
  readonly instance?: string | undefined;
  /** The name of the error that the client must refuse it with. */
  readonly refused?: string | undefined;
} & (
  | {
      readonly kind: 'raise';
      readonly event: string;
      readonly with?: Json | undefined;
      readonly eventId?: string | undefined;
    }
  | {
      readonly kind: 'ask';
      readonly request: string;
      readonly with?: Json | undefined;
      readonly requestId?: string | undefined;
      readonly timeout?: number | undefined;
      /** This and the next two are expected, and are not checked where they are `undefined`. */
      readonly reply?: Json | undefined;
      /** Fields of the `error` of a `RequestFailed`. */
      readonly error?: Json | undefined;
      readonly taken?: boolean | undefined;
    }
  | {
      readonly kind: 'publish';
      readonly workflow: string;
      readonly event: string;
      readonly key: string;
      readonly with?: Json | undefined;
      readonly eventId?: string | undefined;
      readonly keep?: number | undefined;
      /** This and the next are expected. */
      readonly delivered?: boolean | undefined;
      readonly deliveredTo?: string | null | undefined;
    }
  | {
      readonly kind: 'action';
      readonly action: Exclude<InstanceAction, 'raise'>;
      readonly from?: string | undefined;
      readonly step?: string | undefined;
      /** The output to supply, or the input to restart with. */
      readonly with?: Json | undefined;
    }
  | {
      readonly kind: 'start';
      readonly workflow: string;
      readonly id?: string | undefined;
      readonly with?: Json | undefined;
    }
  | { readonly kind: 'pauseQueue' | 'resumeQueue'; readonly queue: string }
  | { readonly kind: 'expect'; readonly expect: Expectation }
);

export type LineOf<Kind extends ScriptLine['kind']> = Extract<ScriptLine, { readonly kind: Kind }>;

/** A field that is `undefined` is not checked. `null` is a value. */
export interface Expectation {
  readonly place: string;
  readonly status?: Status | undefined;
  readonly stage?: string | null | undefined;
  readonly output?: Json | undefined;
  readonly state?: Json | undefined;
  readonly error?: Json | undefined;
  readonly waitingFor?: Json | undefined;
  readonly elapsed?: number | undefined;
  readonly calls?: readonly ExpectedCall[] | undefined;
}

export interface ExpectedCall {
  readonly activity: string;
  readonly input?: Json | undefined;
}

/** One reason why a case failed. */
export interface Finding {
  readonly place: string;
  readonly message: string;
  readonly expected?: string;
  readonly actual?: string;
}
