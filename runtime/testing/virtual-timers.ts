import type { Clock } from '../activities/clock.js';
import type { RecordedEvent } from '../core/history.js';
import type { DueTimer } from '../core/timer-queue.js';
import type { ObservedRun, Observer, Timers } from '../host/environment.js';

interface Alarm {
  hasRung: boolean;
  readonly cancel: () => void;
}

/**
 * On a virtual clock many things happen at one instant, and must do so in the order in which they were scheduled. So
 * each timer is an alarm of its own there, and is not due at that instant until it has rung.
 */
export class VirtualTimers implements Timers, Observer {
  /** By run, then by key. */
  private readonly alarms = new Map<string, Map<string, Alarm>>();

  constructor(
    readonly clock: Clock,
    private readonly onDue: (instanceId: string) => void,
  ) {}

  now(): number {
    return this.clock.now();
  }

  isDue(runId: string, { key, until }: DueTimer, now: number): boolean {
    const hasRung = this.alarms.get(runId)?.get(key)?.hasRung === true;
    return now > until || (hasRung && now === until);
  }

  event({ id, runId }: ObservedRun, event: RecordedEvent): void {
    switch (event.type) {
      case 'TimerStarted':
        this.set(id, runId, event);
        break;
      case 'TimerCancelled':
      case 'TimerFired':
        this.clear(runId, event.key);
        break;
      case 'WorkflowCompleted':
      case 'WorkflowFailed':
      case 'WorkflowCancelled':
      case 'WorkflowContinued':
      case 'WorkflowTerminated':
        this.clearRun(runId);
    }
  }

  clearAll(): void {
    for (const runId of this.alarms.keys()) this.clearRun(runId);
  }

  private set(id: string, runId: string, { key, until }: DueTimer): void {
    this.clear(runId, key);
    const ring = (): void => {
      alarm.hasRung = true;
      this.onDue(id);
    };
    const alarm: Alarm = { hasRung: false, cancel: this.clock.at(until, ring) };
    this.alarms.set(runId, (this.alarms.get(runId) ?? new Map<string, Alarm>()).set(key, alarm));
  }

  private clear(runId: string, key: string): void {
    const alarms = this.alarms.get(runId);
    alarms?.get(key)?.cancel();
    alarms?.delete(key);
    if (alarms?.size === 0) this.alarms.delete(runId);
  }

  private clearRun(runId: string): void {
    for (const key of this.alarms.get(runId)?.keys() ?? []) this.clear(runId, key);
  }
}
