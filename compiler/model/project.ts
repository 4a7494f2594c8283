import type { QueueSettings } from '../../runtime/data/declarations.js';
import type { Span, Token } from './source.js';
import type { Boundary, Retry, Step } from './step.js';
import type { Type } from './type.js';
import type { Entry, Value } from './value.js';

export interface Project {
  readonly current: Namespace;
  /** One for each file under `released/`. */
  readonly released: readonly Release[];
}

/** Declarations and workflows that see each other, in the order of their files' paths and then as written. */
export interface Namespace {
  readonly types: readonly TypeDeclaration[];
  readonly errors: readonly ErrorDeclaration[];
  readonly activities: readonly ActivityDeclaration[];
  readonly workflows: readonly Workflow[];
  /** Absent if there are none, as in a frozen file: the current settings apply to every version. */
  readonly queues?: readonly QueueDeclaration[];
}

/** A frozen version. The other workflows of its namespace have no steps: they are those that it runs or sends to. */
export interface Release {
  readonly file: string;
  readonly workflow: Workflow;
  readonly namespace: Namespace;
  /** `wfc recover` wrote it beside other definitions of its version. It is only for the runs that are on it. */
  readonly isRecovered: boolean;
  readonly lineage?: Lineage;
}

/** The edits that builds have accepted into a frozen file. Each fingerprint here is only the first part of one. */
export interface Lineage {
  /** The fingerprint that the file had when the build wrote this. */
  readonly of: string;
  /** Those that it had before. */
  readonly accepts: readonly string[];
  /** The edits among them that only an engine with wfc's own history can take. */
  readonly needsHistory: readonly string[];
}

export interface TypeDeclaration {
  readonly name: Token;
  readonly type: Type;
}

export interface ErrorDeclaration {
  readonly name: Token;
  readonly data?: Type;
}

/** An event, or with `reply` a request, whose input is the payload. */
export interface EventDeclaration {
  readonly name: Token;
  readonly payload?: Type;
  readonly reply?: { readonly output?: Type };
}

export interface ActivityDeclaration {
  readonly name: Token;
  readonly description?: string;
  readonly input?: Type;
  readonly output?: Type;
  readonly retry?: Retry;
  readonly attemptTimeout?: Value;
  readonly progress?: Type;
  readonly silenceTimeout?: Value;
  readonly queue?: QueueUse;
  /** Set only where it is true. */
  readonly transactional?: { readonly span: Span };
  readonly http?: Http;
}

export interface QueueDeclaration {
  readonly name: Token;
  readonly description?: string;
  readonly settings: QueueSettings;
}

export interface QueueUse {
  readonly name: Token;
  readonly key?: Value;
  readonly priority?: Value;
}

export interface Http {
  /** In upper case. */
  readonly method: string;
  readonly url: Value;
  /** A list. */
  readonly origins?: Value;
  readonly query?: readonly Entry[];
  readonly headers?: readonly Entry[];
  readonly body?: Value;
  readonly oauth2?: OAuth2;
  readonly responseType?: 'json' | 'text';
  readonly responseCharset?: string;
  readonly errors: readonly { readonly status: number; readonly error: Token }[];
}

export interface OAuth2 {
  readonly tokenUrl: Value;
  readonly clientId: Value;
  readonly clientSecret: Value;
  readonly scope?: Value;
  readonly params?: readonly Entry[];
  readonly clientAuth: 'basic' | 'body';
}

export interface Workflow extends Boundary {
  readonly name: Token;
  readonly version: number;
  readonly description?: string;
  readonly input?: Type;
  readonly output?: Type;
  readonly instanceId?: Value;
  readonly queue?: QueueUse;
  /** It is in no frozen file and no fingerprint. */
  readonly search?: readonly SearchField[];
  /** The requests too, which come last. */
  readonly events: readonly EventDeclaration[];
  readonly state: readonly StateField[];
  readonly handlers: readonly Handler[];
  readonly schedule?: Schedule;
  readonly steps: readonly Step[];
  readonly stopOnUndoFailure: boolean;
}

export interface SearchField {
  readonly name: Token;
  /** Only where it is written out. */
  readonly type?: Token;
  readonly value: Value;
}

export interface StateField {
  readonly name: Token;
  readonly type: Type;
  readonly initial: Value;
}

export interface Handler {
  readonly event: Token;
  readonly steps: readonly Step[];
}

export interface Schedule {
  readonly span: Span;
  readonly cron: Token;
  readonly timezone?: Token;
  readonly input?: Value;
  readonly overlap: 'skip' | 'allow';
}

/** The order in which definitions of one version are tried. */
export function recoveredLast(releases: readonly Release[]): Release[] {
  return releases.toSorted((a, b) => Number(a.isRecovered) - Number(b.isRecovered));
}
