import type { BacklogEvent, Cursor, EventBacklog, Part, Search } from '../../core/event-backlog.js';
import { Stall } from '../../core/stall.js';
import type { Batch } from '../batch/batch.js';
import { idsAhead, mostReadAtOnce } from '../blobs/batch-blobs.js';
import type { StoredBacklog } from '../instance/backlog.js';
import type { Instance } from '../instance/instance.js';
import { HoldsTooMuch, lengthOf, mostHeld } from './held-values.js';
import { mostAhead } from './next-input.js';

/**
 * A turn has looked further than was read for it, at a place where it cannot pause. It is given again, on a replay, once
 * more has been read.
 */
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
  /** Whether the large values that were last asked for were cut short for their length. */
  private isCut = false;
  private readonly backlog: StoredBacklog;
  private readonly mostHeld: number;

  constructor(
    private readonly batch: Batch,
    private readonly instance: Instance,
  ) {
    this.backlog = batch.backlogOf(instance);
    this.mostHeld = mostHeld(batch.environment.platform);
  }

  /** What must be read before a turn, if anything. */
  prepare(cursor: Cursor | undefined): (() => Promise<void>) | undefined {
    const { batch, backlog } = this;
    const { window, ahead } = backlog;
    const { blobs } = batch;
    this.taken = [];
    const isShort = !backlog.isLoaded && (window.count < ahead.events || !backlog.reaches(cursor?.from ?? -1));
    if (isShort && !this.isWindowFull()) return () => batch.loadMoreOfBacklog(this.instance);
    if (!blobs.hasMetReferences) return undefined;
    const heads = { names: [...window.queues.keys()], from: 0 };
    const unread = [
      ...this.unreadAt(cursor ?? heads, mostReadAtOnce),
      ...(ahead.cannotPause ? this.unreadAt(heads, this.mostHeld) : []),
    ];
    return unread.length === 0 ? undefined : () => blobs.loadAhead(unread);
  }

  take(search: Search): Part {
    const { backlog } = this;
    const isScanning = this.refused <= leastRefused + mostRefusals * backlog.size;
    const { events, next } = this.find(
      isScanning ? search : { ...search, most: Number.POSITIVE_INFINITY, wanted: undefined },
    );
    if (next !== undefined) this.readFurther(next, search.key !== undefined, events.length > 0);
    backlog.remove(events);
    for (const event of events) this.taken.push(event);
    return { events: events.map((event) => this.whole(event)), next };
  }

  /** For a turn that is not recorded. */
  giveBack(): void {
    this.backlog.add(this.taken.splice(0));
  }

  /** Those of the next events whose large values have yet to be read. */
  private unreadAt(cursor: Cursor, mostLength: number): BacklogEvent[] {
    const next = [...inOrder(this.queuesAt(cursor).map((queue) => queue.slice(0, this.backlog.ahead.values)))];
    const { count } = idsAhead(next, mostLength);
    this.isCut = count < next.length;
    return next.slice(0, count).filter((event) => !this.batch.blobs.isLoaded(event));
  }

  /** Goes as far as has been read. */
  private find(search: Search): Part {
    const { backlog } = this;
    const { names, from, most, wanted } = search;
    const events: BacklogEvent[] = [];
    let count = 0;
    for (const event of inOrder(this.queuesAt(search))) {
      if (!this.batch.blobs.isLoaded(event)) return { events, next: event.place };
      try {
        const isWanted = wanted?.(this.whole(event)) !== false;
        if (most === 0) continue;
        if (!isWanted) this.refused++;
        else if (events.push(event) && ++count === most) return { events };
      } catch {
        events.push(event);
      }
    }
    const isDone = names.every((name) => backlog.hasAllOf(name));
    return { events, next: isDone ? undefined : Math.max(from, backlog.windowEnd) };
  }

  /** Sees to it that the next turn gets further than `next`. */
  private readFurther(next: number, mayPause: boolean, hasFound: boolean): void {
    const { backlog } = this;
    const { ahead, window } = backlog;
    const lacksValues = next < backlog.windowEnd;
    if (!mayPause) this.giveBack();
    const isAtLimit = lacksValues
      ? !mayPause && ahead.cannotPause && this.isCut
      : !(mayPause && hasFound) && this.isWindowFull();
    if (isAtLimit) throw new HoldsTooMuch(this.mostHeld);
    if (lacksValues && ahead.values < backlog.size) ahead.values *= 4;
    if (mayPause) return;
    if (lacksValues) ahead.cannotPause = true;
    else ahead.events = 4 * window.count;
    throw new ReadTooLittle();
  }

  private isWindowFull(): boolean {
    const { count, averageLength, pages } = this.backlog.window;
    return count * averageLength > this.mostHeld && lengthOf(pages.values()) > this.mostHeld;
  }

  private queuesAt({ names, from }: Cursor): BacklogEvent[][] {
    const queues = names.map((name) => this.backlog.window.queues.get(name) ?? []);
    return from === 0 ? queues : queues.map((queue) => queue.filter(({ place }) => place >= from));
  }

  private whole(event: BacklogEvent): BacklogEvent {
    const { blobs, now } = this.batch;
    // It bears the time of another clock.
    return blobs.whole(event.raisedAt > now + mostAhead ? { ...event, raisedAt: now } : event);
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
