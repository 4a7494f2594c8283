import { fitToType } from '../data/data-type.js';
import { findEvent, foldEventName } from '../data/declarations.js';
import { type Cursor, type EventBacklog, oldestFirst } from './event-backlog.js';
import { Entry, EventQueue, earliest, type InboxEvent, type Reader, type Selector } from './event-queue.js';
import type { Steps } from './fiber.js';
import type { EventRaised, Stamped } from './history.js';
import { Refusals } from './refusals.js';
import type { Run } from './run.js';
import { Stall } from './stall.js';
import { fromStored, toBare } from './values.js';

type Wanted = (received: InboxEvent) => boolean;

/** Keeps events until a step reads them. */
export class Inbox {
  size = 0;
  hasBeenRead = false;
  /** Only during a live turn. */
  backlog: EventBacklog | undefined;
  /** Set while the turn is paused for more of the backlog. */
  cursor: Cursor | undefined;
  private readonly queues = new Map<string, EventQueue>();
  /** The events from the backlog, by folded name too. No wait subscribes to these. */
  private older: Map<string, EventQueue> | undefined;
  private newestOlder: EventRaised | undefined;
  /** By step. */
  private refusals: Map<string, Refusals> | undefined;
  private subscriptions = 0;
  private lastKept = 0;
  /** Whether events have come in order of `seq`. Only then does passing over some leave the others in their order. */
  private isInOrder = true;
  private hasHadLiveTurn = false;
  /** The `seq` of each event that has gone on to another instance. */
  private forwarded: ReadonlySet<number> | undefined;

  constructor(private readonly run: Run) {}

  /** An event that only another version declares stays unread, and so reaches that version after `continueAsNew`. */
  open(event: Stamped<EventRaised>): InboxEvent {
    const { run } = this;
    const declaration = findEvent(run.signature, event.name);
    const reading = { step: '', key: `#${event.seq}`, subject: `event ${event.name}` };
    const data = fromStored(run, declaration?.payload, event.data, reading);
    return { name: declaration?.name ?? event.name, data, event };
  }

  /** Begins a turn. An edit may have given a type the fields that it dropped from events which are still unread. */
  refresh(): void {
    const { journal, values } = this.run;
    const isFirstLiveTurn = !journal.replaying && !this.hasHadLiveTurn;
    this.hasHadLiveTurn ||= isFirstLiveTurn;
    if (this.size === 0 || !(isFirstLiveTurn || values.hasAny)) return;
    const hasGained = (): boolean => isFirstLiveTurn && this.events().some((received) => this.hasGained(received));
    if (!values.decide('#unread', hasGained)) return;
    for (const received of this.events()) received.data = this.open(received.event).data;
    for (const queue of this.allQueues()) queue.dropEventIndexes();
    this.refusals = undefined;
  }

  /** Takes events out for good, such as those that the instance which replaced this one was given. */
  withdraw(seqs: readonly number[]): void {
    this.forwarded = new Set([...(this.forwarded ?? []), ...seqs]);
    this.drop(({ seq }) => this.forwarded?.has(seq) === true);
  }

  drop(test: (event: Stamped<EventRaised>) => boolean): void {
    const names = [...this.queues.keys(), ...(this.older?.keys() ?? [])];
    this.read(names, ({ event }) => (test(event) ? 'take' : 'leave'), Number.POSITIVE_INFINITY);
  }

  /** False for an event that has gone on to another instance, and for a request that is withdrawn. */
  admits(event: Stamped<EventRaised>): boolean {
    return !this.forwarded?.has(event.seq) && (!event.request || this.run.withdrawals.admits(event));
  }

  /** Gives the event to the oldest wait that wants it, or keeps it. */
  deliver(received: InboxEvent): void {
    const queue = queueIn(this.queues, received.name);
    if (queue.offer(received)) return;
    this.isInOrder &&= received.event.seq > this.lastKept;
    this.lastKept = received.event.seq;
    queue.keep(received);
    this.size++;
  }

  /**
   * To be called before `read`, with the events that the reader would take. Only with a `key` may it bring a part of
   * them, and then it gives the place of the rest.
   */
  bringIn(names: readonly string[], most: number, wanted?: Wanted, key?: string, from = 0): number | undefined {
    const { backlog } = this;
    if (!backlog) return undefined;
    const { journal } = this.run;
    journal.isProbing = true;
    const { events, next } = backlog.take({
      names: foldedNames(names),
      from,
      most,
      wanted: wanted && ((event) => wanted(this.preview(event))),
      key,
    });
    journal.isProbing = false;
    this.keepOlder(events.map((event) => journal.bringIn(event)));
    return next;
  }

  /**
   * As `bringIn`, but the turn pauses between parts, so nothing else happens meanwhile. `use` is called after each
   * part, and gives whether to go on.
   */
  *bringInParts(key: string, names: readonly string[], most: number, wanted?: Wanted, use?: () => boolean): Steps {
    const { journal, values, budget, scheduler } = this.run;
    for (let from: number | undefined = 0; ; ) {
      from = journal.replaying ? values.valueAt(key)?.from : this.bringIn(names, most, wanted, key, from);
      if (use?.() === false || from === undefined) return;
      const { turn } = journal;
      journal.note({ type: 'ValueRecorded', key, from });
      this.cursor = { names: foldedNames(names), from };
      budget.spend();
      yield* scheduler.giveWay();
      this.cursor = undefined;
      if (journal.turn === turn) throw new Stall('', `The history has a pause at "${key}", where the code goes on`);
    }
  }

