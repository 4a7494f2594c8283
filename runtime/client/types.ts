import type { Duration } from '../data/duration.js';
import type { Status } from '../data/status.js';
import type { HistoryEvent, InstanceDescription, InstanceSummary } from './engine.js';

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

export interface StartOptions {
  /** By default the workflow's `instanceId`, or else a UUID. */
  readonly id?: string | undefined;
  /** The instance is `Pending` until then. */
  readonly startAt?: Date | string | undefined;
  /** Where the id is taken: `use` gives that instance, and `replace` replaces it if it has finished. */
  readonly ifExists?: 'use' | 'replace' | undefined;
}

export interface RaiseOptions {
  /** A second event with this id is ignored, so the call is safe to repeat. */
  readonly eventId?: string | undefined;
}

export interface ResultOptions {
  readonly timeout?: Duration | undefined;
  readonly signal?: AbortSignal | undefined;
}

export interface HistoryOptions {
  /** Leaves out the events up to this `seq`. */
  readonly after?: number | undefined;
  /** The most events to give. All by default. */
  readonly limit?: number | undefined;
}

export interface ListOptions {
  readonly status?: Status | readonly Status[] | undefined;
  readonly idPrefix?: string | undefined;
  readonly createdAfter?: Date | string | undefined;
  readonly createdBefore?: Date | string | undefined;
}

type EventName<Types extends WorkflowTypes> = keyof Types['events'] & string;

type StartArguments<Input> = null extends Input
  ? [input?: Input | undefined, options?: StartOptions]
  : [input: Input, options?: StartOptions];

type RaiseArguments<Payload> = null extends Payload
  ? [payload?: Payload | undefined, options?: RaiseOptions]
  : [payload: Payload, options?: RaiseOptions];

type RaiseOrStartArguments<Payload, Input> = null extends Input
  ? null extends Payload
    ? [payload?: Payload | undefined, input?: Input | undefined, options?: RaiseOptions]
    : [payload: Payload, input?: Input | undefined, options?: RaiseOptions]
  : [payload: null extends Payload ? Payload | undefined : Payload, input: Input, options?: RaiseOptions];

/** One instance. A handle holds only the id, and every call on an unknown id throws `InstanceNotFound`. */
export interface Handle<Types extends WorkflowTypes = WorkflowTypes> {
  readonly id: string;
  /** The output, once the instance has completed. Throws `WorkflowFailed` if it ends in another way. */
  result(options?: ResultOptions): Promise<Types['output']>;
  describe(): Promise<DescriptionOf<Types>>;
  /** Resolves once the event is durable. */
  raise<Name extends EventName<Types>>(event: Name, ...rest: RaiseArguments<Types['events'][Name]>): Promise<void>;
  /** The events of the current run, in order. */
  history(options?: HistoryOptions): AsyncIterable<HistoryEvent>;
  /** Nothing new starts until `resume()`. Deadlines do not move. */
  suspend(): Promise<void>;
  resume(): Promise<void>;
  /** Unwinds the instance: `finally` blocks and undos run. */
  cancel(reason?: string): Promise<void>;
  /** Stops the instance and its attached children at once. Nothing is undone. */
  terminate(reason?: string): Promise<void>;
  /** Takes a `Failed` instance on from the step that failed. */
  retry(): Promise<void>;
  /** Deletes a finished instance and its attached children. */
  purge(): Promise<void>;
}

export interface WorkflowClient<Types extends WorkflowTypes = WorkflowTypes> {
  /** Resolves once the start is durable. A taken id throws `InstanceExists`. */
  start(...rest: StartArguments<Types['input']>): Promise<Handle<Types>>;
  get(id: string): Handle<Types>;
  /** Raises the event on the instance, which is first started with `input` unless it is running. */
  raiseOrStart<Name extends EventName<Types>>(
    id: string,
    event: Name,
    ...rest: RaiseOrStartArguments<Types['events'][Name], Types['input']>
  ): Promise<Handle<Types>>;
  /** Newest first. */
  list(options?: ListOptions): AsyncIterable<InstanceSummary>;
}

export type Client<Workflows extends Record<keyof Workflows, WorkflowTypes>> = {
  readonly [Name in keyof Workflows]: WorkflowClient<Workflows[Name]>;
};

/** The types of a workflow that is known only at run time. */
export interface Untyped extends WorkflowTypes {
  readonly events: Readonly<Record<string, unknown>>;
}
