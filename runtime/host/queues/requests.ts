/** What one batch asks of the named queues. `step.ts` carries it out, inside the commit. */
import type { QueueSettings } from '../../data/declarations.js';
import type { LeasedTask, Place, TaskKind } from '../../stores/queue-tables.js';
import type { TaskId } from '../../stores/store.js';
import type { Instance } from '../instance/instance.js';
import type { TaskBody } from '../worker/task.js';

export interface Arrival {
  readonly instance: Instance;
  readonly seq: number;
  readonly definition: string;
  readonly activity: string;
  readonly place: Place;
  readonly deadline: number | null;
  readonly body: string;
  /** What a worker of this process would read from that. */
  readonly parsed?: TaskBody | undefined;
  /** These two only for a task that comes from another place. */
  readonly crashes?: number;
  readonly wasLeased?: boolean;
  /** Its place among all that the batch has done. */
  readonly order: number;
}

/** The tasks that a worker takes from a queue. This shape is stored. */
export interface Abilities {
  /** How their `definition` may begin. */
  readonly definitions: readonly string[];
  readonly activities: readonly string[];
  /** Of those two. */
  readonly digest: string;
}

/** By slot: how many a worker has, and how many of those that it was granted it has yet to start. */
export type Holdings = Record<string, [held: number, starting: number]>;

/** Tasks for which a worker has room together: by their crashes, or the requests of instances for their own slots. */
export type Group = number | 'instances';

export interface Grant extends TaskId, LeasedTask, Pick<Arrival, 'parsed' | 'deadline'> {
  readonly kind: TaskKind;
  readonly slot: string;
  /** It counts against a rate, and the worker must say when it has started it. */
  readonly isRated: boolean;
}

/** A worker's part. */
export interface Claim {
  readonly worker: string;
  /** Rises with each of its claims, so that one which is committed late changes nothing. */
  readonly number: number;
  readonly abilities: Abilities;
  /** All that it still has. What it leaves out is freed. */
  readonly holdings: Holdings;
  /** Those that it knows to be among them. Their records are read early, and nothing else depends on it. */
  readonly freedSlots: ReadonlySet<string>;
  readonly room: ReadonlyMap<Group, number>;
  /** Set by the step. `spent` are the groups for which it had room left, and nothing more could start. */
  result?: { readonly grants: readonly Grant[]; readonly spent: readonly Group[] };
}

export interface Joining {
  readonly worker: string;
  readonly abilities: Abilities;
  readonly settings: QueueSettings;
  readonly workflows: readonly string[];
  /** Its settings apply only where no other worker has any. */
  readonly isGuest: boolean;
}

/** A slot that passes from a worker to an instance, which is named by `holderName`. */
export interface Handover {
  readonly worker: string;
  readonly slot: string;
  readonly isRated: boolean;
  readonly instance: string;
}

export class QueueRequest {
  readonly joining: Joining[] = [];
  readonly claims: Claim[] = [];
  readonly handedOver: Handover[] = [];
  /** The instances that have had the first turn in a slot that counts against a rate. */
  readonly started: string[] = [];
  /** The instances whose slots count for another key from now on. */
  readonly rekeyed: { readonly instance: string; readonly key: string }[] = [];
  /** The instances that give their slots back. */
  readonly ended: string[] = [];
  isPaused: boolean | undefined;
  /** Who set that. */
  by?: string | undefined;
  /** Unless a worker declares the queue, it is to have no limits from now on. */
  isRemoved = false;
  /** Kinds of task that no worker can run, whose lanes may be empty by now. */
  readonly unserved: TaskKind[] = [];
}

export class QueueRequests {
  readonly byQueue = new Map<string, QueueRequest>();
  readonly arrivals: Arrival[] = [];
  /** Instances whose stored tasks may have come to wait under another definition. */
  readonly requeued: Instance[] = [];
  /** Those among them whose `lenders` have changed. */
  readonly relent: Instance[] = [];
  /** Whether any of the batch's `releasedTasks` may be of a named queue. */
  hasReleasedTasks = false;
  /** Set by the step: the time at which it ran. */
  now = 0;

  of(name: string): QueueRequest {
    const request = this.byQueue.get(name) ?? new QueueRequest();
    this.byQueue.set(name, request);
    return request;
  }
}
