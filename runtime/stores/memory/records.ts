import type { RecordChanges, RecordQuery, RecordRow } from '../records.js';

export class MemoryRecords {
  private readonly byId = new Map<string, RecordRow>();
  /** The ids in each, in the order in which they were added. */
  private readonly lists = new Map<string, Set<string>>();

  read(query: RecordQuery): RecordRow[] {
    if ('ids' in query) return this.rows(query.ids);
    if ('owner' in query) return [...this.byId.values()].filter(({ owner }) => owner === query.owner);
    if ('lists' in query) {
      const inOrder = (list: string): RecordRow[] => this.inList(list).sort((one, other) => one.rank - other.rank);
      return query.lists.flatMap((list) => inOrder(list).slice(0, query.limit));
    }
    return [...this.byId.values()]
      .filter(({ expiresAt }) => expiresAt !== null && expiresAt <= query.expiredBy)
      .sort((one, other) => Number(one.expiresAt) - Number(other.expiresAt))
      .slice(0, query.limit);
  }

  /** False if they would be a conflict. */
  accepts({ cleared, removed, changed, added, exclusive }: RecordChanges): boolean {
    const owners = new Set<string | null>(cleared);
    const left = (id: string): RecordRow | undefined => {
      const row = this.byId.get(id);
      return row && !owners.has(row.owner) ? row : undefined;
    };
    const written = new Set([...removed, ...changed].map(({ id }) => id));
    const listed = new Set([...changed, ...added].map(({ list }) => list));
    const hasAny = (list: string): boolean =>
      listed.has(list) || this.inList(list).some(({ id }) => left(id) && !written.has(id));
    return (
      removed.every(({ id, revision }) => left(id)?.revision === revision) &&
      changed.every(({ id, revision }) => left(id)?.revision === revision - 1) &&
      !added.some(({ id }) => left(id)) &&
      !exclusive.some((lists) => lists.every(hasAny))
    );
  }

  write({ cleared, removed, changed, added }: RecordChanges): void {
    for (const { id } of [...cleared.flatMap((owner) => this.read({ owner })), ...removed]) {
      this.unlist(id);
      this.byId.delete(id);
    }
    for (const row of [...changed, ...added]) {
      if (this.byId.get(row.id)?.list !== row.list) this.unlist(row.id);
      this.byId.set(row.id, row);
      if (row.list !== null) this.lists.set(row.list, (this.lists.get(row.list) ?? new Set<string>()).add(row.id));
    }
  }

  private rows(ids: Iterable<string>): RecordRow[] {
    return [...ids].flatMap((id) => this.byId.get(id) ?? []);
  }

  private inList(list: string): RecordRow[] {
    return this.rows(this.lists.get(list) ?? []);
  }

  private unlist(id: string): void {
    const list = this.byId.get(id)?.list;
    if (typeof list !== 'string') return;
    this.lists.get(list)?.delete(id);
    if (this.lists.get(list)?.size === 0) this.lists.delete(list);
  }
}
