import type { QueueStatus, QueueStep } from '../queue-tables.js';
import type { Changes, Claimed, InstanceRow, PayloadName, Transaction, TransactionMode, WorkerRow } from '../store.js';
import type { Connection } from './connection.js';
import { onlyWindsDown } from './disk-space.js';
import { conflict } from './errors.js';
import { childRows, endedRows, isCurrent, rowById } from './instances.js';
import { loadQueues } from './load-queues.js';
import { withinTransaction } from './open-file.js';
import { payloadTables } from './schema.js';
import { writeChanges } from './write.js';
import type { WrittenRows } from './written-rows.js';

/** The file has one write lock. A locking transaction holds it from its start, and an optimistic one inside `commit`. */
export class SqliteTransaction implements Transaction {
  readonly now: number;
  private hasLock = false;

  constructor(
    private readonly connection: Connection,
    private readonly mode: TransactionMode,
    private readonly clock: () => number,
    private readonly written: WrittenRows,
    private readonly onDismissal: () => void,
  ) {
    if (mode === 'locking') this.lock();
    else connection.checkFiles();
    this.now = clock();
  }

  rows(ids: readonly string[], known?: (id: string) => InstanceRow | undefined): Promise<InstanceRow[]> {
    const { connection, written } = this;
    const read = (): InstanceRow[] => {
      const rows: InstanceRow[] = [];
      let isChecked = false;
      for (const id of ids) {
        const last = known?.(id);
        if (last && !isChecked) {
          written.check(connection.dataVersion());
          isChecked = true;
        }
        const row = last && (written.has(last) || isCurrent(connection, last)) ? last : rowById(connection, id);
        if (row) rows.push(row);
      }
      return rows;
    };
    // Outside a transaction, each statement takes and frees a lock of its own.
    return ids.length > 1 ? connection.read(read) : connection.attempt(read);
  }

  children(parentId: string): Promise<InstanceRow[]> {
    return this.connection.attempt(() => childRows(this.connection, parentId));
  }

  lockEnded(workflows: readonly string[], endedBy: number, limit: number): Promise<InstanceRow[]> {
    return this.connection.attempt(() => endedRows(this.connection, workflows, endedBy, limit));
  }

  lockWorker(id: string): Promise<WorkerRow | undefined> {
    return this.connection.attempt(() => this.connection.row('SELECT id, definitions FROM workers WHERE id = ?', id));
  }

  lockMark(name: string): Promise<string | undefined> {
    return this.connection.attempt(() => this.connection.value('SELECT json FROM marks WHERE name = ?', name));
  }

  histories(keys: readonly number[]): Promise<string[][]> {
    const sql = 'SELECT events FROM history WHERE instance = ? ORDER BY last_seq';
    return this.connection.read(() => keys.map((key) => this.connection.values(sql, key)));
  }

  inboxes(keys: readonly number[]): Promise<string[][]> {
    const sql = 'SELECT message FROM inbox WHERE instance = ? ORDER BY position';
    return this.connection.read(() => keys.map((key) => this.connection.values(sql, key)));
  }

  payloads(keys: readonly number[], name: PayloadName): Promise<(string | undefined)[]> {
    const sql = `SELECT json FROM ${payloadTables[name]} WHERE instance = ?`;
    return this.connection.read(() => keys.map((key) => this.connection.value<string>(sql, key)));
  }

  hasEventIds(events: readonly (readonly [string, string])[]): Promise<boolean[]> {
    const sql = 'SELECT 1 FROM event_ids WHERE instance_id = ? AND id = ?';
    return this.connection.read(() => events.map((ids) => this.connection.value(sql, ...ids) !== undefined));
  }

  commit(changes: Changes): Promise<Claimed> {
    const step = changes.queues;
    return step ? this.commitWithQueues(changes, step) : this.write(changes);
  }

  async rollback(): Promise<void> {
    this.unlock();
  }

  private async commitWithQueues(changes: Changes, step: QueueStep): Promise<Claimed> {
    const { runQueueStep } = await loadQueues();
    return this.write(changes, (now) => runQueueStep(this.connection, step, now));
  }

  private write(changes: Changes, runQueues?: (now: number) => QueueStatus[]): Promise<Claimed> {
    const { connection } = this;
    const writeAll = (): Claimed => {
      const claimed = writeChanges(connection, changes, this.clock());
      return runQueues ? { ...claimed, queues: runQueues(this.clock()) } : claimed;
    };
    return connection.attempt(() => {
      if (this.mode === 'optimistic') this.lock(withinTransaction);
      if (!this.hasLock) throw conflict('the lock was given up');
      let claimed: Claimed;
      try {
        claimed = connection.commit(writeAll, onlyWindsDown(changes));
      } catch (error) {
        this.written.forget();
        throw error;
      } finally {
        this.unlock();
      }
      this.written.remember(changes, claimed);
      if (changes.dismiss.length > 0) this.onDismissal();
      return claimed;
    });
  }

  private lock(mostAgeOfCheck?: number): void {
    this.connection.begin(mostAgeOfCheck);
    this.hasLock = true;
  }

  private unlock(): void {
    if (this.hasLock) this.connection.rollback();
    this.hasLock = false;
  }
}
