import type { RecordChanges, RecordRow } from '../../stores/records.js';
import type { Store } from '../../stores/store.js';
import type { Batch } from '../batch/batch.js';

export type NewRecord = Pick<RecordRow, 'id' | 'content'> & Partial<RecordRow>;

interface Entry {
  /** As the store has it. */
  before: RecordRow | undefined;
  row: RecordRow | undefined;
}

/** A list as the batch sees it: the part of it that was read, and what the batch has added. */
interface List {
  stored: RecordRow[];
  /** How many of `stored` have left it. */
  passed: number;
  isWhole: boolean;
  readonly added: Set<string>;
}

/** Few, since a record may be large and one is nearly always enough. */
const firstPage = 2;

export function recordsOf(batch: Batch): BatchRecords {
  batch.records ??= new BatchRecords(batch.environment.store);
  return batch.records as BatchRecords;
}

/** The records that one batch has read, with what it has done to them. Its commit fails if another changed those first. */
export class BatchRecords {
  /** For whoever keeps what it has changed in another form. */
  beforeChanges: (() => void) | undefined;
  private readonly entries = new Map<string, Entry>();
  private readonly lists = new Map<string, List>();
  private readonly cleared = new Set<string>();
  private readonly exclusive = new Map<string, string>();
  private readonly wantedIds = new Set<string>();
  private readonly wantedLists = new Set<string>();

  constructor(private readonly store: Store) {}

  /** Has it read along with the next that must be, as does `wantList`. */
  want(id: string): void {
    if (!this.entries.has(id)) this.wantedIds.add(id);
  }

  wantList(name: string): void {
    const { stored, isWhole } = this.list(name);
    if (stored.length === 0 && !isWhole) this.wantedLists.add(name);
  }

  /** For an id that cannot be in the store. */
  assumeNew(id: string): void {
    if (!this.entries.has(id)) this.entries.set(id, { before: undefined, row: undefined });
  }

  async get(id: string): Promise<RecordRow | undefined> {
    if (!this.entries.has(id)) {
      const ids = [...this.wantedIds.add(id)];
      this.wantedIds.clear();
      this.adopt(await this.store.records({ ids }));
      for (const each of ids) this.assumeNew(each);
    }
    return this.entries.get(id)?.row;
  }

  async first(name: string): Promise<RecordRow | undefined> {
    const list = this.list(name);
    for (;;) {
      const stored = list.stored[list.passed];
      const row = stored && this.entries.get(stored.id)?.row;
      if (stored && row?.list !== name) list.passed++;
      else if (stored || list.isWhole) return earliest(row, this.addedTo(name));
      else await this.readList(name, Math.max(4 * list.stored.length, firstPage));
    }
  }

  /** In any order. */
  async all(name: string): Promise<RecordRow[]> {
    const stored = this.adopt(await this.store.records({ lists: [name], limit: Number.MAX_SAFE_INTEGER }));
    return [...new Set([...stored.filter(({ list }) => list === name), ...this.addedTo(name)])];
  }

  async ownedBy(owner: string): Promise<RecordRow[]> {
    this.adopt(await this.store.records({ owner }));
    return [...this.entries.values()].flatMap(({ row }) => (row?.owner === owner ? row : []));
  }

  async expired(expiredBy: number, limit: number): Promise<RecordRow[]> {
    return this.adopt(await this.store.records({ expiredBy, limit }));
  }

  /** The id must have been read. */
  put({ id, content, list = null, rank = 0, owner = null, expiresAt = null }: NewRecord): void {
    const entry = this.entryOf(id);
    entry.row = { id, revision: (entry.before?.revision ?? 0) + 1, list, rank, owner, expiresAt, content };
    if (list !== null) this.list(list).added.add(id);
  }

  remove(id: string): void {
    this.entryOf(id).row = undefined;
  }

  clear(owner: string): void {
    this.cleared.add(owner);
    for (const entry of this.entries.values()) {
      if ((entry.row ?? entry.before)?.owner === owner) entry.before = entry.row = undefined;
    }
  }

  /** For a batch that adds to one of two lists because it found the other empty. */
  keepExclusive(one: string, other: string): void {
    this.exclusive.set(one, other);
  }

  changes(): RecordChanges | undefined {
    this.beforeChanges?.();
    const [removed, changed, added]: [RecordRow[], RecordRow[], RecordRow[]] = [[], [], []];
    for (const { before, row } of this.entries.values()) {
      if (row && row !== before) (before ? changed : added).push(row);
      else if (before && !row) removed.push(before);
    }
    if (this.cleared.size + removed.length + changed.length + added.length === 0) return undefined;
    return { cleared: [...this.cleared], removed, changed, added, exclusive: [...this.exclusive] };
  }

  private entryOf(id: string): Entry {
    const entry = this.entries.get(id);
    if (!entry) throw new Error(`The record ${id} is written without having been read`);
    return entry;
  }

  /** Gives them as the batch has them now. */
  private adopt(rows: readonly RecordRow[]): RecordRow[] {
    return rows.flatMap((stored) => {
      const row = stored.owner !== null && this.cleared.has(stored.owner) ? undefined : stored;
      if (!this.entries.has(stored.id)) this.entries.set(stored.id, { before: row, row });
      return this.entries.get(stored.id)?.row ?? [];
    });
  }

  private list(name: string): List {
    const list = this.lists.get(name) ?? { stored: [], passed: 0, isWhole: false, added: new Set() };
    this.lists.set(name, list);
    return list;
  }

  private *addedTo(name: string): Generator<RecordRow> {
    const { added } = this.list(name);
    for (const id of added) {
      const row = this.entries.get(id)?.row;
      if (row?.list === name) yield row;
      else added.delete(id);
    }
  }

  private async readList(name: string, limit: number): Promise<void> {
    const lists = limit === firstPage ? [...this.wantedLists.add(name)] : [name];
    const rows = await this.store.records({ lists, limit });
    this.adopt(rows);
    for (const each of lists) {
      this.wantedLists.delete(each);
      Object.assign(this.list(each), { stored: [], passed: 0 });
    }
    for (const row of rows) this.list(row.list ?? '').stored.push(row);
    for (const each of lists) this.list(each).isWhole = this.list(each).stored.length < limit;
  }
}

function earliest(stored: RecordRow | undefined, added: Iterable<RecordRow>): RecordRow | undefined {
  let first = stored;
  for (const row of added) if (!first || row.rank < first.rank) first = row;
  return first;
}
