import type { Duration } from '../data/duration.js';
import type { Status } from '../data/status.js';
import type { BulkOptions, BulkResult } from './bulk/types.js';
import type { CallerTransaction, HistoryEvent, InstanceDescription, InstanceSummary, Retrying } from './engine.js';

/** The types of one version of a workflow. What it does not declare is `null`. */
interface VersionTypes {
  readonly input: unknown;
  readonly output: unknown;
  readonly state: unknown;
}

/** The types of one workflow. `input` is what `start` takes, and the others cover every version in the build. */
export interface WorkflowTypes extends VersionTypes {
  /** From each event's name to its payload, which is `null` if it has none. */
  readonly events: object;
  /** From each request's name to its `input` and `output`. */
  readonly requests?: object;
  /** Those of `events` that some wait takes by key. */
  readonly published?: object;
  /** From each name of its `search` to what that may be compared with. */
  readonly search?: object;
  /** From the id of each `call` step to its output. */
  readonly calls?: object;
}

/** A workflow of which the build holds several definitions also has each version's types, by its number. */
interface Versioned<Versions> {
  readonly versions: Versions;
}

/** What `describe()` gives. Where the build holds several definitions, `version` narrows it. */
export type DescriptionOf<Types extends WorkflowTypes> =
  Types extends Versioned<infer Versions extends Record<keyof Versions, VersionTypes>>
    ? DescriptionByVersion<Versions>
    : InstanceDescription<Types['input'], Types['output'], Types['state']>;

/** What `watch()` gives. */
export type ViewOf<Types extends WorkflowTypes> = WithoutInput<DescriptionOf<Types>>;

type WithoutInput<Description> = Description extends unknown ? Omit<Description, 'input'> : never;

type DescriptionByVersion<Versions extends Record<keyof Versions, VersionTypes>> =
  | { [Version in keyof Versions & number]: DescriptionOnVersion<Version, Versions[Version]> }[keyof Versions & number]
  | DescriptionBeforeFirstTurn<Versions[keyof Versions]['input']>;

export interface DescriptionOnVersion<Version extends number, Types extends VersionTypes>
  extends InstanceDescription<Types['input'], Types['output'], Types['state']> {
  readonly version: Version;
}

/** An older client may have started it, so its input may be that of any version. */
export interface DescriptionBeforeFirstTurn<Input> extends InstanceDescription<Input, null, null> {
  readonly version: null;
}

export interface ByOption {
  /** Who makes the call. History keeps it. */
  readonly by?: string | undefined;
}

export interface StopOptions extends ByOption {
  readonly reason?: string | undefined;
}

export interface RestartOptions<Input = unknown> extends ByOption {
  /** By default that of the earlier run. */
  readonly input?: Input | undefined;
}

interface TransactionOption extends ByOption {
  /** On PostgreSQL, a `pg` client inside `BEGIN`. The call happens if and only if that commits. */
  readonly transaction?: CallerTransaction;
}

export interface StartOptions extends TransactionOption {
  /** By default the workflow's `instanceId`, or else a UUID. */
  readonly id?: string | undefined;
  /** The instance is `Pending` until then. */
  readonly startAt?: Date | string | undefined;
  /** Where the id is taken: `use` gives that instance, and `replace` replaces it if it has finished. */
  readonly ifExists?: 'use' | 'replace' | undefined;
}

export interface RaiseOptions extends TransactionOption {
  /** A second event with this id is ignored, so the call is safe to repeat. */
  readonly eventId?: string | undefined;
}

export interface PublishOptions extends RaiseOptions {
  /** What the `key` of a wait must give. */
  readonly key: string;
  /** How long the event is kept if no instance waits for it yet. 7 days by default. */
  readonly keep?: Duration | undefined;
}

export interface AskOptions extends ByOption {
  /** A request that has not been taken by then is withdrawn. 30 seconds by default. */
  readonly timeout?: Duration | undefined;
  /** A second request with this id gets the first one's answer and has no effect, so the call is safe to repeat. */
  readonly requestId?: string | undefined;
}

export interface RetryOptions {
  /** The id of an earlier step. That and all that followed it are done again, once their armed undos have run. */
  readonly from?: string | undefined;
  readonly by?: string | undefined;
}

export interface RescueOptions<Step extends string = string> {
  /** A step's id, or the `key` of one iteration of it. It may be left out where there is one. */
  readonly step?: Step | undefined;
  readonly by?: string | undefined;
}

export interface ResultOptions {
  readonly timeout?: Duration | undefined;
  readonly signal?: AbortSignal | undefined;
}

