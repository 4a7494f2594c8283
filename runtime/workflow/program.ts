import type { Steps } from '../core/fiber.js';
import type { OpenRequests, Run } from '../core/run.js';
import type {
  ActivityDeclaration,
  ErrorDeclaration,
  QueueDeclaration,
  ScheduleDeclaration,
  Signature,
} from '../data/declarations.js';
import type { Fingerprinted } from '../data/fingerprint.js';
import type { Context } from './context.js';

export type { Steps };

/** What some engines cannot do, with the id of a step that does it. */
export type Features = Partial<
  Record<'send' | 'orStart' | 'run' | 'detach' | 'continueAsNew' | 'requests' | 'ask' | 'key' | 'hold', string>
>;

/** One version of a workflow, as generated. */
export interface Workflow<Input = unknown, Output = unknown> extends Fingerprinted {
  readonly signature: Signature<Input, Output>;
  /** The accepted edits that only an engine with wfc's own history can take. */
  readonly needsHistory?: readonly string[];
  /** The activities that it calls. */
  readonly activities: readonly ActivityDeclaration[];
  /** The errors that those may raise by name. */
  readonly errors: readonly ErrorDeclaration[];
  readonly schedule?: ScheduleDeclaration;
  readonly features?: Features;
  /** The names that it gives to `patched()`. */
  readonly patches?: readonly string[];
  /** The steps, other than calls, that have a `retry`. */
  readonly retried?: readonly string[];
  /**
   * No turn can take much longer than its values are large, given `mostDecisions`: it has no regular expression, no
   * callback, no handler and no loop that can go round without a step that waits.
   */
  readonly isBounded?: true;
  /** What an activity gives may be held against a regular expression, which may backtrack for ever. */
  readonly checksPatterns?: true;
  /** Only if it declares requests: see `answering`. */
  readonly requests?: (run: Run) => OpenRequests;
  body($: Context<Input, Output>, input: Input): Steps<Output>;
  /** What it was generated from, as a frozen file. */
  definition(): string;
}

/** Everything that a build can run: each current workflow and each frozen version. */
export interface Program {
  readonly workflows: readonly Workflow[];
  /** Those of the current definitions. A frozen version may name one that is gone, and then has no limit. */
  readonly queues?: readonly QueueDeclaration[];
  /**
   * The URL, or in CommonJS the path, of the module that exports this as `program`, for an engine that must bundle it.
   * Inside a bundle it is the bundle's, or unknown.
   */
  readonly moduleUrl: string | undefined;
}
