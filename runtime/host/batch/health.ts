import type { Changes } from '../../stores/store.js';

import type { Platform } from '../platform.js';
import type { Job } from './batch.js';

/** Anyone may ask, so a write that has worked answers for this many milliseconds. */
const trustedFor = 250;
/** A few pages, as a small start needs. */
const leastBytes = 16 * 1024;
const mostBytes = 1024 * 1024;
/** Each piece of a large value also changes a page in each of three indexes. */
const bytesPerBlobCharacter = 4;

/** Finds out whether the store takes writes by making one, as large as the last that failed, and taking it back. */
export class Health {
  private failedBytes = 0;
  private passedAt: number | undefined;
  private probe: Promise<void> | undefined;

  constructor(
    private readonly platform: Platform,
    private readonly submit: (job: Job) => Promise<void>,
  ) {}

  /** Hears of each batch that fails. */
  noteFailure(changes: Changes | undefined, blobLength = 0): void {
    this.passedAt = undefined;
    if (changes?.writes.length) this.failedBytes = bytesOf(changes) + blobLength * bytesPerBlobCharacter;
  }

  async check(): Promise<void> {
    if (Math.abs(this.platform.clock.now() - (this.passedAt ?? Number.NaN)) < trustedFor) return;
    this.probe ??= this.write().finally(() => {
      this.probe = undefined;
    });
    await this.probe;
  }

  private async write(): Promise<void> {
    for (const bytes of [Math.min(leastBytes + this.failedBytes, mostBytes), 0]) {
      await this.submit({ run: async (batch) => void batch.marks.set('health', `"${' '.repeat(bytes)}"`) });
    }
    this.failedBytes = 0;
    this.passedAt = this.platform.clock.now();
  }
}

function bytesOf({ writes }: Changes): number {
  let bytes = 0;
  for (const { history, inbox, payloads } of writes) {
    const texts = [...history.map(({ events }) => events), ...inbox, ...payloads.map(([, json]) => json ?? '')];
    for (const text of texts) bytes += Buffer.byteLength(text);
  }
  return bytes;
}
