import { fitToType } from '../data/data-type.js';
import { findEvent, foldEventName } from '../data/declarations.js';
import { Chain, type Link } from './chain.js';
import type { EventRaised, Stamped } from './history.js';
import type { Run } from './run.js';
import { fromStored } from './values.js';

/** An event in the inbox: `name` as declared, and `data` as this version's type sees it. */
export interface InboxEvent {
  readonly name: string;
  data: unknown;
  readonly event: Stamped<EventRaised>;
}

export interface Reader {
  /** Gives whether it took the event. */
  offer(received: InboxEvent): boolean;
}

/** The unread events of one name, and the waits for it, each oldest first. */
export interface Queue {
  readonly events: Chain<InboxEvent>;
  readonly readers: Chain<Reader>;
}

/** Keeps events until a step reads them. */
export class Inbox {
  size = 0;
  private readonly queues = new Map<string, Queue>();
  private hasHadLiveTurn = false;
  /** The `seq` of each event that has gone on to another instance. */
  private forwarded: ReadonlySet<number> | undefined;

  constructor(private readonly run: Run) {}

  queue(name: string): Queue {
    const folded = foldEventName(name);
    let queue = this.queues.get(folded);
    if (!queue) {
      queue = { events: new Chain(), readers: new Chain() };
      this.queues.set(folded, queue);
    }
    return queue;
  }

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
  }

  /** Takes out for good the events that the instance which replaced this one was given. */
  withdraw(seqs: readonly number[]): void {
    this.forwarded = new Set(seqs);
    this.read([...this.queues.keys()], { offer: ({ event }) => this.isForwarded(event) }, Number.POSITIVE_INFINITY);
  }

  isForwarded({ seq }: Stamped<EventRaised>): boolean {
    return this.forwarded?.has(seq) ?? false;
  }

  /** Gives the event to the oldest wait that wants it, or keeps it. */
  deliver(received: InboxEvent): void {
    const queue = this.queue(received.name);
    for (let link = queue.readers.first; link; link = link.next) if (link.item.offer(received)) return;
    queue.events.append(received);
    this.size++;
  }

  /** Shows `reader` the events of these names, oldest first, until it has taken `most` of them. */
  read(names: readonly string[], reader: Reader, most: number): void {
    const cursors = names.map((name) => this.queue(name).events.first);
    for (let taken = 0; taken < most; ) {
      const link = cursors.reduce(older, undefined);
      if (!link) return;
      for (const [index, cursor] of cursors.entries()) if (cursor === link) cursors[index] = link.next;
      if (!reader.offer(link.item)) continue;
      this.queue(link.item.name).events.remove(link);
      this.size--;
      taken++;
    }
  }

  /** The oldest `most` events. */
  unread(most: number): Stamped<EventRaised>[] {
    const events: Stamped<EventRaised>[] = [];
    for (const queue of this.queues.values()) {
      let link = queue.events.first;
      for (let count = 0; link && count < most; count++, link = link.next) events.push(link.item.event);
    }
    return events.sort((one, other) => one.seq - other.seq).slice(0, most);
  }

  private events(): InboxEvent[] {
    return [...this.queues.values()].flatMap(({ events }) => [...events]);
  }

  private hasGained({ data, event }: InboxEvent): boolean {
    const seen = JSON.stringify(data);
    if (seen === JSON.stringify(event.data)) return false;
    const fitted = fitToType(findEvent(this.run.signature, event.name)?.payload, event.data);
    return 'value' in fitted && JSON.stringify(fitted.value) !== seen;
  }
}

function older(one: Link<InboxEvent> | undefined, other: Link<InboxEvent> | undefined): Link<InboxEvent> | undefined {
  return one && (!other || one.item.event.seq < other.item.event.seq) ? one : other;
}
