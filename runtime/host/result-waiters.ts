import type { InstanceRef, InstanceResult } from '../client/engine.js';
import { isNamedBy, notFound } from '../client/refusals.js';
import type { Store, StoredResult } from '../stores/store.js';
import { StoreError } from '../stores/store-error.js';
import type { Platform } from './platform.js';

interface Waiter {
  readonly ref: InstanceRef;
  resolve(result: InstanceResult): void;
  reject(error: unknown): void;
}

const pollInterval = 1000;

/** The pause between two readings of all results, for each instance, which bounds their share of the processor. */
const pausePerInstance = 0.05;

/** The callers of `result()`. An end in this engine is handed over; one in another process is read, all in one batch. */
export class ResultWaiters {
  private readonly waiters = new Map<string, Set<Waiter>>();
  private readonly unchecked = new Set<string>();
  private isChecking = false;
  private alarm: { readonly time: number; readonly callOff: () => void } | undefined;
  private lastPoll = 0;
  private stopWatching: (() => void) | undefined;

  constructor(
    private readonly store: Store,
    private readonly platform: Platform,
    private readonly watch: (onChange: () => void) => () => void,
  ) {}

  /** An instance that `isKnownToRun` need not be read first. */
  wait(ref: InstanceRef, signal: AbortSignal | undefined, isKnownToRun: boolean): Promise<InstanceResult> {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const abort = (): void => waiter.reject(signal?.reason);
      const leave = (): void => {
        signal?.removeEventListener('abort', abort);
        this.remove(waiter);
      };
      const waiter: Waiter = {
        ref,
        resolve(result) {
          leave();
          resolve(result);
        },
        reject(error) {
          leave();
          reject(error);
        },
      };
      signal?.addEventListener('abort', abort);
      this.add(waiter);
      if (!isKnownToRun) this.recheck(ref.id);
    });
  }

  settle(id: string, workflow: string, json: string): void {
    for (const waiter of this.waiters.get(id) ?? []) answer(waiter, { id, workflow, result: json });
  }

  recheck(id: string): void {
    if (!this.waiters.has(id)) return;
    this.unchecked.add(id);
    if (this.isChecking) return;
    this.isChecking = true;
    this.platform.defer(() => void this.check());
  }

  rejectAll(error: Error): void {
    for (const waiters of this.waiters.values()) for (const waiter of waiters) waiter.reject(error);
  }

  private add(waiter: Waiter): void {
    const { id } = waiter.ref;
    this.waiters.set(id, (this.waiters.get(id) ?? new Set<Waiter>()).add(waiter));
    if (this.stopWatching) return;
    this.stopWatching = this.watch(() => this.pollAt(this.lastPoll + this.waiters.size * pausePerInstance));
    this.pollAt(this.platform.clock.now() + pollInterval);
  }

  private remove(waiter: Waiter): void {
    const { id } = waiter.ref;
    const waiters = this.waiters.get(id);
    if (!waiters?.delete(waiter) || waiters.size > 0) return;
    this.waiters.delete(id);
    this.unchecked.delete(id);
    if (this.waiters.size > 0) return;
    this.stopWatching?.();
    this.alarm?.callOff();
    this.stopWatching = this.alarm = undefined;
  }

  private pollAt(time: number): void {
    if (this.alarm && this.alarm.time <= time) return;
    const { clock } = this.platform;
    this.alarm?.callOff();
    const poll = (): void => {
      this.alarm = undefined;
      this.lastPoll = clock.now();
      this.pollAt(this.lastPoll + Math.max(pollInterval, this.waiters.size * pausePerInstance));
      for (const id of this.waiters.keys()) this.recheck(id);
    };
    this.alarm = { time, callOff: clock.at(Math.ceil(time), poll) };
  }

  private async check(): Promise<void> {
    while (this.unchecked.size > 0) {
      const ids = [...this.unchecked];
      this.unchecked.clear();
      // One who comes during the read may have retried or replaced the instance, and must not get the old result.
      const waiters = ids.flatMap((id) => [...(this.waiters.get(id) ?? [])]);
      try {
        const found = new Map((await this.store.results(ids)).map((stored) => [stored.id, stored]));
        for (const waiter of waiters) answer(waiter, found.get(waiter.ref.id));
      } catch (error) {
        const mayPass = error instanceof StoreError && error.failure !== 'refused';
        if (!mayPass) for (const waiter of waiters) waiter.reject(error);
      }
    }
    this.isChecking = false;
  }
}

function answer(waiter: Waiter, stored: StoredResult | undefined): void {
  if (!stored || !isNamedBy(stored, waiter.ref)) waiter.reject(notFound(waiter.ref));
  else if (stored.result !== undefined) waiter.resolve(JSON.parse(stored.result));
}
