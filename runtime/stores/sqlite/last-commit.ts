import type { Changes, InstanceRow } from '../store.js';

/** The rows that this connection wrote last. Until another connection commits, they need not be read again. */
export class LastCommit {
  private rows = new Set<InstanceRow>();
  private dataVersion: number | undefined;

  /** Takes SQLite's `data_version`, read under the write lock. Only other connections' commits change it. */
  check(dataVersion: number | undefined): void {
    if (dataVersion !== this.dataVersion) this.forget();
    this.dataVersion = dataVersion;
  }

  wrote(row: InstanceRow): boolean {
    return this.rows.has(row);
  }

  forget(): void {
    this.rows = new Set();
  }

  remember({ writes, dismiss }: Changes): void {
    // A dismissal changes rows without naming them.
    this.rows = new Set(dismiss.length > 0 ? [] : writes.map(({ row }) => row));
  }
}
