import type { InstanceWrite, Poll } from '../../stores/store.js';
import { Poller } from './poller.js';

/** For a worker with a scope. The store's claims know only workflows, so it visits its instances itself. */
export class ScopedPoller extends Poller {
  private readonly revisions = new Map<string, number>();

  override notice(write: InstanceWrite, now: number): void {
    const { row } = write;
    this.context.environment.scope?.see(row.id, row);
    if (row.endedAt === null) this.revisions.set(row.id, row.revision);
    else this.revisions.delete(row.id);
    super.notice(write, now);
  }

  protected override async read(): Promise<Poll> {
    const { environment, batcher, id: worker } = this.context;
    const rows = (await environment.scope?.poll(worker)) ?? [];
    const { now, queues, hasNamedQueues, hasCalls = false } = await this.pollStore([]);
    let next: number | null = null;
    for (const { id, revision, readyAt, wakeAt } of rows) {
      // Another process may have left tasks of it in queues that this worker does not take from.
      if (this.revisions.get(id) !== revision || readyAt !== null || (wakeAt ?? Number.NaN) <= now) batcher.visit(id);
      else if (wakeAt !== null) next = Math.min(wakeAt, next ?? wakeAt);
      this.revisions.set(id, revision);
    }
    return { now, wakeAt: next, ready: false, queues, hasNamedQueues, hasCalls };
  }

  protected override expectRow(): void {
    this.mustPoll = true;
  }
}
