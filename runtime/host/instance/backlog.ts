import type { BacklogEvent } from '../../core/event-backlog.js';
import type { EventRaised } from '../../core/history.js';
import { foldEventName } from '../../data/declarations.js';
import type { BacklogPage, InstanceWrite } from '../../stores/store.js';
import type { Encoder } from '../blobs/encoder.js';
import { parse } from '../blobs/references.js';
import type { Ahead, BacklogSummary } from './details.js';
import { asRaised } from './inbox.js';

/** An event's `place` tells its page, so this is stored. */
const pageSize = 64;
/** More than a turn takes, unless it looks for something. */
const eventsAhead = 1024;

/** The first pages of a backlog. It outlives its batch, so that the next need not read them again. */
export class BacklogWindow {
  /** That of the backlog as the window shows it. */
  stamp: number | undefined;
  /** Every page below this one is here. */
  nextPage = 0;
  count = 0;
  /** Of the text of its events, about. */
  averageLength = 100;
  readonly pages = new Map<number, BacklogEvent[]>();
  /** By folded name, oldest first. */
  readonly queues = new Map<string, BacklogEvent[]>();
}

/**
 * An instance's backlog during one batch: the events that came before its run, and that the run has not brought into
 * its history. So an event is not written again by every run that leaves it unread.
 */
export class StoredBacklog {
  readonly ahead: Ahead;
  private readonly counts: Map<string, number>;
  private nextPlace: number;
  private withOrStart: number;
  /** Each as it is to be written. */
  private readonly changed = new Map<number, BacklogEvent[]>();

  constructor(
    private readonly stored: BacklogSummary | undefined,
    readonly window: BacklogWindow,
  ) {
    this.ahead = { events: eventsAhead, values: 2, ...stored?.ahead };
    this.counts = new Map(stored?.counts);
    this.nextPlace = stored?.nextPlace ?? 0;
    this.withOrStart = stored?.withOrStart ?? 0;
  }

  get size(): number {
    let size = 0;
    for (const count of this.counts.values()) size += count;
    return size;
  }

  /** The first place that has not been read. */
  get windowEnd(): number {
    return this.window.nextPage * pageSize;
  }

  get isLoaded(): boolean {
    return this.windowEnd >= this.nextPlace;
  }

  get hasOrStart(): boolean {
    return this.withOrStart > 0;
  }

  /** Whether the page of that place has been read. */
  reaches(place: number): boolean {
    return pageOf(place) < this.window.nextPage || this.isLoaded;
  }

  hasAllOf(name: string): boolean {
    return this.isLoaded || (this.window.queues.get(name)?.length ?? 0) === (this.counts.get(name) ?? 0);
  }

  /** Takes the stored pages from the window's `nextPage` on. With `isEnd`, there are no more. */
  load(pages: readonly BacklogPage[], isEnd: boolean): void {
    const { window } = this;
    for (const [page, text] of pages) {
      const events = parse<BacklogEvent[]>(text);
      window.averageLength = Math.max(window.averageLength, text.length / events.length);
      this.show(page, this.changed.get(page) ?? events);
    }
    if (!isEnd) return;
    const added = [...this.changed].filter(([page]) => page >= window.nextPage);
    for (const [page, events] of added) this.show(page, events);
    window.nextPage = Math.max(window.nextPage, Math.ceil(this.nextPlace / pageSize));
  }

  /** An event that has a `place` goes back there, which the window must reach. Others go to the end. */
  add(events: readonly EventRaised[]): void {
    const { window } = this;
    const unsorted = new Set<BacklogEvent[]>();
    for (const given of events) {
      const { name, place = this.newPlace() } = given;
      const event: BacklogEvent = Object.assign(asRaised(given), { place });
      const page = pageOf(place);
      const list = this.changed.get(page) ?? window.pages.get(page) ?? [];
      const lists = [list];
      this.changed.set(page, list);
      this.count(event, 1);
      if (page < window.nextPage) {
        window.pages.set(page, list);
        window.count++;
        lists.push(this.queueOf(name));
      }
      for (const each of lists) {
        if (place < (each.at(-1)?.place ?? 0)) unsorted.add(each);
        each.push(event);
      }
    }
    for (const list of unsorted) list.sort((one, other) => one.place - other.place);
  }

