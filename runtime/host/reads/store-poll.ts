import { DatabaseLost, StoreError } from '../../stores/store-error.js';
import type { Platform } from '../platform.js';

const interval = 1000;

/** The pause between two readings, for each thing that is read, which bounds their share of the processor. */
const pausePerItem = 0.05;

/** Has some things read again soon after another process has committed, and otherwise once a second. */
export class StorePoll {
  private alarm: { readonly time: number; readonly cancel: () => void } | undefined;
  private lastPoll = 0;
  private stopWatching: (() => void) | undefined;

  constructor(
    private readonly platform: Platform,
    private readonly watch: (onChange: () => void) => () => void,
    private readonly countItems: () => number,
    private readonly read: () => void,
  ) {}

  /** Does nothing if it has started. */
  start(): void {
    if (this.stopWatching) return;
    this.stopWatching = this.watch(() => this.pollSoon());
    this.pollAt(this.platform.clock.now() + interval);
  }

  /** It must have started. */
  pollSoon(): void {
    this.pollAt(this.lastPoll + this.countItems() * pausePerItem);
  }

  stop(): void {
    this.stopWatching?.();
    this.alarm?.cancel();
    this.stopWatching = this.alarm = undefined;
  }

  private pollAt(time: number): void {
    if (this.alarm && this.alarm.time <= time) return;
    const { clock } = this.platform;
    this.alarm?.cancel();
    const poll = (): void => {
      this.alarm = undefined;
      this.lastPoll = clock.now();
      this.pollAt(this.lastPoll + Math.max(interval, this.countItems() * pausePerItem));
      this.read();
    };
    this.alarm = { time, cancel: clock.at(Math.ceil(time), poll) };
  }
}

/** Whether a read that failed so is worth making again. */
export function mayPass(error: unknown): boolean {
  return error instanceof StoreError && error.failure !== 'refused' && !(error instanceof DatabaseLost);
}
