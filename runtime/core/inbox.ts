import { fitToType } from '../data/data-type.js';
import { findEvent, foldEventName } from '../data/declarations.js';
import { Entry, EventQueue, earliest, type InboxEvent, type Reader, type Selector } from './event-queue.js';
import type { EventRaised, Stamped } from './history.js';
import { Refusals } from './refusals.js';
import type { Run } from './run.js';
import { fromStored } from './values.js';

/** Keeps events until a step reads them. */
export class Inbox {
  size = 0;
  private readonly queues = new Map<string, EventQueue>();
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
    for (const queue of this.queues.values()) queue.dropEventIndexes();
    this.refusals = undefined;
  }

  /** Takes out for good the events that the instance which replaced this one was given. */
  withdraw(seqs: readonly number[]): void {
    this.forwarded = new Set(seqs);
    this.read(
      [...this.queues.keys()],
      ({ event }) => (this.isForwarded(event) ? 'take' : 'leave'),
      Number.POSITIVE_INFINITY,
    );
  }

  isForwarded({ seq }: Stamped<EventRaised>): boolean {
    return this.forwarded?.has(seq) ?? false;
  }

  /** Gives the event to the oldest wait that wants it, or keeps it. */
  deliver(received: InboxEvent): void {
    const queue = this.queue(received.name);
    if (queue.offer(received)) return;
    this.isInOrder &&= received.event.seq > this.lastKept;
    this.lastKept = received.event.seq;
    queue.keep(received);
    this.size++;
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
    const chains = this.queuesOf(names).flatMap((queue) => queue.eventsFor(selector));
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
      taken++;
    }
  }

  /** The oldest `most` events. */
  unread(most: number): Stamped<EventRaised>[] {
    const events: Stamped<EventRaised>[] = [];
    for (const queue of this.queues.values()) {
      let link = queue.events.first;
      for (let count = 0; link && count < most; count++, link = link.next) events.push(link.item.item.event);
    }
    return events.sort((one, other) => one.seq - other.seq).slice(0, most);
  }

  private queue(name: string): EventQueue {
    const folded = foldEventName(name);
    let queue = this.queues.get(folded);
    if (!queue) {
      queue = new EventQueue();
      this.queues.set(folded, queue);
    }
    return queue;
  }

  private queuesOf(names: readonly string[]): EventQueue[] {
    return names.map((name) => this.queue(name)).filter((queue, index, all) => all.indexOf(queue) === index);
  }

  private refusalsOf({ step, inputs }: Selector): Refusals | undefined {
    if (!inputs) return undefined;
    this.refusals ??= new Map();
    if (!this.refusals.get(step)?.holdFor(inputs)) this.refusals.set(step, new Refusals(inputs));
    return this.refusals.get(step);
  }

  private events(): InboxEvent[] {
    return [...this.queues.values()].flatMap(({ events }) => [...events].map(({ item }) => item));
  }

  private hasGained({ data, event }: InboxEvent): boolean {
    const seen = JSON.stringify(data);
    if (seen === JSON.stringify(event.data)) return false;
    const fitted = fitToType(findEvent(this.run.signature, event.name)?.payload, event.data);
    return 'value' in fitted && JSON.stringify(fitted.value) !== seen;
  }
}
