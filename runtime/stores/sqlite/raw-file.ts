import { type BigIntStats, closeSync, existsSync, fstatSync, openSync, readSync, statSync } from 'node:fs';
import { isMainThread } from 'node:worker_threads';

/** A thread's descriptors are closed when it ends, and Windows lets no one read the bytes that SQLite locks. */
const mayOpen = isMainThread && process.platform !== 'win32';

/** `undefined` if nothing is there. */
export function statOf(path: string): BigIntStats | undefined {
  try {
    return statSync(path, { bigint: true, throwIfNoEntry: false });
  } catch (error) {
    if (Object(error).code === 'ENOTDIR') return undefined;
    throw error;
  }
}

export function isSameFile(one: BigIntStats | undefined, other: BigIntStats | undefined): boolean {
  return one?.ino === other?.ino && one?.dev === other?.dev;
}

/**
 * One of a database's files, read beside SQLite. Closing any descriptor of a file drops all the locks that the process
 * has on it, SQLite's too. So a descriptor is shared, and stays open for as long as any connection may have the file.
 */
export class RawFile {
  private static readonly all = new Set<RawFile>();
  private users = 0;

  private constructor(
    private readonly descriptor: number,
    private readonly identity: BigIntStats,
    private readonly database: string,
  ) {}

  static open(database: string, suffix: '' | '-wal' | '-shm'): RawFile | undefined {
    const found = mayOpen ? statOf(database + suffix) : undefined;
    if (!found?.isFile()) return undefined;
    let file = [...RawFile.all].find((open) => isSameFile(open.identity, found));
    if (!file) {
      try {
        const descriptor = openSync(database + suffix, 'r');
        file = new RawFile(descriptor, fstatSync(descriptor, { bigint: true }), database);
      } catch {
        // It has just gone, or SQLite will say why it cannot be opened.
        return undefined;
      }
      RawFile.all.add(file);
    }
    file.users++;
    return file;
  }

  /** Gives the part of `buffer` that was filled. */
  read(buffer: Uint8Array, position = 0): Uint8Array {
    return buffer.subarray(0, readSync(this.descriptor, buffer, 0, buffer.length, position));
  }

  stat(): BigIntStats {
    return fstatSync(this.descriptor, { bigint: true });
  }

  release(): void {
    this.users--;
    for (const file of RawFile.all) {
      // The last connection to close deletes `-shm`.
      if (file.users > 0 || (file.stat().nlink > 0 && existsSync(`${file.database}-shm`))) continue;
      RawFile.all.delete(file);
      closeSync(file.descriptor);
    }
  }
}
