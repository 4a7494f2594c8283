import type { InstanceCount, ListFilter } from '../../client/engine.js';
import type { Status } from '../../data/status.js';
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
import { texts } from './arrays.js';
import { Database } from './database.js';
import { Keys } from './keys.js';
import { listRows } from './list.js';
import { News } from './news.js';
import { Receipts } from './receipts.js';
import { bytesBefore, type PackedRow, packedRow, unpackRow, workerRow } from './rows.js';
import { clock } from './schema.js';
import { PostgresTransaction, type Shared } from './transaction.js';

type Text = string | null;

const payload = (name: PayloadName): string =>
  `(SELECT content FROM wfc.payloads WHERE instance = i.key AND name = '${name}')`;

/** It connects, and creates or upgrades the schema `wfc`, on first use. */
export class PostgresStore implements Store {
  private readonly database: Database;
  private readonly shared: Shared;

  constructor(url: string) {
    const database = new Database(url);
    const receipts = new Receipts(database);
    const news = new News(database, receipts.store);
    this.database = database;
    this.shared = { database, receipts, news, keys: new Keys(database) };
  }

  async begin(): Promise<Transaction> {
    return new PostgresTransaction(this.shared);
  }

  async outlook({ worker, workflows }: Claimant): Promise<Outlook> {
    const [now, wakeAt, readyAt] = await this.onlyRow<[number, number | null, number | null]>(
      `SELECT ${clock},
         min((SELECT wake_at FROM wfc.instances
           WHERE workflow = name AND wake_at IS NOT NULL AND (owner IS NULL OR owner = $2) ORDER BY 1 LIMIT 1)),
         min((SELECT ready_at FROM wfc.instances WHERE workflow = name AND ready_at IS NOT NULL ORDER BY 1 LIMIT 1))
       FROM unnest($1::text[]) AS names (name)`,
      [texts(workflows), worker],
    );
    return { now, wakeAt, ready: readyAt !== null };
  }

  async find(id: string): Promise<InstanceRow | undefined> {
    const [found] = await this.database.query<[PackedRow]>(`SELECT ${packedRow} FROM wfc.instances i WHERE id = $1`, [
      id,
    ]);
    return found && unpackRow(found[0]);
  }

  async read(id: string): Promise<StoredInstance | undefined> {
    const [found] = await this.database.query<[PackedRow, Text, Text, Text]>(
      `SELECT ${packedRow}, ${payload('input')}, ${payload('state')}, ${payload('result')}
       FROM wfc.instances i WHERE id = $1`,
      [id],
    );
    if (!found) return undefined;
    const [row, input, state, result] = found;
    return { row: unpackRow(row), input: input ?? undefined, state: state ?? undefined, result: result ?? undefined };
  }

  async results(ids: readonly string[]): Promise<StoredResult[]> {
    const rows = await this.database.query<[string, string, string, string, Text]>(
      `SELECT id, workflow, run_id, details, ${payload('result')} FROM wfc.instances i WHERE id = ANY ($1::text[])`,
      [texts(ids)],
    );
    return rows.map(([id, workflow, runId, details, json]) => ({
      id,
      workflow,
      runId,
      details,
      result: json ?? undefined,
    }));
  }

  async pastResult(id: string, firstRunId: string): Promise<string | undefined> {
    const text = 'SELECT content FROM wfc.past_results WHERE id = $1 AND first_run_id = $2';
    return (await this.database.query<[string]>(text, [id, firstRunId]))[0]?.[0];
  }

  async history(
    key: number,
    fromSeq: number,
    toSeq: number,
    mostBytes = Number.MAX_SAFE_INTEGER,
  ): Promise<HistoryChunk[]> {
    const rows = await this.database.query<[number, number, string]>(
      `SELECT first_seq, last_seq, events FROM (
         SELECT *, ${bytesBefore('events', 'ORDER BY last_seq')} AS bytes FROM wfc.history
         WHERE instance = $1 AND first_seq <= $3 AND last_seq BETWEEN $2
           AND coalesce((SELECT last_seq FROM wfc.history WHERE instance = $1 AND last_seq >= $3 ORDER BY 1 LIMIT 1), $3)
       ) AS chunks WHERE bytes < $4 ORDER BY last_seq`,
      [key, fromSeq, Math.min(toSeq, Number.MAX_SAFE_INTEGER), mostBytes],
    );
    return rows.map(([firstSeq, lastSeq, events]) => ({ firstSeq, lastSeq, events }));
  }

  async inbox(key: number, limit: number, mostBytes = Number.MAX_SAFE_INTEGER, skip = 0): Promise<string[]> {
    const text = `SELECT message FROM (
        SELECT *, ${bytesBefore('message', 'ORDER BY position')} AS bytes
        FROM (SELECT * FROM wfc.inbox WHERE instance = $1 ORDER BY position LIMIT $2 OFFSET $3) AS page
      ) AS messages WHERE bytes < $4 ORDER BY position`;
    return (await this.database.query<[string]>(text, [key, limit, skip, mostBytes])).flat();
  }

  list(
    filter: ListFilter,
    after: ListPosition | undefined,
    limit: number,
    mostBytes = Number.MAX_SAFE_INTEGER,
  ): Promise<InstanceRow[]> {
    return listRows(this.database, filter, after, limit, mostBytes);
  }

  async count(): Promise<InstanceCount[]> {
    const rows = await this.database.query<[string, number, Status, number]>(
      `SELECT workflow, version, status, sum(count)::bigint FROM wfc.counts
       GROUP BY 1, 2, 3 HAVING sum(count) > 0 ORDER BY 1, 2, 3`,
    );
    return rows.map(([workflow, version, status, count]) => ({ workflow, version: version || null, status, count }));
  }

  async workers(): Promise<{ now: number; workers: WorkerRow[] }> {
    const text = `SELECT ${clock}, coalesce(json_agg(${workerRow}), '[]') FROM wfc.workers w`;
    const [now, workers] = await this.onlyRow<[number, WorkerRow[]]>(text);
    return { now, workers };
  }

  async owned(worker: string): Promise<string[]> {
    return (await this.database.query<[string]>('SELECT id FROM wfc.instances WHERE owner = $1', [worker])).flat();
  }

  async definitions(fingerprints?: readonly string[]): Promise<DefinitionRow[]> {
    type Found = [string, string, number, number];
    const all = 'SELECT fingerprint, workflow, version, saved_at FROM wfc.definitions';
    const rows = await (fingerprints
      ? this.database.query<Found>(`${all} WHERE fingerprint = ANY ($1::text[])`, [texts(fingerprints)])
      : this.database.query<Found>(all));
    return rows.map(([fingerprint, workflow, version, savedAt]) => ({ fingerprint, workflow, version, savedAt }));
  }

  async definitionContent(fingerprint: string): Promise<string | undefined> {
    const text = 'SELECT content FROM wfc.definitions WHERE fingerprint = $1';
    return (await this.database.query<[string]>(text, [fingerprint]))[0]?.[0];
  }

  watch(onChange: () => void): () => void {
    return this.shared.news.watch(onChange);
  }

  async close(): Promise<void> {
    await Promise.all([this.shared.news.close(), this.shared.receipts.close()]);
    await this.database.close();
  }

  private async onlyRow<Row extends unknown[]>(text: string, values?: unknown[]): Promise<Row> {
    return (await this.database.query<Row>(text, values))[0] as Row;
  }
}
