import { fitToType } from '../data/data-type.js';
import { findEvent, foldEventName } from '../data/declarations.js';
import { Chain, type Link } from './chain.js';
import type { EventRaised, Stamped } from './history.js';
import type { Run } from './run.js';
import { fromStored } from './values.js';

/** An event in the inbox: `name` as declared, and `data` as this version's type sees it. */
export interface Letter {
  readonly name: string;
  data: unknown;
  readonly event: Stamped<EventRaised>;
}

export interface Reader {
  /** Gives whether it took the letter. */
  offer(letter: Letter): boolean;
}

/** The unread events of one name, and the waits for it, each oldest first. */
export interface Slot {
  readonly letters: Chain<Letter>;
  readonly readers: Chain<Reader>;
}

/** Keeps events until a step reads them. */
export class Inbox {
  size = 0;
  private readonly slots = new Map<string, Slot>();
  private hasHadLiveTurn = false;
  /** The `seq` of each event that has gone on to another instance. */
  private forwarded: ReadonlySet<number> | undefined;

  constructor(private readonly run: Run) {}

  slot(name: string): Slot {
    const folded = foldEventName(name);
    let slot = this.slots.get(folded);
    if (!slot) {
      slot = { letters: new Chain(), readers: new Chain() };
      this.slots.set(folded, slot);
    }
    return slot;
  }

  /** An event that only another version declares stays unread, and so reaches that version after `continueAsNew`. */
  open(event: Stamped<EventRaised>): Letter {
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
    const hasGained = (): boolean => isFirstLiveTurn && this.letters().some((letter) => this.hasGained(letter));
    if (!values.decide('#unread', hasGained)) return;
    for (const letter of this.letters()) letter.data = this.open(letter.event).data;
  }

  /** Takes out for good the events that the instance which replaced this one was given. */
  withdraw(seqs: readonly number[]): void {
    this.forwarded = new Set(seqs);
    this.read([...this.slots.keys()], { offer: ({ event }) => this.isForwarded(event) }, Number.POSITIVE_INFINITY);
  }

  isForwarded({ seq }: Stamped<EventRaised>): boolean {
    return this.forwarded?.has(seq) ?? false;
  }

  /** Gives the letter to the oldest wait that wants it, or keeps it. */
  deliver(letter: Letter): void {
    const slot = this.slot(letter.name);
    for (let link = slot.readers.first; link; link = link.next) if (link.item.offer(letter)) return;
    slot.letters.append(letter);
    this.size++;
  }

  /** Shows `reader` the letters of these names, oldest first, until it has taken `most` of them. */
  read(names: readonly string[], reader: Reader, most: number): void {
    const cursors = names.map((name) => this.slot(name).letters.first);
    for (let taken = 0; taken < most; ) {
      const link = cursors.reduce(older, undefined);
      if (!link) return;
      for (const [index, cursor] of cursors.entries()) if (cursor === link) cursors[index] = link.next;
      if (!reader.offer(link.item)) continue;
      this.slot(link.item.name).letters.remove(link);
      this.size--;
      taken++;
    }
  }

  /** The oldest `most` events. */
  unread(most: number): Stamped<EventRaised>[] {
    const events: Stamped<EventRaised>[] = [];
    for (const slot of this.slots.values()) {
      let link = slot.letters.first;
      for (let count = 0; link && count < most; count++, link = link.next) events.push(link.item.event);
    }
    return events.sort((one, other) => one.seq - other.seq).slice(0, most);
  }

  private letters(): Letter[] {
    return [...this.slots.values()].flatMap(({ letters }) => [...letters]);
  }

  private hasGained({ data, event }: Letter): boolean {
    const seen = JSON.stringify(data);
    if (seen === JSON.stringify(event.data)) return false;
    const fitted = fitToType(findEvent(this.run.signature, event.name)?.payload, event.data);
    return 'value' in fitted && JSON.stringify(fitted.value) !== seen;
  }
}

function older(one: Link<Letter> | undefined, other: Link<Letter> | undefined): Link<Letter> | undefined {
  return one && (!other || one.item.event.seq < other.item.event.seq) ? one : other;
}
