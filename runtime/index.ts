export type { TransactionClient, TransactionContext } from './activities/transaction-context.js';
export { RequestFailed, RequestTimeout } from './client/asking.js';
export { BulkStopped } from './client/bulk/stopped.js';
export type { BulkOptions, BulkProgress, BulkResult } from './client/bulk/types.js';
export type { Role } from './client/calls/roles.js';
export type {
  CallerTransaction,
  DatabaseOptions,
  Engine,
  EngineOptions,
  HistoryEvent,
  InstanceDescription,
  InstanceSummary,
  InstanceView,
  QueueDescription,
} from './client/engine.js';
export { createQueueClient, type QueueClient, QueueNotFound } from './client/queues.js';
export type {
  AskOptions,
  ByOption,
  DescriptionBeforeFirstTurn,
  DescriptionOf,
  DescriptionOnVersion,
  Handle,
  HistoryOptions,
  ListOptions,
  PublishOptions,
  RaiseOptions,
  RescueOptions,
  RestartOptions,
  ResultOptions,
  RetryOptions,
  Selection,
  StartOptions,
  StopOptions,
  ViewOf,
  WatchOptions,
  WorkflowClient,
} from './client/types.js';
export type { ActivityContext, Logger, ProgressContext, Worker, WorkerOptions } from './client/worker.js';
export type { Duration } from './data/duration.js';
export {
  InstanceExists,
  InstanceFinished,
  InstanceNotFound,
  InvalidData,
  InvalidStatus,
  LimitExceeded,
  ResultTimeout,
  WorkflowFailed,
} from './data/errors.js';
export type { Limits } from './data/limits.js';
export type { ErrorRecord, Status, Thrown, Waiting } from './data/status.js';
export type { Caller } from './http/access/caller.js';
export { StoreError } from './stores/store-error.js';
