/** The little that the adapter asks of a Durable Task SDK. Dapr's and Microsoft's differ only in the spelling. */
import type { Logger } from '../../client/worker.js';
import type { Limits } from '../../data/limits.js';

export interface Hub {
  /** As messages call it. */
  readonly name: string;
  readonly limits: Partial<Limits>;
  readonly ids: { readonly pattern: RegExp; readonly rule: string };
  /** A longer timer is set as several. */
  readonly longestTimer?: number;
  connect(): Promise<HubClient>;
  /** Starts the SDK's worker, and gives the function that stops it. */
  serve(registry: HubRegistry, logger: Logger): Promise<() => Promise<void>>;
}

export interface HubClient {
  start(name: string, input: object, id: string): Promise<unknown>;
  read(id: string): Promise<HubInstance | undefined>;
  raise(id: string, name: string, payload: object): Promise<void>;
  terminate(id: string, output: string): Promise<void>;
  purge(id: string): Promise<unknown>;
  list?(): AsyncIterable<HubInstance>;
  close(): Promise<void>;
}

/** The numbers of the protocol's `OrchestrationStatus` that are ends. */
export const hubStatus = { completed: 1, failed: 3, terminated: 5 } as const;

/** Payloads are JSON text. */
export interface HubInstance {
  readonly id: string;
  readonly name: string;
  readonly status: number;
  readonly createdAt: Date;
  readonly updatedAt: Date;
  readonly input?: string;
  readonly output?: string;
  readonly customStatus?: string;
  readonly failure?: string;
}

export interface HubRegistry {
  readonly orchestrators: ReadonlyMap<string, Orchestrator>;
  readonly activities: ReadonlyMap<string, (input: never) => Promise<object>>;
}

/** It must be async: the SDKs take a plain generator for the result. */
export type Orchestrator = (context: HubContext, input: unknown) => AsyncGenerator<HubTask, object, HubTask>;

export interface HubContext {
  isReplaying(): boolean;
  now(): number;
  timer(until: Date): HubTask;
  activity(name: string, input: object): HubTask;
  child(name: string, input: object, id: string): HubTask;
  event(name: string): HubTask;
  /** Yielding it gives the task that finished, and never throws. */
  any(tasks: HubTask[]): HubTask;
  publish(status: object): void;
  /** Events that have no listener go with it. */
  continueAsNew(input: object): void;
}

export interface HubTask {
  readonly isFailed: boolean;
  getResult(): unknown;
  getException(): Error;
}

/** The message of what an activity or a child threw, without the SDK's own words around it. */
export function failureOf(task: HubTask): string {
  return (task.getException() as { details?: { message: string } }).details?.message ?? '';
}