export interface WatchOptions {
  readonly signal?: AbortSignal | undefined;
}

export interface HistoryOptions {
  /** Leaves out the events up to this `seq`. */
  readonly after?: number | undefined;
  /** The most events to give. All by default. */
  readonly limit?: number | undefined;
}

/** One bound or two. Strings are in the order of JavaScript's `<`. */
export interface Range<Value> {
  readonly gt?: Value;
  readonly gte?: Value;
  readonly lt?: Value;
  readonly lte?: Value;
}

type Comparisons<Search> = {
  readonly [Name in keyof Search]?: Search[Name] extends boolean ? boolean : Search[Name] | Range<Search[Name]>;
};

export type WhereOf<Types> = Types extends { readonly search: infer Search } ? Comparisons<Search> : never;

export interface ListOptions<Types extends WorkflowTypes = WorkflowTypes> {
  /** Values of the workflow's `search`, all of which must hold. */
  readonly where?: WhereOf<Types> | undefined;
  readonly stage?: string | undefined;
  readonly version?: number | undefined;
  /** The name of its error. */
  readonly error?: string | undefined;
  /** The id of a step at which it has failed, is held or waits. */
  readonly step?: string | undefined;
  readonly status?: Status | readonly Status[] | undefined;
  readonly idPrefix?: string | undefined;
  readonly createdAfter?: Date | string | undefined;
  readonly createdBefore?: Date | string | undefined;
}

type EventName<Types extends WorkflowTypes> = keyof Types['events'] & string;

type Requests<Types> = Types extends { readonly requests: infer Declared } ? Declared : unknown;

type RequestName<Types> = keyof Requests<Types> & string;

/** With no requests it is `unknown`, so that any handle is a plain `Handle`. */
type RequestPart<Types, Name extends RequestName<Types>, Part extends string> = [RequestName<Types>] extends [never]
  ? unknown
  : Requests<Types>[Name] extends Readonly<Record<Part, infer Value>>
    ? Value
    : never;

type Published<Types> = Types extends { readonly published: infer Declared } ? Declared : unknown;

type Calls<Types> = Types extends { readonly calls: infer Declared } ? Declared : Readonly<Record<string, unknown>>;

type CallStep<Types> = keyof Calls<Types> & string;

type CallOutput<Types, Step extends CallStep<Types>> = Calls<Types>[Step];

type StartArguments<Input> = null extends Input
  ? [input?: Input | undefined, options?: StartOptions]
  : [input: Input, options?: StartOptions];

type SendArguments<Payload, Options> = null extends Payload
  ? [payload?: Payload | undefined, options?: Options]
  : [payload: Payload, options?: Options];

type SendOrStartArguments<Payload, Input, Options> = null extends Input
  ? null extends Payload
    ? [payload?: Payload | undefined, input?: Input | undefined, options?: Options]
    : [payload: Payload, input?: Input | undefined, options?: Options]
  : [payload: null extends Payload ? Payload | undefined : Payload, input: Input, options?: Options];

/** One instance. A handle holds only the id, and every call on an unknown id throws `InstanceNotFound`. */
export interface Handle<Types extends WorkflowTypes = WorkflowTypes> {
  readonly id: string;
  /** The output, once the instance has completed. Throws `WorkflowFailed` if it ends in another way. */
  result(options?: ResultOptions): Promise<Types['output']>;
  describe(): Promise<DescriptionOf<Types>>;
  /** `describe()` less `input`, now and after each change, to the end. A slow reader skips to the newest. */
  watch(options?: WatchOptions): AsyncIterable<ViewOf<Types>>;
  /** Resolves once the event is durable. */
  raise<Name extends EventName<Types>>(
    event: Name,
    ...rest: SendArguments<Types['events'][Name], RaiseOptions>
  ): Promise<void>;
  /** Resolves to the reply. Throws `RequestFailed` or `RequestTimeout`. */
  ask<Name extends RequestName<Types>>(
    request: Name,
    ...rest: SendArguments<RequestPart<Types, Name, 'input'>, AskOptions>
  ): Promise<RequestPart<Types, Name, 'output'>>;
  /** The events of the current run, in order. */
  history(options?: HistoryOptions): AsyncIterable<HistoryEvent>;
  /** Nothing new starts until `resume()`. Deadlines do not move. */
  suspend(options?: ByOption): Promise<void>;
  resume(options?: ByOption): Promise<void>;
  /** Unwinds the instance: `finally` blocks and undos run. */
  cancel(reason?: string | StopOptions, options?: ByOption): Promise<void>;
  /** Stops the instance and its attached children at once. Nothing is undone. */
  terminate(reason?: string | StopOptions, options?: ByOption): Promise<void>;
  /** Takes a `Failed` or `Held` instance on. What was undone is done again, and what stands is not. */
  retry(options: RetryOptions & { readonly from: string }): Promise<Retrying>;
  retry(options?: RetryOptions): Promise<void>;
  /** Gives a held or failed call its result by hand. */
  supply<Step extends CallStep<Types> = CallStep<Types>>(
    output: CallOutput<Types, Step>,
    options?: RescueOptions<Step | `${Step}${'[' | '@'}${string}`>,
  ): Promise<void>;
  /** Lets a held step's error go on. */
  giveUp(options?: RescueOptions): Promise<void>;
  /** Runs a finished instance again, on the newest version. The earlier run moves to the id `describe().restartOf`. */
  restart(options?: RestartOptions<Types['input']>): Promise<void>;
  /** Deletes a finished instance, its attached children and its earlier runs. */
  purge(options?: ByOption): Promise<void>;
}

