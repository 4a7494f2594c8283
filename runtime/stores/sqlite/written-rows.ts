import type { Changes, Claimed, InstanceRow } from '../store.js';

const mostRows = 2000;

/** The rows that this connection wrote lately. Until another connection commits, they need not be read again. */
export class WrittenRows {
  private readonly byKey = new Map<number, InstanceRow>();
  private dataVersion: number | undefined;

  /** Takes SQLite's `data_version`, which only other connections' commits change. */
  check(dataVersion: number | undefined): void {
    if (dataVersion !== this.dataVersion) this.forget();
    this.dataVersion = dataVersion;
  }

  has(row: InstanceRow): boolean {
    return this.byKey.get(row.key) === row;
  }

  forget(): void {
    this.byKey.clear();
  }

  remember({ writes, removed }: Changes, claimed: Claimed): void {
    const { byKey } = this;
    if (byKey.size > mostRows) this.forget();
    for (const { key } of removed) byKey.delete(key);
    for (const { row } of writes) {
      if (row.endedAt === null) byKey.set(row.key, row);
      else byKey.delete(row.key);
    }
    for (const rows of claimed.instances) for (const row of rows) byKey.set(row.key, row);
  }
}
