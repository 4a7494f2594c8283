import type { EventRaised, Input, RecordedEvent } from '../../../runtime/core/history.js';
import { baseId } from '../derived.js';
import type { Ledger } from '../ledger.js';
import { endings, type RunRecord } from '../run-record.js';
import type { World } from '../world.js';

/** The events of one instance, through all its runs, by the `id` in their payloads. */
interface Mailbox {
  readonly id: string;
  readonly seen: Set<string>;
  /** Durable, and not yet in the current run's history, in order. */
  owed: EventRaised[];
}

/** Follows each event from the commit that brought it until it is read: none is lost, doubled or overtaken. */
export class Mail {
  /** The payload of each event that became durable. */
  readonly arrived = new Map<string, unknown>();
  private readonly boxes = new Map<string, Mailbox>();
  /** What must be true by the end of the commit. */
  private debts: (() => void)[] = [];

  constructor(
    private readonly world: World,
    private readonly ledger: Ledger,
  ) {}

  recorded(run: RunRecord, event: RecordedEvent): void {
    const { world, ledger } = this;
    const box = this.box(run.life, run.id);
    if (event.type === 'EventRaised') {
      const next = box.owed.shift();
      if (next) world.check(idOf(next) === idOf(event), 'promise 1', 'events keep their order', run.id, next, event);
      else this.arrive(box, event);
    } else if (event.type === 'WorkflowContinued') {
      box.owed.unshift(...run.unread);
    } else if (event.type === 'EventSent') {
      const sent = run.events.findLast((other) => other.type === 'SendScheduled' && other.key === event.key);
      this.debts.push(() => {
        const isThere = this.arrived.has(idOf(sent)) || ledger.endedIn.has(sent.to);
        world.check(isThere, 'promise 1', 'an event that was sent is durable', run.id, sent);
      });
    } else if (endings.has(event.type)) {
      for (const unread of [...run.unread, ...box.owed]) if (unread.orStart) this.expectRestart(box, unread);
      box.owed = box.owed.filter(({ orStart }) => !orStart);
      run.forward();
    }
  }

  /** `messages` is the inbox after the commit. */
  stored(life: string, id: string, messages: readonly Input[]): void {
    const box = this.box(life, id);
    const events = messages.filter((message) => message.type === 'EventRaised');
    const isKept = box.owed.every((owed, index) => events[index] && idOf(events[index]) === idOf(owed));
    this.world.check(isKept, 'promise 1', 'an event is kept until it is read', id, box.owed, events);
    for (const event of events.slice(box.owed.length)) this.arrive(box, event);
    box.owed = events;
  }

  balance(): void {
    for (const debt of this.debts.splice(0)) debt();
  }

  private expectRestart(ended: Mailbox, event: EventRaised): void {
    const earlier = new Set(this.boxes.values());
    this.debts.push(() => {
      const heirs = [...this.boxes.values()].filter((box) => baseId(box.id) === baseId(ended.id) && !earlier.has(box));
      // A call of the same commit may have terminated the heir, before the event could be written anywhere.
      const isTaken = heirs.some((box) => box.seen.has(idOf(event))) || heirs.length > 1;
      this.world.check(isTaken, 'promise 1', 'an unread event with orStart gets a new instance', ended.id, event);
    });
  }

  private arrive(box: Mailbox, event: EventRaised): void {
    this.world.check(!box.seen.has(idOf(event)), 'promise 1', 'an event reaches an instance once', box.id, event);
    box.seen.add(idOf(event));
    this.arrived.set(idOf(event), event.data);
  }

  private box(life: string, id: string): Mailbox {
    const box = this.boxes.get(life) ?? { id, seen: new Set(), owed: [] };
    this.boxes.set(life, box);
    return box;
  }
}

function idOf({ data }): string {
  return data.id;
}
