import type { ListPosition } from '../../stores/store.js';
import { readRows } from '../reads/row-pages.js';
import { clockTolerance } from '../steady-clock.js';
import type { Parts } from './parts.js';

const markName = 'clock';
const pageSize = 500;

/**
 * A timer that was set by a clock that was ahead would wait for that time to come. So the store keeps the latest time
 * at which a worker has run, and a worker that finds that in the future gives the instances concerned a turn.
 */
export class ClockCheck {
  private checkedAt: number | undefined;
  private hasVisited = false;

  constructor(private readonly parts: Parts) {}

  async run(): Promise<void> {
    const { context, poller } = this.parts;
    if (this.checkedAt !== undefined && Math.abs(poller.polledAt - this.checkedAt) < clockTolerance) return;
    this.checkedAt = poller.polledAt || undefined;
    // A store that takes no writes is reported by the work that needs it.
    const isAhead = await this.mark(false).catch(() => false);
    const isSecond = isAhead && this.hasVisited;
    this.hasVisited = isAhead && !isSecond;
    if (!isAhead) return;
    if (!isSecond)
      context.logger.warn('The clock has been set back. Timers that were set by the earlier time start afresh');
    await this.visitAhead();
    // Another worker may keep to the wrong time for a while, and set more timers by it. So the next check looks again.
    if (isSecond && !context.isStopping) await this.mark(true);
  }

  /** Gives whether the stored time is in the future. That one stays unless it `isDealtWith`. */
  private async mark(isDealtWith: boolean): Promise<boolean> {
    let isAhead = false;
    await this.parts.context.batcher.submit({
      locks: true,
      run: async (batch) => {
        const stored = Number((await batch.transaction.lockMark(markName)) ?? 0);
        this.checkedAt = batch.now;
        isAhead = stored > batch.now + clockTolerance;
        if (isAhead ? isDealtWith : stored < batch.now - clockTolerance / 2) batch.marks.set(markName, `${batch.now}`);
      },
    });
    return isAhead;
  }

  private async visitAhead(): Promise<void> {
    const { context } = this.parts;
    const { environment, batcher } = context;
    const latest = (this.checkedAt ?? 0) + clockTolerance;
    let after: ListPosition | undefined;
    do {
      const { rows, next } = await readRows(environment.store, { status: ['Running'] }, after, pageSize);
      const ids = rows.flatMap(({ id, updatedAt, wakeAt }) => (updatedAt > latest && wakeAt !== null ? id : []));
      // They are woken in the store, for whichever worker runs their workflow.
      await batcher.submit({
        async run(batch) {
          await batch.load(ids);
          for (const instance of ids.flatMap((id) => batch.get(id) ?? [])) batch.wake(instance);
        },
      });
      after = next;
    } while (after && !context.isStopping);
  }
}