  /** They must be in the window. */
  remove(events: readonly BacklogEvent[]): void {
    const { window } = this;
    const lists = new Set<BacklogEvent[]>();
    for (const event of events) {
      const page = pageOf(event.place);
      const list = window.pages.get(page) ?? [];
      this.changed.set(page, list);
      lists.add(list).add(this.queueOf(event.name));
      this.count(event, -1);
    }
    window.count -= events.length;
    const removed = new Set(events);
    for (const list of lists) removeFrom(list, removed);
    for (const { place } of events)
      if (window.pages.get(pageOf(place))?.length === 0) window.pages.delete(pageOf(place));
  }

  /** Takes out the events with `orStart`. `stored` are the pages beyond the window that have any. */
  takeWithOrStart(stored: ReadonlyMap<number, BacklogEvent[]>): BacklogEvent[] {
    const taken = [...this.window.pages.values()].flat().filter(({ orStart }) => orStart);
    this.remove(taken);
    for (const [page, events] of new Map([...stored, ...this.changed])) {
      const kept: BacklogEvent[] = [];
      for (const event of events) {
        (event.orStart ? taken : kept).push(event);
        if (event.orStart) this.count(event, -1);
      }
      if (kept.length < events.length) this.changed.set(page, kept);
    }
    return taken;
  }

  /** For the row that the batch read at this revision. */
  summary(revision: number): BacklogSummary | undefined {
    const { counts, nextPlace, withOrStart } = this;
    const stamp = this.changed.size > 0 ? revision : this.stored?.stamp;
    const ahead = counts.size > 0 ? this.ahead : undefined;
    return stamp === undefined ? undefined : { stamp, counts: [...counts], nextPlace, withOrStart, ahead };
  }

  changes(encoder: Encoder): NonNullable<InstanceWrite['backlog']> {
    return [...this.changed].map(([page, events]) => {
      const text = `[${events.map((event) => encoder.record(event)).join(',')}]`;
      return [page, events.length === 0 ? null : text];
    });
  }

  /** A page that has not been read cannot be added to. */
  private newPlace(): number {
    const { window } = this;
    const last = pageOf(this.nextPlace);
    if (this.isLoaded && window.count < this.ahead.events) window.nextPage = Math.max(window.nextPage, last + 1);
    else if (last >= window.nextPage && !this.changed.has(last))
      this.nextPlace = Math.ceil(this.nextPlace / pageSize) * pageSize;
    return this.nextPlace++;
  }

  private show(page: number, events: BacklogEvent[]): void {
    const { window } = this;
    window.pages.set(page, events);
    window.nextPage = page + 1;
    window.count += events.length;
    for (const event of events) this.queueOf(event.name).push(event);
  }

  private queueOf(name: string): BacklogEvent[] {
    const { queues } = this.window;
    const folded = foldEventName(name);
    const queue = queues.get(folded) ?? [];
    queues.set(folded, queue);
    return queue;
  }

  private count({ name, orStart }: EventRaised, change: number): void {
    const folded = foldEventName(name);
    const count = (this.counts.get(folded) ?? 0) + change;
    if (count === 0) this.counts.delete(folded);
    else this.counts.set(folded, count);
    if (orStart) this.withOrStart += change;
  }
}

function pageOf(place: number): number {
  return Math.floor(place / pageSize);
}

/** One event, which is the usual case, is found near the front. */
function removeFrom(list: BacklogEvent[], removed: ReadonlySet<BacklogEvent>): void {
  if (removed.size === 1) {
    list.splice(
      list.findIndex((event) => removed.has(event)),
      1,
    );
    return;
  }
  let kept = 0;
  for (const event of list) if (!removed.has(event)) list[kept++] = event;
  list.length = kept;
}

const mostLength = 16 * 1024 * 1024;

/** The windows that were used last, by their instance's `firstRunId`. */
export class BacklogCache {
  private readonly windows = new Map<string, BacklogWindow>();
  private length = 0;

  /** A batch puts it back only after its commit, so a failed batch leaves nothing stale. */
  take(firstRunId: string): BacklogWindow | undefined {
    const window = this.windows.get(firstRunId);
    this.windows.delete(firstRunId);
    if (window) this.length -= lengthOf(window);
    return window;
  }

  put(firstRunId: string, window: BacklogWindow): void {
    this.take(firstRunId);
    this.length += lengthOf(window);
    for (const oldest of this.windows.keys()) {
      if (this.length <= mostLength) break;
      this.take(oldest);
    }
    this.windows.set(firstRunId, window);
  }
}

function lengthOf({ count, averageLength }: BacklogWindow): number {
  return 1000 + count * averageLength;
}
