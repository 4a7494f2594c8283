/** A worker, as the batches see it. */
import type { Changes, Claimed, InstanceRow } from '../../stores/store.js';
import type { Batch, KnownRow } from './batch.js';

export interface Participant {
  /** Otherwise it takes no part in a batch. */
  readonly isRegistered: boolean;
  /** Whether it has results to record, or could claim something. */
  readonly hasWork: boolean;
  /** How many jobs that start an instance the next batch should take. */
  readonly roomForStarts: number;
  /** Whether it has something to read between batches. Some of that is put off until `isIdle`. */
  mustPrepare(isIdle: boolean): boolean;
  /** Never rejects. */
  prepare(): Promise<void>;
  known(id: string): KnownRow | undefined;
  /** The row, if it is so unlikely to have changed that it need not be read. */
  trusted(id: string): InstanceRow | undefined;
  join(batch: Batch, plan: Plan): Contribution;
  /** Comes before all else, whether or not a batch follows. */
  beforeBatch(): void;
  afterBatch(): void;
  /** Logs a fault that no caller is there to hear of. */
  report(error: unknown): void;
}

/** What workers may do in one batch. */
export interface Plan {
  /** Whether they may act on this instance at all. */
  mayRun(id: string): boolean;
  /** The one instance that the batch is for. */
  readonly alone?: string;
  readonly mayClaim: boolean;
  /** It is for jobs that lock, and results would get no turn in it. */
  readonly isOnlyForJobs?: true;
}

/** One worker's part in one batch. The phases come in this order. */
export interface Contribution {
  /** The instances that it has results for. */
  readonly ids: readonly string[];
  postResults(): Promise<void> | undefined;
  /** Takes its share of the instances that are awake. False if there were none. */
  giveTurns(): Promise<boolean>;
  /** Settles which instances and tasks it leases, and what it claims. */
  lease(): void;
  /** Comes before the batch's effects. */
  committed(changes: Changes, claimed: Claimed | undefined): void;
  failed(error: unknown): void;
}

/** A turn was cut off, and left the batch in no state to be committed. */
export class TurnTimeout extends Error {
  constructor(readonly instanceId: string) {
    super(`A turn of instance ${JSON.stringify(instanceId)} took too long, and was cut off`);
  }
}
