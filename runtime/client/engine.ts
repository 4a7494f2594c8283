import type { Contract, QueueSettings } from '../data/declarations.js';
import type { Json } from '../data/json.js';
import type { Limits } from '../data/limits.js';
import type { ErrorRecord, FinalStatus, Progress, Status, Waiting } from '../data/status.js';
import type { Program } from '../workflow/program.js';
import type { BulkRequest, BulkResult, Condition, MatchPage } from './bulk/types.js';
import type { ActivityFunctions, Logger, Worker, WorkerOptions } from './worker.js';

/**
 * What a client and a worker need. The client has checked ids and payloads before they arrive here, and an engine
 * throws the error classes that `wfc` exports. Only `limits` and `close` are public: the rest may change in any release.
 */
export interface Engine {
  readonly limits: Limits;
  /** Resolves once the start is durable. */
  start(contract: Contract, request: StartRequest): Promise<void>;
  /** Resolves once the event is durable. The contract says what each version that an instance may be on can take. */
  raise(contract: Contract, request: RaiseRequest): Promise<void>;
  /** Waits for the answer, or withdraws the request at its timeout. The signal only ends the wait. */
  ask(contract: Contract, request: AskRequest, signal?: AbortSignal): Promise<RequestAnswer>;
  /** Resolves once the event is durable. */
  publish(contract: Contract, request: PublishRequest): Promise<Published>;
  /** How many published events have expired unread. */
  expiredEvents(): Promise<ExpiredEvents[]>;
  control(instance: ChangeRequest, action: Action, reason?: string): Promise<void>;
  /** Gives nothing without `from`. */
  retry(request: RetryRequest): Promise<Retrying | undefined>;
  /** The engine checks the output, since only it knows which call is meant. */
  supply(contract: Contract, request: SupplyRequest): Promise<void>;
  giveUp(request: RescueRequest): Promise<void>;
  /** The engine checks the earlier input, if none is given. */
  restart(contract: Contract, request: RestartRequest): Promise<void>;
  /** Only where a server can make a group of calls at once. */
  readonly bulk?: ((request: BulkRequest) => Promise<BulkResult>) | undefined;
  describe(instance: InstanceRef): Promise<InstanceDescription>;
  /** Waits for the end of the instance that has the id now, through `continueAsNew`. Rejects with the signal's reason. */
  result(instance: ResultRef, signal?: AbortSignal): Promise<InstanceResult>;
  /** The instance now and after changes, to its end. It skips to the newest, may repeat one, and throws the signal's reason. */
  watch(instance: ResultRef, signal?: AbortSignal): AsyncIterable<Sighting>;
  /** Looks for the result once, so that a caller can wait for one instance in several calls. */
  peek(instance: ResultRef): Promise<ResultSoFar>;
  /** Events of the current run, in order. A page has at most `pageBytes`, or else one event. */
  history(instance: InstanceRef, page: HistoryRequest): Promise<HistoryPage>;
  /** Newest first, and bounded in the same way. `cursor` is the `next` of the page before. */
  list(filter: ListFilter, page: { cursor?: string; limit: number }): Promise<InstancePage>;
  /** As `list`, with only what a `Condition` needs. */
  matches(filter: ListFilter, page: { cursor?: string; limit: number }): Promise<MatchPage>;
  /** How many `list` would give. */
  countOf(filter: ListFilter): Promise<number>;
  /** How many instances there are of each workflow, version and status. */
  count(): Promise<InstanceCount[]>;
  /** Each definition that a worker has saved or that an instance is on. It reads every unfinished and failed row. */
  definitions(signal?: AbortSignal): Promise<DefinitionUse[]>;
  /** The frozen text that a worker saved, if any did. */
  definitionText(fingerprint: string): Promise<string | undefined>;
  /** What the console shows beyond `describe`, in a time that does not grow with the history. */
  inspect(instance: InstanceRef): Promise<InstanceDetails>;
  /** Those that the database knows, in order of name. */
  queues(): Promise<QueueDescription[]>;
  /** Durable, and safe to repeat. Both take any name: `createQueueClient` refuses a wrong one. */
  pauseQueue(queue: QueueRequest): Promise<void>;
  resumeQueue(queue: QueueRequest): Promise<void>;
  /** Rejects while writes fail. Absent where the database is another service's. */
  checkWrites?(): Promise<void>;
  createWorker(program: Program, activities: ActivityFunctions, options: WorkerOptions): Worker;
  close(): Promise<void>;
}

