import type { ActivityScheduled, Input } from '../core/history.js';
import type { Workflow } from '../workflow/program.js';
import type { Attempt, Caller } from './activity-pool.js';
import type { Instance } from './instance.js';
import type { LocalWorker } from './local-worker.js';
import type { Tick } from './tick.js';

/** The attempts that one instance has scheduled in this tick. */
export class NewAttempts {
  /** By key. */
  readonly open = new Map<string, Attempt>();
  private caller: Caller | undefined;
  /** While a cancel is being applied, the `order` from which on attempts are its own. */
  private cancelledAt = 0;

  constructor(
    private readonly tick: Tick,
    private readonly instance: Instance,
    private readonly worker: LocalWorker,
  ) {}

  beginTurn(input: Input): void {
    this.cancelledAt = input.type === 'CancelRequested' ? this.tick.environment.nextOrder() : 0;
  }

  add(workflow: Workflow, scheduled: ActivityScheduled): void {
    const { id, startedAs, row, details } = this.instance;
    if (this.caller?.runId !== row.runId)
      this.caller = { id, startedAs, runId: row.runId, workflow, trace: details.trace };
    this.open.set(scheduled.key, { caller: this.caller, scheduled, order: this.tick.environment.nextOrder() });
  }

  /** A call, once reached, is made. Only a cancel that was already waiting, as after a suspension, forestalls it. */
  abandon(key: string): void {
    const { activities } = this.worker;
    const attempt = this.open.get(key);
    this.open.delete(key);
    if (!attempt) activities.abandon(this.instance.id, key);
    else if (attempt.order > this.cancelledAt) {
      this.tick.afterCommit(() => activities.callAbandoned(attempt), attempt.order);
    }
  }

  abandonAll(): void {
    for (const key of this.open.keys()) this.abandon(key);
  }
}
