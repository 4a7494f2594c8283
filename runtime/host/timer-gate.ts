import type { Clock } from '../activities/clock.js';
import type { DueTimer } from '../core/timer-queue.js';

/**
 * On a virtual clock many things happen at one instant, and must do so in the order in which they were scheduled. So
 * each timer is an alarm of its own there, and is held back until that has rung.
 */
export class TimerGate {
  /** By run, then by key: what calls each alarm off. */
  private readonly held = new Map<string, Map<string, () => void>>();

  constructor(
    private readonly clock: Clock,
    private readonly onDue: (instanceId: string) => void,
  ) {}

  hold(instanceId: string, runId: string, { key, until }: DueTimer): void {
    this.release(runId, key);
    const timers = this.held.get(runId) ?? new Map();
    this.held.set(runId, timers);
    const ring = (): void => {
      this.release(runId, key);
      this.onDue(instanceId);
    };
    timers.set(key, this.clock.at(until, ring));
  }

  holds(runId: string, key: string): boolean {
    return this.held.get(runId)?.has(key) ?? false;
  }

  release(runId: string, key: string): void {
    const timers = this.held.get(runId);
    timers?.get(key)?.();
    timers?.delete(key);
    if (timers?.size === 0) this.held.delete(runId);
  }

  releaseRun(runId: string): void {
    for (const key of this.held.get(runId)?.keys() ?? []) this.release(runId, key);
  }

  releaseAll(): void {
    for (const runId of this.held.keys()) this.releaseRun(runId);
  }
}
