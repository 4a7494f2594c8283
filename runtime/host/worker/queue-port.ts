/** What the rest of a worker sees of `queues/`, which is loaded only where there are named queues. */
import type { Json } from '../../data/json.js';
import type { Place, QueuesNow, TaskKind } from '../../stores/queue-tables.js';
import type { Claimed, WorkerRow } from '../../stores/store.js';
import type { Workflow } from '../../workflow/program.js';
import type { Batch } from '../batch/batch.js';
import type { QueueEntry } from '../instance/details.js';
import type { Instance } from '../instance/instance.js';
import type { LiveRun } from './live-run.js';
import type { Task } from './task.js';

/** Of the instances that have had turns in a batch. */
export type Runs = ReadonlyMap<Instance, { readonly run: LiveRun | undefined }>;

export interface PlacementPort {
  seeWorkers(workers: readonly (WorkerRow & { readonly isAlive: boolean })[]): Promise<void>;
  /** `undefined` for an activity with no queue. Throws `InvalidData`. */
  placeOfCall(instance: Instance, workflow: Workflow, activity: string, input: Json): Place | undefined;
  /** Where this build would queue the task, if that is not where it was taken from. */
  newEntryOf(task: Task, input: Json): QueueEntry | undefined;
  limitsWorkflow(workflow: string): boolean;
  /** Queues the instance, unless it has the right slot. Throws if its input gives no entry. */
  enter(batch: Batch, instance: Instance, input: Json): void;
}

export interface WorkerQueuesPort {
  readonly placement: PlacementPort;
  /** Whether it has something to tell the store, or instances to give their slots. */
  readonly hasWork: boolean;
  /** Whether a claim is likely to give it instances, whose first turns then follow. */
  readonly offersInstances: boolean;
  /** The kinds of task of its workflows that wait in named queues, and for which it has no code. */
  readonly unknownKinds: readonly (TaskKind & { readonly queue: string })[];
  /** For the commit that registers the worker. */
  join(batch: Batch): void;
  see(queues: QueuesNow): void;
  /** For those with `movesTo`. After the batch's turns, which may have cancelled some. */
  move(batch: Batch, tasks: readonly Task[], runs: Runs): void;
  /** Whether the last tasks that it brought to the queue could start at once. */
  isFlowing(queue: string): boolean;
  /** After the batch's arrivals, and before the dispatcher shares out the slots. */
  prepare(batch: Batch, results: readonly Task[]): QueueClaims;
  /** For when it does not know what a commit has granted it. */
  doubt(): void;
  /** Has the lanes of such a kind deleted if they are empty. */
  tidy(kind: TaskKind & { readonly queue: string }): void;
  sweep(): void;
  /** It will take nothing more, so others need leave it no slots. */
  stop(): void;
  /** Its leases are gone. */
  reset(): void;
}

/** One worker's claims in one batch. */
export interface QueueClaims {
  /** Gives whether it made any. */
  submit(shares: ReadonlyMap<object, number>, mayClaim: boolean): boolean;
  committed(claimed: Claimed | undefined): void;
  failed(): void;
}
