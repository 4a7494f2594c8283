import type { EventRaised, Input, RecordedEvent } from '../../../runtime/core/history.js';
import { isFinal } from '../../../runtime/data/status.js';
import type { InstanceRow } from '../../../runtime/stores/store.js';
import type { Found } from '../database.js';
import { baseId } from '../derived.js';
import type { Ledger } from '../ledger.js';
import { endings, type RunRecord } from '../run-record.js';
import type { World } from '../world.js';

/** The events of one instance, through all its runs, by the `id` in their payloads. */
interface Mailbox {
  readonly id: string;
  readonly life: string;
  readonly seen: Set<string>;
  /** Durable, and not yet in the current run's history, in order. */
  owed: EventRaised[];
  /** Those that may be in the backlog, from which a run takes what it wants. */
  older: EventRaised[];
  /** For each run that has sent to it, the `seq` of the last send. */
  readonly senders: Map<string, number>;
  /** Whether its inbox holds a cancel. */
  isCancelOwed: boolean;
}

/** Follows each event from the commit that brought it until it is read: none is lost, doubled or overtaken. */
export class Mail {
  /** The payload of each event that became durable. */
  readonly arrived = new Map<string, unknown>();
  /** For each event of a client, how many commits there had been when it was first raised. */
  readonly raisedAfter = new Map<string, number>();
  /** For each event, the commit that brought it last. */
  private readonly arrivedIn = new Map<string, number>();
  private readonly sends = new Map<string, { runId: string; seq: number }>();
  private readonly boxes = new Map<string, Mailbox>();
  /** What must be true by the end of the commit. */
  private debts: (() => void)[] = [];

  constructor(
    private readonly world: World,
    private readonly ledger: Ledger,
  ) {}

  recorded(run: RunRecord, event: RecordedEvent, found: Found | undefined): void {
    const { world, ledger } = this;
    const box = this.box(run.life, run.id);
    if (event.type === 'WorkflowStarted' && !event.earlyEvents) {
      box.older.push(...box.owed.splice(0));
    } else if (event.type === 'EventRaised') {
      this.take(box, event);
    } else if (event.type === 'SendScheduled') {
      this.sends.set(idOf(event), { runId: run.runId, seq: event.seq });
    } else if (event.type === 'TimerFired' && box.owed.length > 0 && found) {
      const { until } = run.events.findLast(({ type, key }) => type === 'TimerStarted' && key === event.key);
      const times = [...found.inbox.map(({ at }) => at), ...box.owed.map(({ raisedAt }) => raisedAt)];
      world.check(
        Math.max(...times) > until,
        'order',
        'an event that came in time beats a timer',
        run.id,
        event,
        box.owed,
      );
    } else if (event.type === 'WorkflowContinued') {
      box.owed.unshift(...run.unread.toSorted((one, other) => (one.place ?? 1e9) - (other.place ?? 1e9)));
    } else if (event.type === 'EventSent') {
      const sent = run.events.findLast((other) => other.type === 'SendScheduled' && other.key === event.key);
      this.debts.push(() => {
        const isThere = this.arrived.has(idOf(sent)) || ledger.endedIn.has(sent.to);
        world.check(isThere, 'promise 1', 'an event that was sent is durable', run.id, sent);
      });
    } else if (endings.has(event.type)) {
      for (const unread of [...run.unread, ...box.older, ...box.owed])
        if (unread.orStart) this.expectRestart(box, unread);
      box.owed = box.owed.filter(({ orStart }) => !orStart);
      box.older = box.older.filter(({ orStart }) => !orStart);
      box.isCancelOwed = false;
      run.forward();
    }
  }

  /** `messages` are the backlog and the inbox after the commit. */
  stored(life: string, { id, runId, status }: InstanceRow, messages: readonly Input[]): void {
    const { world, ledger } = this;
    const box = this.box(life, id);
    const events = messages.filter((message) => message.type === 'EventRaised');
    const isKept = [...box.older, ...box.owed].every((owed) => events.some((event) => idOf(event) === idOf(owed)));
    world.check(isKept, 'promise 1', 'an event is kept until it is read', id, box.owed, events);
    for (const event of events) this.take(box, event);
    box.older = events.filter(({ place }) => place !== undefined);
    box.owed = events.filter(({ place }) => place === undefined);

    const hasCancel = messages.some(({ type }) => type === 'CancelRequested');
    const isGone = box.isCancelOwed && !hasCancel && !isFinal(status);
    world.check(!isGone || ledger.runs.get(runId)?.wasUnwinding, 'promise 1', 'a cancel is kept until it is read', id);
    box.isCancelOwed = hasCancel;
  }

  balance(): void {
    for (const debt of this.debts.splice(0)) debt();
  }

  /** The next event in the instance's order. A merge may put a new one first, if it was raised before the others came. */
  private take(box: Mailbox, event: EventRaised): void {
    const [next] = box.owed;
    for (const list of event.place === undefined ? [box.older] : [box.older, box.owed]) {
      const index = list.findIndex((other) => idOf(other) === idOf(event));
      if (index >= 0) return void list.splice(index, 1);
    }
    if (next && idOf(next) === idOf(event)) return void box.owed.shift();
    if (next && event.place === undefined) {
      const raisedAfter = box.seen.has(idOf(event)) ? undefined : this.raisedAfter.get(idOf(event));
      const isConcurrent = box.owed.every((owed) => raisedAfter < this.arrivedIn.get(idOf(owed)));
      this.world.check(isConcurrent, 'promise 1', 'events keep their order', box.id, next, event);
    }
    this.arrive(box, event);
  }

  private expectRestart(ended: Mailbox, event: EventRaised): void {
    const earlier = new Set(this.boxes.values());
    this.debts.push(() => {
      const heirs = [...this.boxes.values()].filter((box) => baseId(box.id) === baseId(ended.id) && !earlier.has(box));
      // A call of the same commit may have terminated the heir, before the event could be written anywhere.
      const isTaken = heirs.some((box) => box.seen.has(idOf(event))) || heirs.length > 1;
      const isSettled = event.request && this.ledger.requests.isSettled(event);
      this.world.check(
        isTaken || isSettled,
        'promise 1',
        'an unread event with orStart gets a new instance',
        ended.id,
        event,
      );
    });
  }

  private arrive(box: Mailbox, event: EventRaised): void {
    const isNew = !box.seen.has(idOf(event)) || (event.request && this.ledger.requests.mayComeAgain(event));
    this.world.check(isNew, 'promise 1', 'an event reaches an instance once', box.id, event);
    box.seen.add(idOf(event));
    if (event.request) this.ledger.requests.arrived(box.life, event);
    this.arrived.set(idOf(event), event.data);
    this.arrivedIn.set(idOf(event), this.ledger.commits);
    const send = this.sends.get(idOf(event));
    if (!send || event.place !== undefined) return;
    this.world.check(
      !(box.senders.get(send.runId) > send.seq),
      'promise 1',
      "a run's sends keep their order",
      box.id,
      event,
    );
    box.senders.set(send.runId, send.seq);
  }

  private box(life: string, id: string): Mailbox {
    const box = this.boxes.get(life) ?? {
      id,
      life,
      seen: new Set(),
      owed: [],
      older: [],
      senders: new Map(),
      isCancelOwed: false,
    };
    this.boxes.set(life, box);
    return box;
  }
}

/** A caller's token, or what a step has made up. Each attempt of an `ask` step has the same payload. */
export function idOf({ data, request }): string {
  return request && !data.id.startsWith('t') ? request.id : data.id;
}
