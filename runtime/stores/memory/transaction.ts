import type { Changes, Claim, Claimant, InstanceRow, PayloadName, Transaction, WorkerRow } from '../store.js';
import type { MemoryDatabase } from './database.js';

/** The rows with a `wakeAt` or a `readyAt` that a worker may take. */
export function claimable(database: MemoryDatabase, { worker, workflows }: Claimant): InstanceRow[] {
  return database.rows((row) => workflows.includes(row.workflow) && (row.owner ?? worker) === worker, database.waking);
}

export class MemoryTransaction implements Transaction {
  constructor(
    private readonly database: MemoryDatabase,
    readonly now: number,
    private readonly unlock: () => void,
    private readonly onCommit: (changes: Changes) => void,
  ) {}

  async lock(ids: readonly string[]): Promise<InstanceRow[]> {
    return ids.flatMap((id) => this.database.byId.get(id)?.row ?? []);
  }

  async claim(claim: Claim): Promise<InstanceRow[]> {
    const rows = claimable(this.database, claim);
    return [
      ...earliest(rows, 'wakeAt', claim.dueBy ?? this.now, claim.due),
      ...earliest(rows, 'readyAt', Number.POSITIVE_INFINITY, claim.ready),
    ];
  }

  async lockChildren(parentId: string): Promise<InstanceRow[]> {
    return this.database.rows((row) => row.parentId === parentId);
  }

  async claimEnded(workflows: readonly string[], endedBy: number, limit: number): Promise<InstanceRow[]> {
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

  async commit(changes: Changes): Promise<void> {
    this.database.apply(changes, this.now);
    this.unlock();
    this.onCommit(changes);
  }

  async rollback(): Promise<void> {
    this.unlock();
  }
}

function earliest(
  rows: InstanceRow[],
  time: 'wakeAt' | 'readyAt' | 'endedAt',
  by: number,
  limit: number,
): InstanceRow[] {
  return rows
    .filter((row) => (row[time] ?? Number.NaN) <= by)
    .sort((a, b) => Number(a[time]) - Number(b[time]) || a.key - b.key)
    .slice(0, limit);
}