/** The last argument of every engine. */
export interface EngineOptions {
  readonly limits?: Partial<Limits>;
  /** Takes a line for each purge. By default the logger of this engine's worker, or else standard error. */
  readonly logger?: Pick<Logger, 'info'> | undefined;
}

export interface DatabaseOptions extends EngineOptions {
  /**
   * Encrypts all data with the first of these, and reads with any. Each is 32 bytes, or those in base64; one text may
   * hold several, with commas between. By default `WFC_KEYS`.
   */
  readonly keys?: string | readonly (string | Uint8Array)[] | undefined;
}

export interface InstanceRef {
  readonly id: string;
  /** An instance of another workflow is not found. Absent, any workflow will do. */
  readonly workflow?: string;
}

export interface ChangeRequest extends InstanceRef {
  readonly by?: string | undefined;
  readonly only?: Condition | undefined;
}

export interface RestartRequest extends ChangeRequest {
  readonly input?: Json | undefined;
}

export interface QueueRequest {
  readonly name: string;
  readonly by?: string | undefined;
}

export interface ResultRef extends InstanceRef {
  /** From `peek`. It names one instance, even after another has taken its id. */
  readonly run?: string | undefined;
}

export interface ResultSoFar {
  readonly run?: string | undefined;
  readonly result?: InstanceResult | undefined;
}

/** A `pg` client inside `BEGIN`. */
export interface CallerTransaction {
  query(text: string, values?: unknown[]): Promise<unknown>;
}

export interface StartRequest {
  readonly id: string;
  readonly input: Json;
  /** Milliseconds since 1970. */
  readonly startAt?: number;
  readonly ifExists?: 'use' | 'replace';
  readonly by?: string | undefined;
  readonly transaction?: CallerTransaction;
}

export interface RaiseRequest extends Omit<ChangeRequest, 'workflow'> {
  /** As declared. */
  readonly name: string;
  readonly data: Json;
  readonly eventId?: string;
  readonly orStart?: { readonly input: Json };
  readonly transaction?: CallerTransaction;
}

export interface AskRequest extends Pick<RaiseRequest, 'id' | 'name' | 'data' | 'orStart' | 'by'> {
  /** One of the form `auto-<uuid>` is forgotten an hour after its timeout. */
  readonly requestId?: string | undefined;
  /** Milliseconds. */
  readonly timeout: number;
}

export type RequestAnswer =
  | { readonly status: 'Replied'; readonly output: Json }
  | { readonly status: 'Failed'; readonly error: ErrorRecord; readonly taken: boolean }
  | { readonly status: 'TimedOut'; readonly taken: boolean };

export interface PublishRequest extends Pick<RaiseRequest, 'name' | 'data' | 'eventId' | 'by' | 'transaction'> {
  readonly key: string;
  /** Milliseconds. */
  readonly keep: number;
}

export interface Published {
  /** The id of the instance that got the event, or `null` if none waited for it. */
  readonly deliveredTo: string | null;
}

export interface ExpiredEvents {
  readonly workflow: string;
  readonly event: string;
  readonly count: number;
}

export const actions = ['suspend', 'resume', 'cancel', 'terminate', 'purge'] as const;

export type Action = (typeof actions)[number];

/** Each call of a handle that changes its instance. */
export const instanceActions = ['retry', 'supply', 'giveUp', 'restart', 'raise', ...actions] as const;

export type InstanceAction = (typeof instanceActions)[number];

export interface RetryRequest extends ChangeRequest {
  /** The id of an earlier step. */
  readonly from?: string | undefined;
}

export interface Retrying {
  /** The steps whose armed undos `from` passes. They run first. */
  readonly undos: readonly string[];
}

export interface RescueRequest extends ChangeRequest {
  /** A step's id, or the `key` of one iteration of it. */
  readonly step?: string | undefined;
}

export interface SupplyRequest extends RescueRequest {
  readonly output: Json;
}

export interface InstanceSummary {
  readonly id: string;
  readonly workflow: string;
  /** `null` until a worker gives the instance its first turn. */
  readonly version: number | null;
  readonly status: Status;
  readonly stage: string | null;
  /** Why it is `Failed`, `Held` or `Stalled`, or the reason given to `cancel` or `terminate`. */
  readonly error: ErrorRecord | null;
  /** The oldest 100 at most. */
  readonly waitingFor: readonly Waiting[];
  readonly unreadEvents: number;
  /** The calls that would be accepted now. */
  readonly actions: readonly InstanceAction[];
  readonly parentId: string | null;
  readonly createdAt: string;
  readonly updatedAt: string;
  /** Only while it waits for that time. */
  readonly startAt?: string;
  readonly by?: Callers | undefined;
  /** After `restart()`: the id to which the earlier run has moved. */
  readonly restartOf?: string;
  /** For such an earlier run: the id that it had. */
  readonly restartedAs?: string;
}

