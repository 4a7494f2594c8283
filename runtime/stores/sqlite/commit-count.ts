import type { Database, Statement } from 'better-sqlite3';

/** Counting writes a page, so commits that follow within this many milliseconds count as one. */
const countInterval = 5;

interface Commit {
  readonly identity: string;
  readonly count: number;
  readonly cookie: number;
}

/**
 * Notices a restore through SQLite's backup API, which to the files is one more commit. It changes the schema cookie, as
 * a `VACUUM` does, but it also takes back the count that our commits raise.
 */
export class CommitCount {
  private readonly readCookie: Statement;
  private readonly raise: Statement<{ cookie: number }, Commit>;
  private last: Commit | undefined;
  private raisedAt = Number.NEGATIVE_INFINITY;

  constructor(private readonly database: Database) {
    this.readCookie = database.prepare('PRAGMA schema_version').pluck();
    this.raise = database.prepare(`UPDATE commits
      SET count = count + 1, cookie = @cookie, count_before_cookie = iif(cookie = @cookie, count_before_cookie, count)
      RETURNING identity, count, cookie`);
  }

  /** Counts the open transaction, which `commit` ends. */
  count(commit: () => void): void {
    const now = performance.now();
    const isDue = now - this.raisedAt >= countInterval;
    const raised = isDue ? this.raise.get({ cookie: Number(this.readCookie.get()) }) : undefined;
    commit();
    if (!raised) return;
    this.last = raised;
    this.raisedAt = now;
  }

  /** Whether the database still holds the last commit that this connection counted. */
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
