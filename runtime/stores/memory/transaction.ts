import type { Changes, Claimed, InstanceRow, PayloadName, Transaction, WorkerRow } from '../store.js';
import { checkChanges } from './conflicts.js';
import { earliest, type MemoryDatabase } from './database.js';
import { runQueueStep } from './queues.js';

export class MemoryTransaction implements Transaction {
  readonly now: number;

  constructor(
    private readonly database: MemoryDatabase,
    private readonly clock: () => number,
    /** Absent if it is optimistic. */
    private readonly unlock: (() => void) | undefined,
    private readonly onCommit: (changes: Changes) => void,
  ) {
    this.now = clock();
  }

  async rows(ids: readonly string[]): Promise<InstanceRow[]> {
    return ids.flatMap((id) => this.database.byId.get(id)?.row ?? []);
  }

  async children(parentId: string): Promise<InstanceRow[]> {
    return this.database.rows((row) => row.parentId === parentId);
  }

  async lockEnded(workflows: readonly string[], endedBy: number, limit: number): Promise<InstanceRow[]> {
    const rows = this.database.rows((row) => workflows.includes(row.workflow));
    return earliest(rows, 'endedAt', endedBy, limit);
  }

  async lockWorker(id: string): Promise<WorkerRow | undefined> {
    return this.database.workers.get(id);
  }

  async lockMark(name: string): Promise<string | undefined> {
    return this.database.marks.get(name);
  }

  async histories(keys: readonly number[]): Promise<string[][]> {
    return keys.map((key) => this.database.byKey.get(key)?.history.map((chunk) => chunk.events) ?? []);
  }

  async inboxes(keys: readonly number[]): Promise<string[][]> {
    return keys.map((key) => this.database.byKey.get(key)?.inbox.slice() ?? []);
  }

  async payloads(keys: readonly number[], name: PayloadName): Promise<(string | undefined)[]> {
    return keys.map((key) => this.database.byKey.get(key)?.payloads.get(name));
  }

  async hasEventIds(events: readonly (readonly [string, string])[]): Promise<boolean[]> {
    return events.map(([id, eventId]) => this.database.eventIds.get(id)?.has(eventId) ?? false);
  }

  async commit(changes: Changes): Promise<Claimed> {
    const unlock = this.unlock ?? (await this.database.lock());
    let claimed: Claimed;
    try {
      checkChanges(this.database, changes);
      claimed = this.database.apply(changes, this.clock());
      if (changes.queues) claimed = { ...claimed, queues: runQueueStep(this.database, changes.queues, this.clock()) };
    } finally {
      unlock();
    }
    this.onCommit(changes);
    return claimed;
  }

  async rollback(): Promise<void> {
    this.unlock?.();
  }
}
