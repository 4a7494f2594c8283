/** Bounds the bytes of request bodies that one server holds at a time. */
import { smallBytes } from '../client/calls/protocol.js';

/** For the first `smallBytes` of every unfinished body, and the chunk with which one waits. */
export const smallBudget = 16 * 1024 * 1024;
/** For the rest of them, until their requests are answered. */
export const largeBudget = 24 * 1024 * 1024;

/** Time is counted in ticks, so that a pause of this process does not look like a pause of every sender. */
const tickMillis = 500;
/** An upload has stalled once it brings less than `smallBytes` in this many ticks. */
const stalledTicks = 4;
const mostWaitedTicks = 40;

/** An upload, as the budget sees it. */
export interface Holder {
  /** The bytes that have arrived. */
  readonly size: number;
  /** The most that it may come to. */
  readonly expected: number;
  /** It has lost its room, and must let go of what it has read. */
  drop(): void;
  /** It was dropped and has stalled, so its end is not to be waited for. */
  abandon(): void;
}

interface Account {
  small: number;
  large: number;
  sizeAtProgress: number;
  idleTicks: number;
  waitedTicks: number;
  isDropped: boolean;
  resume?: (() => void) | undefined;
}

/**
 * An upload is charged for what has arrived, but may go on only while all that is still to come would fit. So the one
 * that went on last can always finish, and uploads never wait for each other in a circle.
 */
export class UploadBudget {
  /** The one that has been silent for longest is first. */
  private readonly unfinished = new Map<Holder, Account>();
  private readonly waiting = new Map<Holder, Account>();
  private readonly finished = new Map<Holder, number>();
  private readonly mostLarge: number;
  private small = 0;
  private large = 0;
  private ticker: NodeJS.Timeout | undefined;
  private trimming: NodeJS.Immediate | undefined;

  constructor(mostBodyBytes: number) {
    this.mostLarge = Math.max(largeBudget, 2 * mostBodyBytes);
  }

  /** Charges for what has arrived. Gives a promise if the upload must first wait, until it has room or is dropped. */
  charge(holder: Holder): Promise<void> | undefined {
    const account = this.unfinished.get(holder) ?? {
      small: 0,
      large: 0,
      sizeAtProgress: 0,
      idleTicks: 0,
      waitedTicks: 0,
      isDropped: false,
    };
    this.unfinished.delete(holder);
    this.unfinished.set(holder, account);
    if (account.isDropped) return undefined;

    this.book(account, holder.size - account.large, account.large);
    // Not at once: of a burst of small requests, most are whole and are about to say so.
    if (this.small > smallBudget) this.trimming ??= setImmediate(() => this.trim());
    if (holder.size <= smallBytes) return undefined;

    this.startTicking();
    if (this.admit(holder, account)) return undefined;
    return new Promise((resolve) => {
      account.resume = resolve;
      this.waiting.set(holder, account);
    });
  }

  /** No more of the body will be read. */
  finish(holder: Holder): void {
    const account = this.unfinished.get(holder);
    if (!account) return;
    this.unfinished.delete(holder);
    this.small -= account.small;
    if (account.large > 0) this.finished.set(holder, account.large);
  }

  /** The request has been answered, and its value is in memory no longer. */
  release(holder: Holder): void {
    const large = this.finished.get(holder);
    if (large === undefined) return;
    this.finished.delete(holder);
    this.large -= large;
    this.wake();
  }

  private admit(holder: Holder, account: Account, promised = 0): boolean {
    if (this.large + promised - account.large + holder.expected - smallBytes > this.mostLarge) return false;
    this.book(account, smallBytes, holder.size - smallBytes);
    return true;
  }

  private book(account: Account, small: number, large: number): void {
    this.small += small - account.small;
    this.large += large - account.large;
    account.small = small;
    account.large = large;
  }

  /** The newest first, and only as many as can finish, so that a queue of stalled uploads does not delay it. */
  private wake(): void {
    let promised = 0;
    for (const [holder, account] of [...this.waiting].reverse()) {
      if (!this.admit(holder, account, promised)) continue;
      promised += holder.expected - holder.size;
      this.resume(holder, account);
    }
  }

  private resume(holder: Holder, account: Account): void {
    this.waiting.delete(holder);
    account.resume?.();
    account.resume = undefined;
  }

  private drop(holder: Holder, account: Account): void {
    this.book(account, 0, 0);
    account.isDropped = true;
    holder.drop();
    this.resume(holder, account);
    this.startTicking();
  }

  private trim(): void {
    this.trimming = undefined;
    for (const [holder, account] of this.unfinished) {
      if (this.small > smallBudget && !account.isDropped) this.drop(holder, account);
    }
    this.wake();
  }

  private startTicking(): void {
    this.ticker ??= setInterval(() => this.tick(), tickMillis).unref();
  }

  private tick(): void {
    for (const [holder, account] of this.unfinished) {
      if (account.resume) {
        if (++account.waitedTicks >= mostWaitedTicks) this.drop(holder, account);
      } else if (holder.size - account.sizeAtProgress >= smallBytes) {
        account.sizeAtProgress = holder.size;
        account.idleTicks = 0;
      } else if (++account.idleTicks >= stalledTicks) {
        // A slow sender keeps its room for as long as nobody needs it.
        if (account.large > 0 && this.waiting.size > 0) this.drop(holder, account);
        if (account.isDropped) holder.abandon();
      }
    }
    this.wake();
    if (this.unfinished.size > 0) return;
    clearInterval(this.ticker);
    this.ticker = undefined;
  }
}
