import { Chain, type Link } from './chain.js';
import { ageOrder } from './event-backlog.js';
import type { EventRaised, Stamped } from './history.js';
import { type Key, KeyIndex } from './key-index.js';

/** An event in the inbox: `name` as declared, and `data` as this version's type sees it. */
export interface InboxEvent {
  readonly name: string;
  data: unknown;
  readonly event: Stamped<EventRaised>;
}

/** With `refuse`, `where` is false for the event. `leave` says nothing of it, and `stop` wants no more. */
export type Verdict = 'take' | 'refuse' | 'leave' | 'stop';

export type Reader = (received: InboxEvent) => Verdict;

/** What tells, without running a step's `where`, that it is false for an event and throws nothing. */
export interface Selector {
  readonly step: string;
  /** The same for every execution of the step. `where` is false if this and the reader's key disagree. */
  readonly keyOf: ((received: InboxEvent) => Key) | undefined;
  readonly key: Key;
  /** As much of `key` as cannot change while the step waits. */
  readonly fixedKey: Key;
  /** All that `where` depends on but the event, if that is known. */
  readonly inputs: readonly unknown[] | undefined;
}

/** An event or a wait, in every chain that lists it. */
export class Entry<Item> {
  isRemoved = false;
  private readonly removals: (() => void)[] = [];

  constructor(
    readonly item: Item,
    readonly order: number,
  ) {}

  addTo(chain: Chain<Entry<Item>>): void {
    const link = chain.append(this);
    this.removals.push(() => chain.remove(link));
  }

  addUnder(key: Key, index: KeyIndex<Entry<Item>>): void {
    this.removals.push(index.add(key, this));
  }

  remove(): void {
    this.isRemoved = true;
    for (const remove of this.removals.splice(0)) remove();
  }
}

/** The position of the cursor that stands on the oldest entry; -1 if all are at their end. */
export function earliest<Item>(cursors: readonly (Link<Entry<Item>> | undefined)[]): number {
  let found = -1;
  let order = Number.POSITIVE_INFINITY;
  for (const [index, link] of cursors.entries()) {
    if (!link || link.item.order >= order) continue;
    found = index;
    order = link.item.order;
  }
  return found;
}

interface StepIndex<Item> {
  readonly keyOf: (received: InboxEvent) => Key;
  readonly index: KeyIndex<Entry<Item>>;
}

/** The unread events of one name, and the waits for it, each oldest first. */
export class EventQueue {
  readonly events = new Chain<Entry<InboxEvent>>();
  private readonly unkeyedReaders = new Chain<Entry<Reader>>();
  /** By step, as is the next. */
  private eventIndexes: Map<string, StepIndex<InboxEvent>> | undefined;
  private readerIndexes: Map<string, StepIndex<Reader>> | undefined;

  keep(received: InboxEvent): void {
    const entry = new Entry(received, ageOrder(received.event));
    entry.addTo(this.events);
    for (const { keyOf, index } of this.eventIndexes?.values() ?? []) entry.addUnder(keyOf(received), index);
  }

  /** The events that the selector's key does not rule out. */
  eventsFor(selector: Selector | undefined): Chain<Entry<InboxEvent>>[] {
    if (!selector?.keyOf || !this.events.first) return [this.events];
    const { step, keyOf, key } = selector;
    this.eventIndexes ??= new Map();
    let index = this.eventIndexes.get(step)?.index;
    if (!index) {
      index = new KeyIndex();
      this.eventIndexes.set(step, { keyOf, index });
      for (const entry of this.events) entry.addUnder(keyOf(entry.item), index);
    }
    return index.find(key);
  }

  /** For when the data of the events has changed. */
  dropEventIndexes(): void {
    this.eventIndexes = undefined;
  }

  addReader(entry: Entry<Reader>, selector: Selector | undefined): void {
    if (!selector?.keyOf) {
      entry.addTo(this.unkeyedReaders);
      return;
    }
    this.readerIndexes ??= new Map();
    const known = this.readerIndexes.get(selector.step) ?? { keyOf: selector.keyOf, index: new KeyIndex() };
    this.readerIndexes.set(selector.step, known);
    entry.addUnder(selector.fixedKey, known.index);
  }

  /** Offers the event to the waits that may want it, oldest first, and gives whether one took it. */
  offer(received: InboxEvent): boolean {
    const cursors = [this.unkeyedReaders.first];
    for (const { keyOf, index } of this.readerIndexes?.values() ?? []) {
      for (const chain of index.find(keyOf(received))) cursors.push(chain.first);
    }
    for (;;) {
      const position = earliest(cursors);
      const link = cursors[position];
      if (!link) return false;
      if (link.item.item(received) === 'take') return true;
      cursors[position] = link.next;
    }
  }
}
