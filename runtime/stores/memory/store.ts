import type { InstanceCount, ListFilter } from '../../client/engine.js';
import { fitsFilter } from '../../client/list-filter.js';
import { takeBytes } from '../byte-limit.js';
import {
  type Changes,
  type Claimant,
  type DefinitionRow,
  type HistoryChunk,
  type InstanceRow,
  isNews,
  type ListPosition,
  type Outlook,
  type Store,
  type StoredInstance,
  type StoredResult,
  type Transaction,
  type WorkerRow,
} from '../store.js';
import { MemoryDatabase } from './database.js';
import { claimable, MemoryTransaction } from './transaction.js';

/** A store for tests, which favours plainness over speed at scale. Several may share one database. */
export class MemoryStore implements Store {
  constructor(
    private readonly database: MemoryDatabase = new MemoryDatabase(),
    private readonly now: () => number = Date.now,
  ) {}

  async begin(): Promise<Transaction> {
    const unlock = await this.database.lock();
    return new MemoryTransaction(this.database, this.now(), unlock, (changes) => this.tellOthers(changes));
  }

  async outlook(claimant: Claimant): Promise<Outlook> {
    let wakeAt: number | null = null;
    let ready = false;
    for (const row of claimable(this.database, claimant)) {
      if (row.wakeAt !== null) wakeAt = Math.min(row.wakeAt, wakeAt ?? row.wakeAt);
      ready ||= row.readyAt !== null;
    }
    return { now: this.now(), wakeAt, ready };
  }

  async find(id: string): Promise<InstanceRow | undefined> {
    return this.database.byId.get(id)?.row;
  }

  async read(id: string): Promise<StoredInstance | undefined> {
    const entry = this.database.byId.get(id);
    if (!entry) return undefined;
    const { row, payloads } = entry;
    return { row, input: payloads.get('input'), state: payloads.get('state'), result: payloads.get('result') };
  }

  async results(ids: readonly string[]): Promise<StoredResult[]> {
    return ids.flatMap((id) => {
      const entry = this.database.byId.get(id);
      if (!entry) return [];
      const { workflow, runId, details } = entry.row;
      return { id, workflow, runId, details, result: entry.payloads.get('result') };
    });
  }

  async pastResult(id: string, firstRunId: string): Promise<string | undefined> {
    return [...this.database.pastResults].find((past) => past.id === id && past.firstRunId === firstRunId)?.result;
  }

  async history(key: number, fromSeq: number, toSeq: number, mostBytes?: number): Promise<HistoryChunk[]> {
    const chunks = this.database.byKey.get(key)?.history ?? [];
    const wanted = chunks.filter((chunk) => chunk.lastSeq >= fromSeq && chunk.firstSeq <= toSeq);
    return takeBytes(wanted, ({ events }) => events, mostBytes);
  }

  async inbox(key: number, limit: number, mostBytes?: number, skip = 0): Promise<string[]> {
    return takeBytes(this.database.byKey.get(key)?.inbox.slice(skip, skip + limit) ?? [], String, mostBytes);
  }

  async list(
    filter: ListFilter,
    after: ListPosition | undefined,
    limit: number,
    mostBytes?: number,
  ): Promise<InstanceRow[]> {
    const rows = this.database
      .rows((row) => fitsFilter(row, filter) && (!after || newestFirst(after, row) < 0))
      .sort(newestFirst)
      .slice(0, limit);
    return takeBytes(rows, ({ details }) => details, mostBytes);
  }

  async count(): Promise<InstanceCount[]> {
    return [...this.database.counts.values()].filter(({ count }) => count > 0);
  }

  async workers(): Promise<{ now: number; workers: WorkerRow[] }> {
    return { now: this.now(), workers: [...this.database.workers.values()] };
  }

  async owned(worker: string): Promise<string[]> {
    return this.database.rows((row) => row.owner === worker).map((row) => row.id);
  }

  async definitions(fingerprints?: readonly string[]): Promise<DefinitionRow[]> {
    const { definitions } = this.database;
    return [...new Set(fingerprints ?? definitions.keys())].flatMap((each) => definitions.get(each)?.row ?? []);
  }

  async definitionContent(fingerprint: string): Promise<string | undefined> {
    return this.database.definitions.get(fingerprint)?.content;
  }

  watch(onChange: () => void): () => void {
    const watcher = { connection: this, onChange };
    this.database.watchers.add(watcher);
    return () => this.database.watchers.delete(watcher);
  }

  async close(): Promise<void> {}

  private tellOthers({ writes, removed, dismiss }: Changes): void {
    if (!writes.some(isNews) && removed.length === 0 && dismiss.length === 0) return;
    for (const { connection, onChange } of this.database.watchers) if (connection !== this) onChange();
  }
}

function newestFirst(a: ListPosition, b: ListPosition): number {
  return b.createdAt - a.createdAt || b.key - a.key;
}
