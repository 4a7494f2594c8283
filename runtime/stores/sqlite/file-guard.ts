import { type BigIntStats, renameSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { type LogIndex, RawDatabase } from './raw-database.js';
import { isSameFile, statOf } from './raw-file.js';

/** In milliseconds. Two changes that are closer may get one time. */
const coarsestFileTime = 2000;

/** The database file when it was last known to hold only what SQLite wrote. */
interface Content {
  readonly stat: BigIntStats | undefined;
  readonly index: LogIndex | undefined;
  readonly digest: string | undefined;
}

/**
 * Notices when the files at a database's path are no longer those that are open. SQLite does not: it goes on committing
 * to files that no one will open again.
 */
export class FileGuard {
  /** By all connections, at the last check. */
  commits: number | undefined;
  private readonly raw: RawDatabase;
  private readonly file: BigIntStats | undefined;
  private readonly log: BigIntStats | undefined;
  private readonly shm: BigIntStats | undefined;
  private content: Content;
  /** As last seen, if any further change would show in it. */
  private folderChangedAt: bigint | undefined;

  constructor(
    /** Absolute, as the user named it. */
    private readonly name: string,
    /** With its links followed. The log is beside this one. */
    private readonly path: string,
  ) {
    this.raw = new RawDatabase(path);
    const index = this.raw.index();
    [this.file, this.log, this.shm] = this.stats();
    this.content = { index, stat: this.file, digest: this.raw.digest() };
  }

  /** Of the database file, at the last check. */
  get size(): number {
    return Number(this.content.stat?.size ?? 0);
  }

  /** What has become of the database, if anything has. */
  check(): string | undefined {
    const index = this.raw.index();
    const [file, log, shm] = this.hasSameNames() ? [statOf(this.path), this.log, this.shm] : this.stats();
    const named = this.name === this.path ? file : statOf(this.name);
    if (!file || !named) return 'its file was deleted or moved';
    if (!isSameFile(file, this.file) || !isSameFile(named, this.file)) return 'its file was replaced';
    if (this.isOverwritten(file, index)) return 'its file was overwritten or cut short';
    if (!isSameFile(log, this.log)) return `its -wal file was ${log ? 'replaced' : 'deleted or moved'}`;
    if (!isSameFile(shm, this.shm)) return `its -shm file was ${shm ? 'replaced' : 'deleted or moved'}`;
    if (this.wentBack(index)) return 'its files were overwritten with older ones';
    const fault = this.raw.logFault(index);
    return fault && `its -wal file was ${fault === 'short' ? 'cut short' : 'overwritten'}`;
  }

  /**
   * After a loss, saves the commits that only the open log holds, and keeps that log from being applied to another file.
   * It touches no file but those that are open. `checkpoint` tells whether it copied the whole log.
   */
  saveLog(checkpoint: () => boolean): void {
    const index = this.raw.index();
    const [file, log, shm] = this.stats();
    const isFileHere = isSameFile(file, this.file);
    const isLogHere = log !== undefined && isSameFile(log, this.log);
    const isShmHere = shm !== undefined && isSameFile(shm, this.shm);
    if (this.wentBack(index) || (isLogHere && this.raw.logFault(index))) return;

    const { stat } = this.content;
    const own = isFileHere ? file : this.raw.stat();
    const isUnchanged = this.raw.digest() === this.content.digest && (!own || own.mtimeNs === stat?.mtimeNs);
    const isSuperseded = !isFileHere || (file !== undefined && this.isOverwritten(file, index));
    // Another process may be at work on files that it has made.
    const isAlone = (!log || isLogHere) && (!shm || isShmHere);
    const isSaved = isFileHere !== isLogHere && isUnchanged && isAlone && checkpoint();

    if (isLogHere && isSaved) rmSync(`${this.path}-wal`);
    else if (isLogHere && isSuperseded && file) renameSync(`${this.path}-wal`, `${this.path}-wal.orphan`);
    if (isShmHere && (isSaved || (isSuperseded && file && (!log || isLogHere)))) rmSync(`${this.path}-shm`);
  }

  release(): void {
    this.raw.release();
  }

  /** Spares a `stat` of the log, after which Linux gives the next write a new time, and so a slower fsync. */
  private hasSameNames(): boolean {
    const now = Date.now();
    const changedAt = statOf(dirname(this.path))?.ctimeMs;
    if (changedAt !== undefined && changedAt === this.folderChangedAt) return true;
    this.folderChangedAt =
      changedAt !== undefined && now - Number(changedAt) > coarsestFileTime ? changedAt : undefined;
    return false;
  }

  private stats(): (BigIntStats | undefined)[] {
    return [statOf(this.path), statOf(`${this.path}-wal`), statOf(`${this.path}-shm`)];
  }

  /** The content has changed, and no checkpoint did it. A new time alone, as from `touch`, is no change. */
  private isOverwritten(stat: BigIntStats, index: LogIndex | undefined): boolean {
    const last = this.content;
    const isAsBefore = stat.ctimeNs === last.stat?.ctimeNs && stat.size === last.stat.size;
    if (isAsBefore && (!index || index.checkpoint === last.index?.checkpoint)) return false;
    const digest = this.raw.digest();
    const hadNoCheckpoint =
      last.index?.isCheckpointing === false && last.index.checkpoint === this.raw.index()?.checkpoint;
    if (this.raw.takesNoLog() || (hadNoCheckpoint && digest !== last.digest)) return true;
    this.content = { stat, index, digest };
    return false;
  }

  private wentBack(index: LogIndex | undefined): boolean {
    // The count wraps at 32 bits.
    if (index && this.commits && ((index.commits - this.commits) | 0) < 0) return true;
    this.commits = index?.commits ?? this.commits;
    return false;
  }
}
