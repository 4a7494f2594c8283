import type { Changes, Claim, InstanceRow, PayloadName, Transaction, WorkerRow } from '../store.js';
import type { Connection } from './connection.js';
import { onlyWindsDown } from './disk-space.js';
import type { LastCommit } from './last-commit.js';
import { payloadTables, rowColumns, workerColumns } from './schema.js';
import { writeChanges } from './write.js';

export const selectById = `SELECT ${rowColumns} FROM instances WHERE id = ?`;
export const selectByKey = `SELECT ${rowColumns} FROM instances WHERE key = ?`;

const selectDue = `SELECT key, wake_at AS time FROM instances
  WHERE workflow = ? AND wake_at <= ? AND (owner IS NULL OR owner = ?) ORDER BY wake_at LIMIT ?`;
const selectReady = `SELECT key, ready_at AS time FROM instances
  WHERE workflow = ? AND ready_at IS NOT NULL ORDER BY ready_at LIMIT ?`;
const selectEnded = `SELECT key, ended_at AS time FROM instances
  WHERE workflow = ? AND ended_at <= ? ORDER BY ended_at LIMIT ?`;

/** Holds the file's one write lock from its start, so every row is locked already. */
export class SqliteTransaction implements Transaction {
  readonly now: number;
  private isOver = false;

  constructor(
    private readonly connection: Connection,
    private readonly clock: () => number,
    private readonly lastCommit: LastCommit,
  ) {
    this.now = clock();
  }

  lock(ids: readonly string[], known?: (id: string) => InstanceRow | undefined): Promise<InstanceRow[]> {
    return this.connection.attempt(() => {
      this.lastCommit.check(this.connection.dataVersion());
      const rows: InstanceRow[] = [];
      for (const id of ids) {
        const last = known?.(id);
        const row = last && this.isCurrent(last) ? last : this.connection.row<InstanceRow>(selectById, id);
        if (row) rows.push(row);
      }
      return rows;
    });
  }

  claim({ worker, workflows, dueBy = this.now, due, ready }: Claim): Promise<InstanceRow[]> {
    return this.connection.attempt(() => [
      ...this.earliest(selectDue, workflows, [dueBy, worker], due),
      ...this.earliest(selectReady, workflows, [], ready),
    ]);
  }

  lockChildren(parentId: string): Promise<InstanceRow[]> {
    const sql = `SELECT ${rowColumns} FROM instances WHERE parent_id = ?`;
    return this.connection.attempt(() => this.connection.rows(sql, parentId));
  }

  claimEnded(workflows: readonly string[], endedBy: number, limit: number): Promise<InstanceRow[]> {
    return this.connection.attempt(() => this.earliest(selectEnded, workflows, [endedBy], limit));
  }

  lockWorker(id: string): Promise<WorkerRow | undefined> {
    return this.connection.attempt(() => this.connection.row(`SELECT ${workerColumns} FROM workers WHERE id = ?`, id));
  }

  lockMark(name: string): Promise<string | undefined> {
    return this.connection.attempt(() => this.connection.value('SELECT json FROM marks WHERE name = ?', name));
  }

  histories(keys: readonly number[]): Promise<string[][]> {
    const sql = 'SELECT events FROM history WHERE instance = ? ORDER BY last_seq';
    return this.connection.attempt(() => keys.map((key) => this.connection.values(sql, key)));
  }

  inboxes(keys: readonly number[]): Promise<string[][]> {
    const sql = 'SELECT message FROM inbox WHERE instance = ? ORDER BY position';
    return this.connection.attempt(() => keys.map((key) => this.connection.values(sql, key)));
  }

  payloads(keys: readonly number[], name: PayloadName): Promise<(string | undefined)[]> {
    const sql = `SELECT json FROM ${payloadTables[name]} WHERE instance = ?`;
    return this.connection.attempt(() => keys.map((key) => this.connection.value<string>(sql, key)));
  }

  hasEventIds(events: readonly (readonly [string, string])[]): Promise<boolean[]> {
    const sql = 'SELECT 1 FROM event_ids WHERE instance_id = ? AND id = ?';
    return this.connection.attempt(() => events.map((ids) => this.connection.value(sql, ...ids) !== undefined));
  }

  commit(changes: Changes): Promise<void> {
    return this.connection.attempt(() => {
      try {
        this.lastCommit.forget();
        const write = (): void => writeChanges(this.connection, changes, this.clock());
        this.connection.commit(write, onlyWindsDown(changes));
        this.lastCommit.remember(changes);
      } finally {
        this.end();
      }
    });
  }

  async rollback(): Promise<void> {
    this.end();
  }

  private end(): void {
    if (!this.isOver) this.connection.rollback();
    this.isOver = true;
  }

  private isCurrent(row: InstanceRow): boolean {
    if (this.lastCommit.wrote(row)) return true;
    const sql = 'SELECT 1 FROM instances WHERE key = ? AND revision = ? AND run_id = ?';
    return this.connection.value(sql, row.key, row.revision, row.runId) !== undefined;
  }

  /** The indexes are by workflow, so that a worker never reads past the rows of workflows that it does not run. */
  private earliest(
    sql: string,
    workflows: readonly string[],
    bounds: (string | number)[],
    limit: number,
  ): InstanceRow[] {
    if (limit === 0) return [];
    return workflows
      .flatMap((workflow) => this.connection.rows<{ key: number; time: number }>(sql, workflow, ...bounds, limit))
      .sort((a, b) => a.time - b.time || a.key - b.key)
      .slice(0, limit)
      .flatMap(({ key }) => this.connection.row<InstanceRow>(selectByKey, key) ?? []);
  }
}
