import { Refusal } from '../client/calls/errors.js';
import { serverBusy } from '../client/calls/protocol.js';
import type { Limits } from '../data/limits.js';
import { bodyTooLarge, mostBodyBytes } from '../data/wire.js';
import type { Holder, UploadBudget } from './upload-budget.js';

/** A chunk of a few bytes takes far more memory than that, so this many are joined into one. */
const mostLooseChunks = 256;

/** The body of one request, read within the limits and the server's budget. */
export class Upload implements Holder {
  size = 0;
  private chunks: Uint8Array[] | undefined = [];
  private giveUp: ((refusal: Refusal) => void) | undefined;
  private isAbandoned = false;
  private readonly declared: number;

  constructor(
    private readonly budget: UploadBudget,
    private readonly limits: Limits,
    contentLength: string | null,
  ) {
    this.declared = Number(contentLength);
  }

  /** A service may have decompressed the body, and left its `Content-Length` as it was. */
  get expected(): number {
    return this.size <= this.declared ? this.declared : mostBodyBytes(this.limits);
  }

  async read(body: () => AsyncIterable<Uint8Array> | null): Promise<Uint8Array> {
    this.checkSize(this.declared);
    try {
      return await new Promise((resolve, reject) => {
        this.giveUp = reject;
        this.collect(body()).then(resolve, reject);
      });
    } finally {
      this.chunks = this.giveUp = undefined;
      this.budget.finish(this);
    }
  }

  drop(): void {
    this.chunks = undefined;
  }

  abandon(): void {
    this.isAbandoned = true;
    this.giveUp?.(busy());
  }

  /** A dropped body is still read to its end, since many clients look for no answer until they have sent it all. */
  private async collect(source: AsyncIterable<Uint8Array> | null): Promise<Uint8Array> {
    let count = 0;
    for await (const chunk of source ?? []) {
      if (this.isAbandoned) break;
      this.size += chunk.length;
      this.checkSize(this.size);
      this.chunks?.push(chunk);
      if (++count % mostLooseChunks === 0) this.chunks?.push(Buffer.concat(this.chunks.splice(-mostLooseChunks)));
      const room = this.budget.charge(this);
      if (room) await room;
    }
    if (!this.chunks) throw busy();
    return Buffer.concat(this.chunks, this.size);
  }

  private checkSize(bytes: number): void {
    if (bytes > mostBodyBytes(this.limits)) throw bodyTooLarge('The body', this.limits);
  }
}

function busy(): Refusal {
  const message =
    'The server is reading too many bodies, and had no room for this one. Nothing was stored: send it again';
  return new Refusal(503, serverBusy, message);
}
