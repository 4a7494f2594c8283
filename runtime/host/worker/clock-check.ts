import type { ListPosition } from '../../stores/store.js';
import type { Batch } from '../batch/batch.js';
import { readRows } from '../reads/row-pages.js';
import { clockTolerance } from '../steady-clock.js';
import type { WorkerContext } from './context.js';
import type { Parts } from './parts.js';

const markName = 'clock';
const pageSize = 500;

/** A sweep renews the mark before it is this old, unless the worker has just started or followed a step. */
const oldestMark = clockTolerance + 5000;

/** Turns by a new time commit the mark with their timers, since the worker may not live to its next sweep. */
export function markForTurns(batch: Batch, context: WorkerContext): Promise<boolean> | undefined {
  return Math.abs(batch.now - context.markedAt) < oldestMark ? undefined : mark(batch, context, false);
}

/** Gives whether the stored time is in the future. That one stays unless it `isDealtWith`. */
async function mark(batch: Batch, context: WorkerContext, isDealtWith: boolean): Promise<boolean> {
  const stored = Number((await batch.transaction.lockMark(markName)) ?? 0);
  const { now } = batch;
  const isAhead = stored > now + clockTolerance;
  if (isAhead ? isDealtWith : stored < now - clockTolerance / 2) batch.marks.set(markName, `${now}`);
  batch.afterCommit(() => {
    context.markedAt = now;
  });
  return isAhead;
}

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

  private async mark(isDealtWith: boolean): Promise<boolean> {
    let isAhead = false;
    const { context } = this.parts;
    await context.batcher.submit({
      locks: true,
      run: async (batch) => {
        isAhead = await mark(batch, context, isDealtWith);
        this.checkedAt = batch.now;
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
      const { rows, next } = await readRows(environment.store, { status: ['Running', 'Held'] }, after, pageSize);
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
