import type { EventRaised, Input, WorkflowStarted } from '../../core/history.js';

/** An input that has not been applied yet, and when it came about. This shape is stored. */
export interface Message<Kind extends Input = Exclude<Input, WorkflowStarted>> {
  readonly at: number;
  readonly input: Kind;
}

export function isEvent(message: Message): message is Message<EventRaised> {
  return message.input.type === 'EventRaised';
}

/**
 * An instance's inbox during one batch. A message that is applied in the batch that brought it is never stored, and
 * `push` alone needs no `load`.
 */
export class Inbox {
  private messages: Message[] = [];
  private head = 0;
  private unloaded: number;
  /** How many of `messages`, from the first, are just as the store has them. */
  private unchanged = 0;
  private isRearranged = false;
  private loaded: readonly string[] = [];

  constructor(
    private stored: number,
    /** How many of the messages are events. */
    public events: number,
  ) {
    this.unloaded = stored;
  }

  get isLoaded(): boolean {
    return this.unloaded === 0;
  }

  get length(): number {
    return this.unloaded + this.messages.length - this.head;
  }

  /** What has been pushed, if nothing else was done to it. */
  get onlyPushed(): Message[] | undefined {
    return this.head === 0 && !this.isRearranged ? this.messages.slice(this.unchanged) : undefined;
  }

  /** Messages that were stored after the row was read are left for `addedSince`. */
  load(all: readonly string[]): void {
    const stored = all.slice(0, this.stored);
    this.loaded = stored;
    this.messages = stored.map((json): Message => JSON.parse(json)).concat(this.messages);
    this.unchanged = stored.length;
    this.unloaded = 0;
  }

  /** What `current` has beyond the messages that were loaded; `undefined` unless it begins with those. */
  addedSince(current: readonly string[]): Message[] | undefined {
    if (!this.isLoaded || this.loaded.some((json, index) => current[index] !== json)) return undefined;
    return current.slice(this.stored).map((json): Message => JSON.parse(json));
  }

  /** The store has `count` more messages than were loaded, of which these are to stay. */
  merge(count: number, kept: readonly Message[]): void {
    this.stored += count;
    this.replace([...this.all(), ...kept]);
  }

  push(message: Message): void {
    this.messages.push(message);
    if (isEvent(message)) this.events++;
  }

  peek(): Message | undefined {
    return this.messages[this.head];
  }

  shift(): void {
    const message = this.messages[this.head++];
    if (message && isEvent(message)) this.events--;
  }

  /** Puts an input that is not an event before all others. */
  unshift(message: Message): void {
    this.unchanged = 0;
    this.isRearranged = true;
    if (this.head > 0) this.messages[--this.head] = message;
    else this.messages.unshift(message);
  }

  all(): Message[] {
    return this.messages.slice(this.head);
  }

  replace(messages: Message[]): void {
    this.messages = messages;
    this.head = 0;
    this.unchanged = 0;
    this.isRearranged = true;
    this.events = messages.filter(isEvent).length;
  }

  changes(): { clearInbox: boolean; inbox: string[] } {
    const clearInbox = this.stored > 0 && this.isLoaded && (this.head > 0 || this.unchanged === 0);
    const added = this.messages.slice(clearInbox ? this.head : Math.max(this.head, this.unchanged));
    return { clearInbox, inbox: added.map((message) => JSON.stringify(message)) };
  }
}