  /** For events from the backlog. Every wait that is open has seen them there. */
  keepOlder(events: readonly Stamped<EventRaised>[]): void {
    let added = events
      .map((event) => ({ ...event }))
      .filter((event) => this.admits(event))
      .sort(oldestFirst)
      .map((event) => this.open(event));
    const [first] = added;
    if (!first) return;
    this.size += added.length;
    if (this.newestOlder && oldestFirst(first.event, this.newestOlder) < 0) {
      added = [...eventsIn(this.older?.values() ?? []), ...added].sort((one, other) =>
        oldestFirst(one.event, other.event),
      );
      this.older = this.refusals = undefined;
    }
    this.older ??= new Map();
    for (const received of added) queueIn(this.older, received.name).keep(received);
    this.newestOlder = added.at(-1)?.event;
  }

  /** Offers `reader` each event of these names that arrives, until the entry is removed. */
  subscribe(names: readonly string[], reader: Reader, selector: Selector | undefined): Entry<Reader> {
    const entry = new Entry(reader, this.subscriptions++);
    for (const queue of this.queuesOf(names)) queue.addReader(entry, selector);
    return entry;
  }

  /** Shows `reader` the events of these names, oldest first, until it has taken `most` of them. */
  read(names: readonly string[], reader: Reader, most: number, given?: Selector): void {
    if (this.size === 0) return;
    const selector = this.isInOrder ? given : undefined;
    const refusals = selector && this.refusalsOf(selector);
    const queues = this.older ? [...this.queuesOf(names, this.older), ...this.queuesOf(names)] : this.queuesOf(names);
    const chains = queues.flatMap((queue) => queue.eventsFor(selector));
    const cursors = chains.map((chain) => (refusals ? refusals.startOf(chain) : chain.first));
    for (let taken = 0; taken < most; ) {
      const position = earliest(cursors);
      const [chain, link] = [chains[position], cursors[position]];
      if (!chain || !link) return;
      cursors[position] = link.next;
      const verdict = reader(link.item.item);
      if (verdict === 'stop') return;
      if (verdict === 'refuse') refusals?.add(chain, link);
      if (verdict !== 'take') continue;
      link.item.remove();
      this.size--;
      this.hasBeenRead = true;
      taken++;
    }
  }

  /** The oldest `most` events. */
  unread(most: number): Stamped<EventRaised>[] {
    const events: Stamped<EventRaised>[] = [];
    for (const queue of this.allQueues()) {
      let link = queue.events.first;
      for (let count = 0; link && count < most; count++, link = link.next) events.push(link.item.item.event);
    }
    return events.sort(oldestFirst).slice(0, most);
  }

  /** As `open`, but it records nothing. An event for which it throws is brought in, and does not count as found. */
  private preview(event: EventRaised): InboxEvent {
    if (event.request && this.run.withdrawals.covers(event.request)) throw new Error('The request is withdrawn');
    const declaration = findEvent(this.run.signature, event.name);
    const fitted = declaration?.payload ? fitToType(declaration.payload, event.data) : { value: null };
    if ('problem' in fitted) throw new Error(fitted.problem);
    return { name: declaration?.name ?? event.name, data: toBare(fitted.value), event: event as Stamped<EventRaised> };
  }

  private allQueues(): EventQueue[] {
    return [...(this.older?.values() ?? []), ...this.queues.values()];
  }

  private queuesOf(names: readonly string[], queues = this.queues): EventQueue[] {
    return names.map((name) => queueIn(queues, name)).filter((queue, index, all) => all.indexOf(queue) === index);
  }

  private refusalsOf({ step, inputs }: Selector): Refusals | undefined {
    if (!inputs) return undefined;
    this.refusals ??= new Map();
    if (!this.refusals.get(step)?.holdFor(inputs)) this.refusals.set(step, new Refusals(inputs));
    return this.refusals.get(step);
  }

  private events(): InboxEvent[] {
    return eventsIn(this.allQueues());
  }

  private hasGained({ data, event }: InboxEvent): boolean {
    const seen = JSON.stringify(data);
    if (seen === JSON.stringify(event.data)) return false;
    const fitted = fitToType(findEvent(this.run.signature, event.name)?.payload, event.data);
    return 'value' in fitted && JSON.stringify(fitted.value) !== seen;
  }
}

function foldedNames(names: readonly string[]): string[] {
  return [...new Set(names.map(foldEventName))];
}

function queueIn(queues: Map<string, EventQueue>, name: string): EventQueue {
  const folded = foldEventName(name);
  let queue = queues.get(folded);
  if (!queue) {
    queue = new EventQueue();
    queues.set(folded, queue);
  }
  return queue;
}

function eventsIn(queues: Iterable<EventQueue>): InboxEvent[] {
  return [...queues].flatMap(({ events }) => [...events].map(({ item }) => item));
}
