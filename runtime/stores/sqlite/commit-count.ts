import type { Database, Statement } from 'better-sqlite3';

interface Commit {
  readonly identity: string;
  readonly count: number;
  readonly cookie: number;
}

/**
 * Notices a restore through SQLite's backup API, which to the files is one more commit. It changes the schema cookie, as
 * a `VACUUM` does, but it also takes back the count that each of our commits raises.
 */
export class CommitCount {
  private readonly readCookie: Statement;
  private readonly raise: Statement<{ cookie: number }, Commit>;
  private last: Commit | undefined;

  constructor(private readonly database: Database) {
    this.readCookie = database.prepare('PRAGMA schema_version').pluck();
    this.raise = database.prepare(`UPDATE commits
      SET count = count + 1, cookie = @cookie, count_before_cookie = iif(cookie = @cookie, count_before_cookie, count)
      RETURNING identity, count, cookie`);
  }

  /** Counts the open transaction, which `commit` ends. */
  count(commit: () => void): void {
    const raised = this.raise.get({ cookie: Number(this.readCookie.get()) });
    commit();
    this.last = raised;
  }

  /** Whether the database still holds this connection's last commit. */
  isIntact(): boolean {
    const { last, database } = this;
    if (!last) return true;
    const cookie = Number(this.readCookie.get());
    if (cookie === last.cookie) return true;
    if (!database.prepare("SELECT 1 FROM sqlite_schema WHERE name = 'commits'").get()) return false;
    // What other processes have committed since then must not make up for what was lost.
    const sql = 'SELECT 1 FROM commits WHERE identity = ? AND iif(cookie = ?, count_before_cookie, count) >= ?';
    if (!database.prepare(sql).get(last.identity, cookie, last.count)) return false;
    this.last = { ...last, cookie };
    return true;
  }
}
