import type { BacklogEvent, EventBacklog } from '../../core/event-backlog.js';
import type { EventRaised } from '../../core/history.js';
import { Stall } from '../../core/stall.js';
import type { Batch } from '../batch/batch.js';
import { referencesIn } from '../blobs/references.js';
import type { StoredBacklog } from '../instance/backlog.js';
import type { Instance } from '../instance/instance.js';
import { mostAhead } from './next-input.js';

/** A turn has looked further than was read for it. It is given again, on a replay, once more has been read. */
export class ReadTooLittle extends Stall {
  constructor() {
    super('', 'The backlog has not been read far enough');
  }
}

/** Once a run has refused each event this often, it gets them all, and finds them by its indexes. */
const mostRefusals = 4;
const leastRefused = 1000;

/** Gives a run the events of its backlog. */
export class BacklogReader implements EventBacklog {
  /** How many events the run has refused. */
  refused = 0;
  /** By the current turn. */
  private taken: BacklogEvent[] = [];
  private readonly backlog: StoredBacklog;

  constructor(
    private readonly batch: Batch,
    private readonly instance: Instance,
  ) {
    this.backlog = batch.backlogOf(instance);
  }

  /** What must be read before a turn, if anything. */
  prepare(): (() => Promise<void>) | undefined {
    const { batch, backlog } = this;
    const { window } = backlog;
    this.taken = [];
    if (!backlog.isLoaded && window.count < backlog.ahead.events) return () => batch.loadMoreOfBacklog(this.instance);
    if (!batch.blobs.hasMetReferences) return undefined;
    const next = [...window.queues.values()].map((queue) => queue.slice(0, backlog.ahead.values));
    return batch.blobs.isLoaded(next) ? undefined : () => batch.blobs.load(referencesIn(next));
  }

  take(names: readonly string[], most: number, wanted?: (event: EventRaised) => boolean): BacklogEvent[] {
    const isScanning = this.refused <= leastRefused + mostRefusals * this.backlog.size;
    const found = (isScanning && this.find(names, most, wanted)) || this.find(names, Number.POSITIVE_INFINITY) || [];
    this.backlog.remove(found);
    for (const event of found) this.taken.push(event);
    return found.map((event) => this.whole(event));
  }

  /** For a turn that is not recorded. */
  giveBack(): void {
    this.backlog.add(this.taken.splice(0));
  }

  /** `undefined` if `wanted` throws. */
  private find(
    names: readonly string[],
    most: number,
    wanted?: (event: EventRaised) => boolean,
  ): BacklogEvent[] | undefined {
    const { backlog } = this;
    const found: BacklogEvent[] = [];
    for (const event of inOrder(names.map((name) => backlog.window.queues.get(name) ?? []))) {
      const whole = this.whole(event);
      try {
        if (wanted?.(whole) === false) this.refused++;
        else if (found.push(event) === most) return found;
      } catch {
        return undefined;
      }
    }
    if (names.every((name) => backlog.hasAllOf(name))) return found;
    backlog.ahead.events = 4 * backlog.window.count;
    throw new ReadTooLittle();
  }

  private whole(event: BacklogEvent): BacklogEvent {
    const { blobs, now } = this.batch;
    // It bears the time of another clock.
    const corrected = event.raisedAt > now + mostAhead ? { ...event, raisedAt: now } : event;
    if (blobs.isLoaded(event)) return blobs.whole(corrected);
    this.backlog.ahead.values *= 4;
    throw new ReadTooLittle();
  }
}

function* inOrder(queues: readonly (readonly BacklogEvent[])[]): Generator<BacklogEvent> {
  const cursors = queues.map((queue) => ({ queue, index: 0 }));
  const placeOf = ({ queue, index }: (typeof cursors)[number]): number =>
    queue[index]?.place ?? Number.POSITIVE_INFINITY;
  while (cursors.length > 0) {
    const oldest = cursors.reduce((one, other) => (placeOf(other) < placeOf(one) ? other : one));
    const event = oldest.queue[oldest.index++];
    if (!event) return;
    yield event;
  }
}
