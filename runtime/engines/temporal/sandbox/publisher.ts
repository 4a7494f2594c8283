import { defineQuery, setHandler, upsertMemo } from '@temporalio/workflow';
import type { InstanceDetails } from '../../../client/engine.js';
import type { RecordedEvent } from '../../../core/history.js';
import { firstBatch } from '../../../data/batch.js';
import { type Json, sizeOf } from '../../../data/json.js';
import { formatTime } from '../../../data/time.js';
import type { DelegatedRun } from '../../delegated/run.js';
import { type Memo, queries } from '../wire.js';

// Each memo stays in the history, of which Temporal keeps 50 MB.
const mostWaitsShown = 20;
const mostStateBytes = 4000;

const pageBytes = 500_000;
const mostUnreadShown = 20;

/** Shows a run to clients: in its memo, which needs no worker, and at length in queries. */
export class Publisher {
  private state: Json = null;

  constructor(private readonly run: DelegatedRun) {
    setHandler(defineQuery<Json>(queries.state), () => run.snapshot().state);
    setHandler(defineQuery<InstanceDetails>(queries.details), () => this.details());
    setHandler(defineQuery<RecordedEvent[], [number, number]>(queries.history), (after, limit) =>
      this.page(after, limit),
    );
  }

  /** It is a command even if nothing has changed, or else editing a `stage` would make replay disagree. */
  publish(): void {
    const view = this.run.view();
    const { state } = this.run.snapshot();
    const memo = {
      wfc: { ...view, waitingFor: view.waitingFor.slice(0, mostWaitsShown) },
      ...(state !== this.state && { wfcState: sizeOf(state) <= mostStateBytes ? { value: state } : {} }),
      ...(this.run.inbox.orStarts.size > 0 && { wfcOrStarts: this.unreadOrStarts() }),
    } satisfies Memo;
    this.state = state;
    upsertMemo(memo);
  }

  private unreadOrStarts(): [number, number][] {
    const ranges: [number, number][] = [];
    for (const { orStart } of this.run.unread()) {
      const number = orStart && this.run.inbox.orStarts.get(orStart);
      if (number === undefined) continue;
      const last = ranges.at(-1);
      if (last?.[1] === number - 1) last[1] = number;
      else ranges.push([number, number]);
    }
    return ranges;
  }

  private details(): InstanceDetails {
    const unread = firstBatch(this.run.unread().slice(0, mostUnreadShown), pageBytes);
    return {
      progress: this.run.snapshot().progress,
      historyLength: this.run.history.length,
      unread: unread.map(({ name, data, raisedAt }) => ({ name, data, raisedAt: formatTime(raisedAt) })),
    };
  }

  /** Fewer than `limit` events where they are large, since an answer is a payload. */
  private page(after: number, limit: number): RecordedEvent[] {
    return firstBatch(this.run.history.slice(after, after + limit), pageBytes);
  }
}
