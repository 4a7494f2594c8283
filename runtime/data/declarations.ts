import type { DataType } from './data-type.js';
import type { Search } from './search.js';

/** What generated code says about an event. With no `payload`, its data is `null`. */
export interface EventDeclaration<Name extends string = string, Payload = unknown> {
  readonly name: Name;
  readonly payload?: DataType<Payload>;
  /** Some wait takes it by key. */
  readonly isKeyed?: true;
  /** Only for a request. */
  readonly reply?: { readonly output?: DataType };
}

/** An event whose sender waits for a reply. With no `output`, that is `null`. */
export interface RequestDeclaration<Name extends string = string, Payload = unknown, Output = unknown>
  extends EventDeclaration<Name, Payload> {
  readonly reply: { readonly output?: DataType<Output> };
}

export interface ErrorDeclaration<Name extends string = string, Data = unknown> {
  readonly name: Name;
  readonly data?: DataType<Data>;
}

/** Durations are written as in YAML. */
export interface RetryPolicy {
  readonly attempts: number | 'unlimited';
  readonly delay?: string;
  readonly backoff?: number;
  readonly maxDelay?: string;
  readonly jitter?: number;
  readonly only?: readonly string[];
  readonly except?: readonly string[];
  readonly whenExhausted?: 'fail' | 'hold';
}

/** Of a list, the first policy that fits an error applies, and counts only the attempts that it applies to. */
export type Retry = RetryPolicy | readonly RetryPolicy[];

export interface QueueLimits {
  readonly concurrency?: number;
  /** No span of `per` milliseconds sees more than `count` starts. */
  readonly rate?: { readonly count: number; readonly per: number };
}

export interface QueueSettings extends QueueLimits {
  readonly perKey?: QueueLimits;
}

export interface QueueDeclaration extends QueueSettings {
  readonly name: string;
}

/** The `queue` of an activity or a workflow. No history holds what it gives, so replay does not depend on it. */
export interface QueueUse<Input = unknown> {
  readonly name: string;
  key?(input: Input): string;
  priority?(input: Input): number;
  /** It is from a frozen file, and gives way to a `queue` that the same activity or workflow has now. */
  readonly isFrozen?: true;
}

/** The request of an `http` activity, with its expressions evaluated and its `url` already encoded. */
export interface HttpRequest {
  readonly method: string;
  readonly url: string;
  readonly query?: Readonly<Record<string, unknown>>;
  readonly headers?: Readonly<Record<string, unknown>>;
  readonly body?: unknown;
  /** Where they are given, `url` must have one of them. */
  readonly origins?: readonly string[];
  readonly oauth2?: ClientCredentials;
}

/** The client credentials grant of OAuth 2.0. */
export interface ClientCredentials {
  readonly tokenUrl: string;
  readonly clientId: string;
  readonly clientSecret: string;
  readonly scope?: string | readonly string[];
  readonly params?: Readonly<Record<string, unknown>>;
  readonly clientAuth?: 'basic' | 'body';
}

export interface HttpDeclaration<Input = unknown> {
  /** The environment variables that `request` reads. */
  readonly env: readonly string[];
  /** Those that are read as `env.NAME` and count as secrets, by their name or their place. */
  readonly credentials?: readonly string[];
  request(input: Input, env: (name: string) => string, secret: (name: string) => string): HttpRequest;
  /** Overrules the response's `Content-Type`. */
  readonly responseType?: 'json' | 'text';
  /** Overrules the `charset` in it. */
  readonly responseCharset?: string;
  /** From a status to the name of a declared error. */
  readonly errors?: Readonly<Record<number, string>>;
}

export interface ActivityDeclaration<Input = unknown, Output = unknown> {
  readonly name: string;
  readonly input?: DataType<Input>;
  readonly output?: DataType<Output>;
  readonly retry?: Retry;
  readonly attemptTimeout?: string;
  readonly silenceTimeout?: string;
  readonly progress?: DataType;
  readonly queue?: QueueUse<Input>;
  readonly transactional?: true;
  readonly http?: HttpDeclaration<Input>;
}

/** One version of a workflow as its callers see it. It holds no steps, so a client can import it. */
export interface Signature<Input = unknown, Output = unknown> {
  readonly name: string;
  readonly version: number;
  /** Only for a recovered definition, which may share its number with others. */
  readonly fingerprint?: string;
  readonly input?: DataType<Input>;
  readonly output?: DataType<Output>;
  readonly events: readonly EventDeclaration[];
  /** By the id of each `call` step, what `supply()` must give. */
  readonly calls?: Readonly<Record<string, { readonly output?: DataType }>>;
  instanceId?(input: Input): string;
  /** Only the current definition has one, which serves the instances of every version. */
  readonly search?: Search;
  readonly queue?: QueueUse<Input>;
}

/** Every version of one workflow that a build holds, the newest first. */
export type Contract = readonly [Signature, ...Signature[]];

export interface ScheduleDeclaration {
  readonly cron: string;
  readonly timezone?: string;
  readonly input?: unknown;
  readonly overlap?: 'skip' | 'allow';
}

/** The form in which event names are compared, since their case does not matter. */
export function foldEventName(name: string): string {
  return name.toLowerCase();
}

export function findEvent(signature: Signature, name: string): EventDeclaration | undefined {
  const folded = foldEventName(name);
  return signature.events.find((event) => foldEventName(event.name) === folded);
}
