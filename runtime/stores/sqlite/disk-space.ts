import type { Database, Statement } from 'better-sqlite3';
import type { Changes } from '../store.js';
import { diskFull, isFull } from './errors.js';
import { statOf } from './raw-file.js';
import { Reserve, step } from './reserve.js';

const largestMargin = 4 * 1024 * 1024;
/** What a very large commit has added to the reserve beyond this is given back. */
const largestSpare = 32 * 1024 * 1024;

/** Whether these changes start no work, and only record what has been done or stopped. */
export function onlyWindsDown(changes: Changes): boolean {
  const { writes, marks, instanceClaims, taskClaims, finishedTasks, releasedTasks } = changes;
  if (writes.length === 0 && changes.records?.added.length) return false;
  if (marks.length + instanceClaims.length + taskClaims.length > 0) return false;
  if (writes.some(({ before, tasks }) => !before || tasks.some(({ worker }) => worker !== null))) return false;
  const hadTasks = new Set([...finishedTasks, ...releasedTasks].map(({ instance }) => instance));
  return writes.every(({ before, row }) => before?.owner || row.status === 'Terminated' || hadTasks.has(row.key));
}

/**
 * Keeps a full disk from being a dead end. Even a purge must write to the log, which can start again only after a
 * checkpoint, for which the database file must grow by the pages that are only in the log. So the database may grow only
 * while the reserve holds that much and a margin. Half of the margin is for winding down, and the rest is for the log.
 */
export class DiskSpace {
  private readonly reserve: Reserve;
  private readonly pageSize: number;
  private readonly pageCount: Statement;
  /** What the commit under way must leave in the reserve. */
  private required = 0;
  private tries = 0;

  constructor(
    private readonly database: Database,
    private readonly path: string,
    /** As of the start of the transaction. */
    private readonly knownFileSize: () => number,
  ) {
    this.reserve = new Reserve(path);
    this.pageSize = Number(database.pragma('page_size', { simple: true }));
    this.pageCount = database.prepare('PRAGMA page_count').pluck();
  }

  /** Does the writes of the open transaction. Throws if the database would grow by more than the reserve can cover. */
  write<Result>(work: () => Result, windsDown: boolean): Result {
    this.required = 0;
    const before = this.size();
    const result = work();
    const size = this.size();
    if (size <= before) return result;
    const margin = windsDown ? Math.max(marginFor(size) / 2 - this.sizeOf('-wal'), 0) : marginFor(size);
    this.required = Math.max(size - this.knownFileSize(), 0) + margin;
    const held = this.reserve.size;
    if (held > this.required + largestSpare) this.reserve.shrinkTo(this.required);
    else if (held < this.required && !this.reserve.growTo(this.required)) throw diskFull();
    return result;
  }

  /** For a commit that has found the disk full. Each call does more than the last; false if nothing is left to try. */
  makeRoom(windsDown: boolean): boolean {
    const tries = this.tries;
    this.tries = 0;
    if (tries === 0) this.emptyLog(windsDown);
    else if (!this.reserve.shrinkTo(Math.max(this.reserve.size - step * 2 ** tries, this.required, this.pending()))) {
      return false;
    }
    this.tries = tries + 1;
    return true;
  }

  succeeded(): void {
    this.tries = 0;
  }

  takeMargin(): void {
    this.reserve.growTo(marginFor(this.sizeOf('')));
  }

  /** Once the last connection has deleted the log, the margin alone is kept, for the next start. */
  afterClose(): void {
    if (statOf(`${this.path}-wal`) || !this.reserve.exists) return;
    this.takeMargin();
    this.reserve.shrinkTo(marginFor(this.sizeOf('')));
  }

  /** Lets the log start again, unless another connection is reading it. */
  private emptyLog(windsDown: boolean): void {
    const { reserve } = this;
    const margin = marginFor(this.size());
    reserve.shrinkTo(reserve.size - this.pending());
    // Space that is given up may go to another program, so the log keeps what a purge could not do without.
    const log = this.sizeOf('-wal');
    const canSpare = reserve.size >= margin / 2 || (windsDown && log > margin / 2);
    const mode = log > margin || (this.required > 0 && canSpare) ? 'TRUNCATE' : 'RESTART';
    for (let more = step; ; more *= 2) {
      try {
        this.database.pragma(`wal_checkpoint(${mode})`);
        break;
      } catch (error) {
        if (!isFull(error) || !reserve.shrinkTo(reserve.size - more)) throw error;
      }
    }
    const wanted = this.pending() + margin;
    if (!reserve.shrinkTo(wanted + step)) reserve.growTo(wanted);
  }

  /** By how much the next checkpoint makes the file grow. */
  private pending(): number {
    return Math.max(this.size() - this.sizeOf(''), 0);
  }

  private size(): number {
    return Number(this.pageCount.get()) * this.pageSize;
  }

  private sizeOf(suffix: string): number {
    return Number(statOf(this.path + suffix)?.size ?? 0);
  }
}

/** No purge writes more pages than the database has. */
function marginFor(size: number): number {
  return Math.min(size + 2 * step, largestMargin);
}
