import { findEvent, foldEventName } from '../data/declarations.js';
import { Chain, type Link } from './chain.js';
import type { EventRaised, Stamped } from './history.js';
import type { Run } from './run.js';
import { fromStored } from './values.js';

/** An event in the inbox: `name` as declared, and `data` as this version's type sees it. */
export interface Letter {
  readonly name: string;
  readonly data: unknown;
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
}

function older(one: Link<Letter> | undefined, other: Link<Letter> | undefined): Link<Letter> | undefined {
  return one && (!other || one.item.event.seq < other.item.event.seq) ? one : other;
}