/** Each call is made at most once on each instance that matches when it begins, and only if that still matches then. */
export interface Selection<Types extends WorkflowTypes = WorkflowTypes> {
  retry(options?: RetryOptions & BulkOptions): Promise<BulkResult>;
  giveUp(options?: RescueOptions & BulkOptions): Promise<BulkResult>;
  restart(options?: RestartOptions<Types['input']> & BulkOptions): Promise<BulkResult>;
  cancel(reason?: string | (StopOptions & BulkOptions), options?: BulkOptions): Promise<BulkResult>;
  terminate(reason?: string | (StopOptions & BulkOptions), options?: BulkOptions): Promise<BulkResult>;
  suspend(options?: BulkOptions): Promise<BulkResult>;
  resume(options?: BulkOptions): Promise<BulkResult>;
  raise<Name extends EventName<Types>>(
    event: Name,
    ...rest: SendArguments<Types['events'][Name], Pick<RaiseOptions, 'eventId'> & BulkOptions>
  ): Promise<BulkResult>;
  purge(options?: BulkOptions): Promise<BulkResult>;
}

export interface WorkflowClient<Types extends WorkflowTypes = WorkflowTypes> {
  /** Resolves once the start is durable. A taken id throws `InstanceExists`. */
  start(...rest: StartArguments<Types['input']>): Promise<Handle<Types>>;
  get(id: string): Handle<Types>;
  /** Raises the event on the instance, which is first started with `input` unless it is running. */
  raiseOrStart<Name extends EventName<Types>>(
    id: string,
    event: Name,
    ...rest: SendOrStartArguments<Types['events'][Name], Types['input'], RaiseOptions>
  ): Promise<Handle<Types>>;
  /** As `ask`, on an instance that is first started with its input unless it is running. Both are one transaction. */
  askOrStart<Name extends RequestName<Types>>(
    id: string,
    request: Name,
    ...rest: SendOrStartArguments<RequestPart<Types, Name, 'input'>, Types['input'], AskOptions>
  ): Promise<RequestPart<Types, Name, 'output'>>;
  /** Gives the event to the instance that has waited longest for the key. If none waits, it is kept for the first. */
  publish<Name extends keyof Published<Types> & string>(
    event: Name,
    payload: null extends Published<Types>[Name] ? Published<Types>[Name] | undefined : Published<Types>[Name],
    options: PublishOptions,
  ): Promise<{ readonly deliveredTo: string | null }>;
  /** Newest first. */
  list(options?: ListOptions<Types>): AsyncIterable<InstanceSummary>;
  /** How many `list` would give. */
  count(filter?: ListOptions<Types>): Promise<number>;
  /** For one call on all that `list` would give. */
  all(filter?: ListOptions<Types>): Selection<Types>;
}

export type Client<Workflows extends Record<keyof Workflows, WorkflowTypes>> = {
  readonly [Name in keyof Workflows]: WorkflowClient<Workflows[Name]>;
};

/** The types of a workflow that is known only at run time. */
export interface Untyped extends WorkflowTypes {
  readonly events: Readonly<Record<string, unknown>>;
  readonly requests: Readonly<Record<string, { readonly input: unknown; readonly output: unknown }>>;
  readonly published: Readonly<Record<string, unknown>>;
  readonly search: Readonly<Record<string, string | number | boolean | Date>>;
}
