import { createHash } from 'node:crypto';
import type { BigIntStats } from 'node:fs';
import { RawFile } from './raw-file.js';

/** What `-shm` says of `-wal`, the log. The formats are at https://sqlite.org/walformat.html. */
export interface LogIndex {
  /** Rises with each commit. */
  readonly commits: number;
  /** How long the log must be, or 0 if all its commits are in the database file too. */
  readonly neededBytes: number;
  /** Also in the log's header. It changes whenever the log starts again. */
  readonly salt: bigint;
  /** Changes with each checkpoint, which alone writes to the database file. */
  readonly checkpoint: string;
  /** Whether a checkpoint is under way or was cut short. */
  readonly isCheckpointing: boolean;
}

const words = new Uint32Array(34);
const wordBytes = new Uint8Array(words.buffer);
const salts = new BigUint64Array(words.buffer);

/** The tables of instances, counts and workers have their roots in these first bytes, so an older copy differs there. */
const headBytes = 128 * 1024;

/** The few bytes of a database's three files that tell whether they still belong together. */
export class RawDatabase {
  private readonly file: RawFile | undefined;
  private readonly log: RawFile | undefined;
  private readonly shm: RawFile | undefined;

  constructor(path: string) {
    this.file = RawFile.open(path, '');
    this.log = RawFile.open(path, '-wal');
    this.shm = RawFile.open(path, '-shm');
  }

  /** `undefined` where there is none to read, or it is being written. */
  index(): LogIndex | undefined {
    if (this.shm?.read(wordBytes).length !== wordBytes.length || words[0] !== 3_007_000) return undefined;
    for (let word = 0; word < 12; word++) if (words[word] !== words[word + 12]) return undefined;
    const [frames = 0, copied = 0, attempted = 0, salt = 0n] = [words[4], words[24], words[32], salts[4]];
    const [pageSize = 0] = new Uint16Array(words.buffer, 14, 1);
    return {
      commits: words[2] ?? 0,
      neededBytes: frames > copied ? 32 + frames * (24 + pageSize) : 0,
      salt,
      checkpoint: `${salt} ${copied} ${attempted}`,
      isCheckpointing: attempted > copied,
    };
  }

  /** What is wrong with the log, if it should hold commits that are nowhere else. `index` was read before `size`. */
  logFault(index: LogIndex | undefined, size?: number): 'short' | 'foreign' | undefined {
    if (!index?.neededBytes) return undefined;
    const isForeign = this.log?.read(wordBytes.subarray(0, 32)).length === 32 && salts[2] !== index.salt;
    const isShort =
      size === undefined
        ? this.log?.read(wordBytes.subarray(0, 1), index.neededBytes - 1).length === 0
        : size < index.neededBytes;
    const fault = isForeign ? 'foreign' : isShort ? 'short' : undefined;
    // Another process may have started the log again meanwhile.
    return fault && this.index()?.checkpoint === index.checkpoint ? fault : undefined;
  }

  /** Whether the database file has no header that asks for a log. One made by `VACUUM INTO` has none. */
  takesNoLog(): boolean {
    return this.file !== undefined && this.file.read(new Uint8Array(19))[18] !== 2;
  }

  digest(): string | undefined {
    if (!this.file) return undefined;
    const head = this.file.read(Buffer.allocUnsafe(headBytes));
    return createHash('sha256').update(head).update(String(this.file.stat().size)).digest('hex');
  }

  /** Of the database file, wherever it now is. */
  stat(): BigIntStats | undefined {
    return this.file?.stat();
  }

  release(): void {
    for (const file of [this.file, this.log, this.shm]) file?.release();
  }
}
