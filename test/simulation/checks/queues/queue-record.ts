import type { QueueSettings } from '../../../../runtime/data/declarations.js';
import type { StoredTask } from '../../../../runtime/stores/memory/queue.js';

/** What uses a slot, or waits for one: an instance, or an attempt of one of its activities. */
export interface User {
  /** The id of the instance's first run. */
  readonly life: string;
  readonly isInstance: boolean;
  readonly key: string;
  /** The instances whose slots it may borrow, the nearest first. */
  readonly above: readonly string[];
}

/** A task of the queue, from the commit that stored it. */
export interface Ticket extends User {
  readonly workflow: string;
  readonly priority: number;
  readonly storedIn: number;
  task: StoredTask;
  /** The commit of its last grant, and the settings that then applied. */
  grantedIn?: number;
  settings?: QueueSettings;
  /** By some worker's clock its deadline may have passed, and then it is not to start. */
  isLate?: boolean;
  /** The keys that have had a turn since its own key last had one, while it could have started. */
  readonly passedBy: Set<string>;
}

/** A function that has been called and has not returned. */
export interface Running {
  readonly ticket: Ticket;
  readonly worker: string;
  readonly process: { readonly isAlive: boolean };
  /** When it was told to stop. */
  abortedAt?: number;
}

/** The simulation's own account of one queue. */
export class QueueRecord {
  /** A new object after each change. */
  settings: QueueSettings = {};
  isPaused = false;
  /** How many commits may have found that no worker declares it. */
  removals = 0;
  /** The settings that workers have brought, the newest last, and when one last had each. */
  readonly brought = new Map<string, number>();
  /** The highest `concurrency` under which anything was granted. */
  readonly loosest = { queue: 0, key: 0 };
  /** By the key of the instance's row, and `seq`. */
  readonly tickets = new Map<string, Ticket>();
  /** By life, the instances that have a slot. */
  readonly holders = new Map<string, Ticket>();
  readonly running = new Set<Running>();
  readonly starts: { readonly at: number; readonly key: string; readonly settings: QueueSettings }[] = [];
  /** The keys whose own limits held nothing back after the last commit. */
  openKeys = new Set<string>();

  constructor(readonly name: string) {}

  /** Those of suspended and stalled instances are left out. */
  get waiting(): Ticket[] {
    return [...this.tickets.values()].filter(({ task }) => task.worker === null && task.definition !== null);
  }

  get leased(): Ticket[] {
    return [...this.tickets.values()].filter(({ task }) => task.worker !== null);
  }
}

/** The fewest slots that they can do with: one that has another below it may have lent its own. */
export function slotsFor(users: readonly User[]): number {
  return users.filter((user) => !user.isInstance || !users.some(({ above }) => above.includes(user.life))).length;
}

export function summaryOf({ life, key, priority, task: { seq, activity, worker } }: Ticket): string {
  return `${life} ${activity ? `${activity} ${seq}` : 'itself'}, ${key}, priority ${priority}, worker ${worker}`;
}
