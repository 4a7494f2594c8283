import type { InstanceCount, ListFilter } from '../../client/engine.js';
import { takeBytes } from '../byte-limit.js';
import type {
  Claimant,
  DefinitionRow,
  HistoryChunk,
  InstanceRow,
  ListPosition,
  Outlook,
  PayloadName,
  Store,
  StoredInstance,
  StoredResult,
  Transaction,
  WorkerRow,
} from '../store.js';
import { Connection } from './connection.js';
import { LastCommit } from './last-commit.js';
import { listRows } from './list.js';
import { payloadTables, workerColumns } from './schema.js';
import { SqliteTransaction, selectById } from './transaction.js';
import { watchForCommits } from './watch.js';

export interface SqliteStoreOptions {
  /** Refuses to make a new file. */
  readonly mustExist?: boolean;
  /** How many milliseconds to wait for another process's lock. 10 seconds by default. */
  readonly lockTimeout?: number;
  readonly now?: () => number;
}

const selectOutlook = `SELECT
    min((SELECT wake_at FROM instances WHERE workflow = value AND wake_at IS NOT NULL AND (owner IS NULL OR owner = ?)
      ORDER BY wake_at LIMIT 1)) AS wakeAt,
    max(EXISTS (SELECT 1 FROM instances WHERE workflow = value AND ready_at IS NOT NULL)) AS ready
  FROM json_each(?)`;

/** A store in one file, which the processes of one machine may share. */
export class SqliteStore implements Store {
  private readonly connection: Connection;
  private readonly now: () => number;
  private readonly lastCommit = new LastCommit();

  constructor(path: string, { mustExist = false, lockTimeout = 10_000, now = Date.now }: SqliteStoreOptions = {}) {
    this.connection = new Connection(path, { mustExist, lockTimeout });
    this.now = now;
  }

  begin(): Promise<Transaction> {
    return this.connection.attempt(() => {
      this.connection.begin();
      return new SqliteTransaction(this.connection, this.now, this.lastCommit);
    });
  }

  outlook({ worker, workflows }: Claimant): Promise<Outlook> {
    return this.connection.attempt(() => {
      type Found = { wakeAt: number | null; ready: number | null };
      const found = this.connection.row<Found>(selectOutlook, worker, JSON.stringify(workflows));
      return { now: this.now(), wakeAt: found?.wakeAt ?? null, ready: found?.ready === 1 };
    });
  }

  find(id: string): Promise<InstanceRow | undefined> {
    return this.connection.attempt(() => this.connection.row(selectById, id));
  }

  read(id: string): Promise<StoredInstance | undefined> {
    return this.connection.read(() => {
      const row = this.connection.row<InstanceRow>(selectById, id);
      if (!row) return undefined;
      const payload = (name: PayloadName): string | undefined =>
        this.connection.value(`SELECT json FROM ${payloadTables[name]} WHERE instance = ?`, row.key);
      return { row, input: payload('input'), state: payload('state'), result: payload('result') };
    });
  }

  results(ids: readonly string[]): Promise<StoredResult[]> {
    const sql = `SELECT id, workflow, run_id AS runId, details, json AS result
      FROM instances LEFT JOIN results ON instance = key WHERE id = ?`;
    return this.connection.read(() =>
      ids.flatMap((id) => {
        const found = this.connection.row<StoredResult>(sql, id);
        return found ? { ...found, result: found.result ?? undefined } : [];
      }),
    );
  }

  pastResult(id: string, firstRunId: string): Promise<string | undefined> {
    const sql = 'SELECT json FROM past_results WHERE id = ? AND first_run_id = ?';
    return this.connection.attempt(() => this.connection.value(sql, id, firstRunId));
  }

  history(key: number, fromSeq: number, toSeq: number, mostBytes?: number): Promise<HistoryChunk[]> {
    const lastChunk = 'SELECT min(last_seq) FROM history WHERE instance = ? AND last_seq >= ?';
    const sql = `SELECT first_seq AS firstSeq, last_seq AS lastSeq, events FROM history
      WHERE instance = ? AND last_seq BETWEEN ? AND coalesce((${lastChunk}), ?) ORDER BY last_seq`;
    return this.connection.attempt(() => {
      const chunks = this.connection.iterate<HistoryChunk>(sql, key, fromSeq, key, toSeq, toSeq);
      return takeBytes(chunks, ({ events }) => events, mostBytes);
    });
  }

  inbox(key: number, limit: number, mostBytes?: number, skip = 0): Promise<string[]> {
    const sql = 'SELECT message FROM inbox WHERE instance = ? ORDER BY position LIMIT ? OFFSET ?';
    return this.connection.attempt(() => {
      const rows = this.connection.iterate<{ message: string }>(sql, key, limit, skip);
      return takeBytes(rows, ({ message }) => message, mostBytes).map(({ message }) => message);
    });
  }

  list(filter: ListFilter, after: ListPosition | undefined, limit: number, mostBytes?: number): Promise<InstanceRow[]> {
    return this.connection.read(() =>
      takeBytes(listRows(this.connection, filter, after, limit), ({ details }) => details, mostBytes),
    );
  }

  count(): Promise<InstanceCount[]> {
    const sql = 'SELECT workflow, nullif(version, 0) AS version, status, count FROM counts WHERE count > 0';
    return this.connection.attempt(() => this.connection.rows(sql));
  }

  workers(): Promise<{ now: number; workers: WorkerRow[] }> {
    const sql = `SELECT ${workerColumns} FROM workers`;
    return this.connection.attempt(() => ({ now: this.now(), workers: this.connection.rows<WorkerRow>(sql) }));
  }

  owned(worker: string): Promise<string[]> {
    return this.connection.attempt(() => this.connection.values('SELECT id FROM instances WHERE owner = ?', worker));
  }

  definitions(fingerprints?: readonly string[]): Promise<DefinitionRow[]> {
    const all = 'SELECT fingerprint, workflow, version, saved_at AS savedAt FROM definitions';
    const some = `${all} WHERE fingerprint IN (SELECT value FROM json_each(?))`;
    return this.connection.attempt(() =>
      fingerprints ? this.connection.rows(some, JSON.stringify(fingerprints)) : this.connection.rows(all),
    );
  }

  definitionContent(fingerprint: string): Promise<string | undefined> {
    const sql = 'SELECT json FROM definitions WHERE fingerprint = ?';
    return this.connection.attempt(() => this.connection.value(sql, fingerprint));
  }

  watch(onChange: () => void): () => void {
    return watchForCommits(this.connection, onChange);
  }

  async close(): Promise<void> {
    this.connection.close();
  }
}