/** Who made each of these calls, where that was said. `suspend` is there only while it is suspended. */
export type Callers = {
  readonly [Call in 'start' | 'restart' | 'suspend' | 'cancel' | 'terminate']?: string | undefined;
};

export interface InstanceDescription<Input = unknown, Output = unknown, State = unknown> extends InstanceSummary {
  /** `null` before the first turn, and for a workflow with no `state`. */
  readonly state: State | null;
  readonly input: Input;
  /** `null` unless it is `Completed`. */
  readonly output: Output | null;
}

export type InstanceView<Output = unknown, State = unknown> = Omit<InstanceDescription<null, Output, State>, 'input'>;

/** `run` is as from `peek`. If another instance has taken the id, only the result is left. */
export type Sighting = { readonly run: string | undefined } & (
  | { readonly view: InstanceView; readonly result?: undefined }
  | { readonly view?: undefined; readonly result: InstanceResult }
);

export type InstanceResult =
  | { readonly status: 'Completed'; readonly output: Json }
  | { readonly status: Exclude<FinalStatus, 'Completed'>; readonly error: ErrorRecord };

/** An event of `core/history.ts`, with its times as ISO strings. Later releases may add types. */
export interface HistoryEvent {
  readonly seq: number;
  readonly at: string;
  readonly type: string;
  readonly step?: string;
  /** Who made the call that led to it. */
  readonly by?: string;
  readonly [detail: string]: unknown;
}

export interface HistoryRequest {
  /** The `seq` before the first that is wanted. */
  readonly after: number;
  readonly limit: number;
  /** From the page before. If another run has taken its place, the request is refused. */
  readonly runId?: string | undefined;
}

export interface HistoryPage {
  readonly events: readonly HistoryEvent[];
  /** While more events follow: the `after` and the `runId` of the next page. */
  readonly next?: number;
  readonly runId?: string;
}

export interface ListFilter {
  readonly workflow?: string;
  readonly status?: readonly Status[];
  readonly idPrefix?: string;
  readonly parentId?: string;
  /** Milliseconds since 1970; both bounds are exclusive. */
  readonly createdAfter?: number;
  readonly createdBefore?: number;
  readonly version?: number;
  readonly stage?: string;
  /** The `name` of its `error`. */
  readonly error?: string;
  /** The id of a step at which it has failed, is held or waits. */
  readonly step?: string;
  readonly where?: Where;
  /** What `where` is held against. For a workflow that is not among these, it is what its workers declare. */
  readonly contracts?: readonly Contract[];
}

/** From names of `search` to values or ranges; or else texts such as `total>=100`. The engine checks names and types. */
export type Where = Readonly<Record<string, unknown>> | readonly string[];

export interface InstancePage {
  readonly instances: readonly InstanceSummary[];
  readonly next?: string;
}

export interface InstanceCount {
  readonly workflow: string;
  readonly version: number | null;
  readonly status: Status;
  readonly count: number;
}

export interface QueueDescription {
  readonly name: string;
  /** Those that apply now. */
  readonly limits: QueueSettings;
  readonly paused: boolean;
  /** Who last paused or resumed it, if that was said. */
  readonly by?: string;
  /** The slots that are in use. */
  readonly running: number;
  readonly waiting: number;
  /** When the one that has waited longest was queued, and how many milliseconds ago that is. `null` if none waits. */
  readonly oldestSince: string | null;
  readonly oldestWait: number | null;
}

export interface DefinitionUse {
  readonly workflow: string;
  /** `null` for instances that have not had their first turn. */
  readonly version: number | null;
  /** `null` for those too, and for runs from before there were fingerprints. */
  readonly fingerprint: string | null;
  /** When a worker first saved it; `null` if none has. */
  readonly savedAt: string | null;
  readonly unfinished: number;
  /** How many of the unfinished. */
  readonly stalled: number;
  /** Failed instances that `retry()` can take on. */
  readonly retryable: number;
}

export interface InstanceDetails {
  readonly progress: Progress;
  /** The `seq` of the last event in history. */
  readonly historyLength: number;
  /** The oldest 20 at most, and no more than a page holds. */
  readonly unread: readonly { readonly name: string; readonly data: Json; readonly raisedAt: string }[];
}
