import { randomBytes } from 'node:crypto';
import {
  closeSync,
  constants,
  existsSync,
  fchownSync,
  fstatSync,
  ftruncateSync,
  openSync,
  statSync,
  writeSync,
} from 'node:fs';

/** The reserve changes by this many bytes at a time, so that few commits write to it. */
export const step = 128 * 1024;

const flags = constants.O_WRONLY | constants.O_CREAT | constants.O_NOFOLLOW;

/** Random, so that a file system that compresses still sets the space aside. */
let filling: Buffer | undefined;

/** A file beside the database that holds no data, only disk space, to be given up when the disk is full. */
export class Reserve {
  private readonly path: string;

  constructor(private readonly database: string) {
    this.path = `${database}-reserve`;
  }

  get exists(): boolean {
    return existsSync(this.path);
  }

  get size(): number {
    return statSync(this.path, { throwIfNoEntry: false })?.size ?? 0;
  }

  /** False if the disk has no room for that much. It keeps what it got. */
  growTo(bytes: number): boolean {
    if (this.size >= bytes) return true;
    const failure = this.change((descriptor, size) => {
      filling ??= randomBytes(step);
      for (let held = size; held < bytes; ) held += writeSync(descriptor, filling, 0, step, held);
    });
    // A database that can have no reserve for another reason still works.
    return !['ENOSPC', 'EDQUOT', 'EFBIG'].includes(failure ?? '');
  }

  /** Whether it gave anything up. */
  shrinkTo(bytes: number): boolean {
    const kept = Math.max(bytes, 0);
    return this.size > kept && this.change((descriptor) => ftruncateSync(descriptor, kept)) === undefined;
  }

  /** Gives the code of the error, if there is one. */
  private change(work: (descriptor: number, size: number) => void): string | undefined {
    let descriptor: number | undefined;
    try {
      const { mode, uid, gid } = statSync(this.database);
      descriptor = openSync(this.path, flags, mode);
      const { size, nlink } = fstatSync(descriptor);
      // As SQLite does for the log, so that a command run as root leaves nothing that the server cannot write.
      if (process.geteuid?.() === 0 && size === 0 && nlink === 1) fchownSync(descriptor, uid, gid);
      work(descriptor, size);
      return undefined;
    } catch (error) {
      return String(Object(error).code);
    } finally {
      if (descriptor !== undefined) closeSync(descriptor);
    }
  }
}
