import type { Answer, EventRaised, Input, Retried, WorkflowStarted } from '../../core/history.js';
import type { InstanceWrite } from '../../stores/store.js';
import type { Encoder } from '../blobs/encoder.js';
import { parse } from '../blobs/references.js';
import { type Details, setDetail } from './details.js';

/** An input that has not been applied yet, and when it came about. This shape is stored. */
export interface Message<Kind extends Input = Exclude<Input, WorkflowStarted>> {
  readonly at: number;
  readonly input: Kind;
}

/** More events than this are not handed from run to run in the inbox, but kept in the backlog. */
export const mostEarlyEvents = 16;

export function isEvent(message: Message): message is Message<EventRaised> {
  return message.input.type === 'EventRaised';
}

/** The event as it was raised, without its place in a history or a backlog. */
export function asRaised({ name, data, raisedAt, orStart, request, by }: Omit<EventRaised, 'type'>): EventRaised {
  return {
    type: 'EventRaised',
    name,
    data,
    raisedAt,
    ...(orStart && { orStart }),
    ...(request && { request }),
    ...(by && { by }),
  };
}

export function asMessage(event: EventRaised): Message<EventRaised> {
  return { at: event.raisedAt, input: asRaised(event) };
}

/** An event was acknowledged, so it stays for `retry()`, unless it goes on to the instance that it asked for. */
export function outlastsEnd(message: Message): boolean {
  return isEvent(message) && !message.input.orStart;
}

/**
 * An instance's inbox during one batch: the `first` messages, then the stored ones, which are read and deleted from the
 * front, and then those that were pushed. A message that is applied in the batch that brought it is never stored, and
 * `push` alone needs no `load`.
 */
export class Inbox {
  /** How many of the messages are events. */
  events: number;
  /** The stored messages that have been read. */
  readonly texts: string[] = [];
  /** How many of those that were taken did not count. */
  skipped = 0;
  private first: Message<Answer | Retried>[];
  /** `undefined` for one that does not count. */
  private loaded: (Message | undefined)[] = [];
  private ended: number;
  private taken = 0;
  private pushed: Message[] = [];
  private takenPushed = 0;
  private unloaded: number;
  private isCleared = false;
  private isRearranged = false;

  constructor(
    private stored: number,
    { queuedEvents = 0, firstMessages, endedMessages = 0 }: Details,
  ) {
    this.unloaded = stored;
    this.events = queuedEvents;
    this.ended = endedMessages;
    this.first = firstMessages ? [...firstMessages] : [];
  }

  get isLoaded(): boolean {
    return this.unloaded === 0;
  }

  /** Whether the next message has yet to be read. */
  get mustLoad(): boolean {
    return this.unloaded > 0 && this.taken === this.loaded.length && this.first.length === 0;
  }

  get length(): number {
    return this.first.length + this.storedLeft + this.pushed.length - this.takenPushed;
  }

  /** The stored messages that have not been read, and may be more than events that outlast an end. */
  get unsorted(): [from: number, to: number] {
    return [Math.max(this.texts.length, this.ended), this.isLoaded ? 0 : this.stored];
  }

  /** What has been pushed, if nothing else was done to it. */
  get onlyPushed(): Message[] | undefined {
    return this.taken + this.takenPushed === 0 && !this.isRearranged ? this.pushed : undefined;
  }

  /** Takes the next of the stored messages. If there are none, then the row has changed, and the commit will fail. */
  load(texts: readonly string[]): void {
    const wanted = texts.slice(0, this.unloaded);
    for (const text of wanted) {
      const message = parse<Message>(text);
      this.loaded.push(this.texts.push(text) > this.ended || outlastsEnd(message) ? message : undefined);
    }
    this.skip();
    this.unloaded = wanted.length > 0 ? this.unloaded - wanted.length : 0;
  }

  /** The store has `count` more messages than the row said, of which these are to stay. False if that cannot be. */
  merge(count: number, kept: readonly Message[]): boolean {
    if (kept.length === count && !this.isCleared) {
      this.unloaded += count;
      this.events += kept.filter(isEvent).length;
    } else if (this.isLoaded) this.replace([...this.all(), ...kept]);
    else return false;
    this.stored += count;
    return true;
  }

  push(message: Message): void {
    this.pushed.push(message);
    if (isEvent(message)) this.events++;
  }

  peek(): Message | undefined {
    return this.first[0] ?? (this.storedLeft > 0 ? this.loaded[this.taken] : this.pushed[this.takenPushed]);
  }

  shift(): void {
    const message = this.peek();
    if (!message) return;
    if (isEvent(message)) this.events--;
    if (this.first.shift()) this.isRearranged = true;
    else if (this.storedLeft > 0) this.taken++;
    else this.takenPushed++;
    this.skip();
  }

  /** Puts an input before all others. It may be stored in the row, so it must refer to no blob. */
  unshift(message: Message<Answer | Retried>): void {
    this.isRearranged = true;
    this.first.unshift(message);
  }

  /** Up to the first that has not been read, unless some are `found` to stand for those. */
  all(found: readonly Message[] | undefined = this.isLoaded ? [] : undefined): Message[] {
    return [
      ...this.first,
      ...this.loaded.slice(this.taken).filter((message) => message !== undefined),
      ...(found ? [...found, ...this.pushed.slice(this.takenPushed)] : []),
    ];
  }

  /** All must have been read. */
  keep(test: (message: Message) => boolean): void {
    const all = this.all();
    if (!all.every(test)) this.replace(all.filter(test));
  }

  /** Keeps what `outlastsEnd`. A long inbox stays as it is stored, and the rest is skipped when it is read. */
  end(forwarded: number): void {
    this.events -= forwarded;
    if (this.isLoaded) this.keep(outlastsEnd);
    else {
      this.first = [];
      this.loaded = this.loaded.map((message) => (message && outlastsEnd(message) ? message : undefined));
      this.pushed = this.pushed.filter(outlastsEnd);
      this.ended = this.stored;
      this.isRearranged = true;
      this.skip();
    }
  }

  replace(messages: Message[]): void {
    this.first = [];
    this.loaded = [];
    this.pushed = messages;
    this.taken = this.takenPushed = this.unloaded = this.ended = 0;
    this.isCleared = this.isRearranged = true;
    this.events = messages.filter(isEvent).length;
  }

  /** Also brings the row's details up to date. */
  changes(details: Details, encoder: Encoder): Pick<InstanceWrite, 'clearInbox' | 'takenMessages' | 'inbox'> {
    const { first, storedLeft } = this;
    const isEmptied = storedLeft === 0;
    const added = this.length === 0 ? [] : [...(isEmptied ? first : []), ...this.pushed.slice(this.takenPushed)];
    setDetail(details, 'queuedEvents', this.events || undefined);
    setDetail(details, 'firstMessages', isEmptied || first.length === 0 ? undefined : first);
    setDetail(details, 'endedMessages', this.ended > this.taken ? this.ended - this.taken : undefined);
    return {
      clearInbox: isEmptied && this.stored > 0,
      takenMessages: isEmptied ? 0 : this.taken,
      inbox: added.map(({ at, input }) => `{"at":${at},"input":${encoder.record(input)}}`),
    };
  }

  private skip(): void {
    for (; this.taken < this.loaded.length && !this.loaded[this.taken]; this.taken++) this.skipped++;
  }

  private get storedLeft(): number {
    return this.loaded.length - this.taken + this.unloaded;
  }
}
