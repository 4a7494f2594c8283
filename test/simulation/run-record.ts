import type { ActivityScheduled, RecordedEvent, Stamped } from '../../runtime/core/history.js';
import type { InstanceRow } from '../../runtime/stores/store.js';
import type { Ticket } from './checks/queues/queue-record.js';
import type { Outline } from './workflow-writer.js';
import type { World } from './world.js';

const kinds = (...types: RecordedEvent['type'][]): ReadonlySet<string> => new Set(types);
const successes = kinds('ActivityCompleted', 'ChildCompleted', 'ChildDetached', 'EventSent', 'AskAnswered');
const answers = kinds(
  ...successes,
  'ActivityFailed',
  'ChildFailed',
  'SendFailed',
  'AskFailed',
  'EventPublished',
  'TimerFired',
);
const requests = kinds(
  'ActivityScheduled',
  'ChildScheduled',
  'SendScheduled',
  'AskScheduled',
  'Subscribed',
  'TimerStarted',
);
const withdrawals = kinds('ActivityAbandoned', 'AskAbandoned', 'Unsubscribed', 'TimerCancelled');
export const inputs = kinds(
  ...answers,
  'WorkflowStarted',
  'EventRaised',
  'CancelRequested',
  'Retried',
  'HoldsRetried',
  'OutputSupplied',
  'GivenUp',
  'GoingBack',
  'ClockSetBack',
  'RequestsWithdrawn',
  'NothingKept',
);
/** What the host writes by itself, between turns. */
export const asides = kinds('Suspended', 'Resumed', 'WorkflowTerminated');
/** A turn that paused goes on with an input of its own. */
export const turnStarts = kinds(...inputs, 'Continued');
export const endings = kinds(
  'WorkflowCompleted',
  'WorkflowFailed',
  'WorkflowCancelled',
  'WorkflowContinued',
  'WorkflowTerminated',
);

/** An attempt that was scheduled, with the number of the commit that did so. */
export interface Attempt {
  readonly scheduled: Stamped<ActivityScheduled>;
  readonly commit: number;
  /** The commit that made its result durable, in history or in an inbox. */
  answeredIn?: number;
  /** For each worker that was given its task, the first commit that did so. */
  readonly leasedIn: Map<string, number>;
  /** False if it was abandoned in the commit that scheduled it. */
  isStored: boolean;
  /** How many workers have gone down while they held it. */
  crashes: number;
  wasCalled?: true;
  /** It was cancelled in its queue, and is taken to have had no effect. */
  isWithdrawn?: true;
  /** If its task is in a named queue. */
  ticket?: Ticket | undefined;
}

/** The id of the instance's first run. */
export function lifeOf(row: InstanceRow): string {
  return JSON.parse(row.details).firstRunId ?? row.runId;
}

/** All that was ever committed for one run, which outlives `continueAsNew` and a purge. */
export class RunRecord {
  readonly events: RecordedEvent[] = [];
  /** The requests that have no answer yet, by key. */
  readonly open = new Map<string, RecordedEvent>();
  /** The requests whose function will never return. */
  readonly hung = new Set<RecordedEvent>();
  readonly attempts = new Map<string, Attempt[]>();
  /** By key, the `StepHeld` of each step that is held, oldest first. */
  readonly holds = new Map<string, RecordedEvent>();
  ending: RecordedEvent | undefined;
  wasRetried = false;
  /** The keys of the timers that were running as the clock was set back. They may start again. */
  readonly rewound = new Set<string>();
  /** The keys of the timers that a retry ends as they ended before, of which history then says nothing. */
  readonly firedBefore = new Set<string>();
  readonly succeeded = new Set<string>();
  private readonly asked = new Set<string>();
  /** For the `seq` of each event that was read, the `seq` of the reading. */
  private readonly readAt = new Map<number, number>();
  /** Where the turns that each `retry()` took back begin and end. */
  private readonly takenBack: [from: number, to: number][] = [];

  constructor(
    private readonly world: World,
    readonly id: string,
    readonly outline: Outline,
    readonly life: string,
    readonly runId: string,
  ) {}

  get workflow(): string {
    return this.outline.name;
  }

  get unread() {
    return this.events.filter((event) => event.type === 'EventRaised' && !this.readAt.has(event.seq));
  }

  get isPaused(): boolean {
    return this.events.findLast(({ type }) => type !== 'Suspended' && type !== 'Resumed')?.type === 'Paused';
  }

  /** Whether `retry({ from })` has run its undos, and the run has yet to go on. */
  get hasGoneBack(): boolean {
    return this.events.findLast(({ type }) => !asides.has(type) && type !== 'Retried')?.type === 'WentBack';
  }

  /** Whether a cancel had nothing to change: after another, or after the payload on which a handler may fail. */
  get wasUnwinding(): boolean {
    const { events } = this;
    return events.some(
      (event) =>
        event.type === 'CancelRequested' || (event.type === 'EventHandled' && events[event.event - 1].data.n === 0),
    );
  }

  add(event: RecordedEvent, commit: number): void {
    const { world, events, id } = this;
    const last = events.at(-1);
    world.check(event.seq === events.length + 1, 'promise 3', 'history grows one event at a time', id, last, event);
    world.check(event.at >= this.earliestFor(event), 'order', 'time in history never goes back', id, last, event);
    events.push(event);

    if (event.rewinds)
      for (const { type, key } of this.open.values()) if (type === 'TimerStarted') this.rewound.add(key);
    if (event.type === 'Retried') this.reopen(event);
    else if (event.type === 'StepHeld') this.hold(event);
    else if (event.type === 'EventRefused') this.asked.delete(`${event.key} undefined`);
    else if (event.type === 'HoldEnded') this.holds.delete(event.key);
    else if (event.type === 'OutputSupplied') this.succeeded.add(event.key);
    else if (event.type === 'WentBack') this.goBack(event);
    else if (requests.has(event.type)) this.request(event, commit);
    else if (answers.has(event.type)) this.answer(event);
    else if (event.type === 'AskAbandoned' && this.hasUndo(event.step)) this.open.set(event.key, event);
    else if (event.type === 'RequestWithdrawn') this.withdraw(event);
    else if (withdrawals.has(event.type)) this.open.delete(event.key);
    else if (endings.has(event.type)) this.end(event);
    else if (event.type === 'EventTaken' || event.type === 'EventHandled') this.read(event.event, event);
    else if (event.type === 'EventsDiscarded') for (const seq of event.events) this.read(seq, event);
  }

  /** The latest one with this key and number. */
  attemptOf({ key, attempt }: { key: string; attempt: number }): Attempt | undefined {
    return this.attempts.get(key)?.findLast(({ scheduled }) => scheduled.attempt === attempt);
  }

  /** By a `retry()` that came before the event numbered `asOf`. */
  isTakenBack(seq: number, asOf = Number.POSITIVE_INFINITY): boolean {
    return this.takenBack.some(([from, to]) => from < seq && seq < to && to <= asOf);
  }

  /** The unread events that came with `orStart` go on to the next instance, and no `retry()` brings them back. */
  forward(): void {
    for (const { seq, orStart } of this.unread) if (orStart) this.readAt.set(seq, 0);
  }

  private hasUndo(step: string): boolean {
    return this.outline.undos.some((undo) => undo.step === step.split('/').at(-1));
  }

  private withdraw({ request, seq }): void {
    for (const event of this.unread) if (event.request?.id === request) this.readAt.set(event.seq, seq);
  }

  private earliestFor({ type, rewinds }: RecordedEvent): number {
    const { world, events } = this;
    if (world.hasSteppedFar && (rewinds || type === 'Retried' || asides.has(type))) return 0;
    // A turn that paused goes on at its own time, even after a suspension.
    const skipsAsides = world.hasSteppedFar || type === 'Continued';
    return events.findLast((event) => !skipsAsides || !asides.has(event.type))?.at ?? 0;
  }

  private request(event, commit: number): void {
    const { world, id } = this;
    const name = `${event.key} ${event.attempt}`;
    world.check(!this.succeeded.has(event.key), 'promise 2', 'what has succeeded is not asked for again', id, event);
    world.check(
      !this.asked.has(name) || this.rewound.has(event.key),
      'promise 8',
      'each key names one operation',
      id,
      event,
    );
    this.asked.add(name);
    this.open.set(event.key, event);
    if (event.type !== 'ActivityScheduled') return;
    const attempt = { scheduled: event, commit, leasedIn: new Map(), isStored: false, crashes: 0 };
    this.attempts.set(event.key, [...(this.attempts.get(event.key) ?? []), attempt]);
  }

  private answer(event): void {
    const { world, id } = this;
    const request = this.open.get(event.key);
    world.check(request && request.attempt === event.attempt, 'promise 2', 'a request has one answer', id, event);
    world.check(!(event.at < request?.until), 'order', 'no timer fires early', id, request, event);
    this.open.delete(event.key);
    if (successes.has(event.type)) this.succeeded.add(event.key);
  }

  private read(seq: number, reading: RecordedEvent): void {
    const { type } = this.events[seq - 1] ?? {};
    const isThere = (type === 'EventRaised' || type === 'EventPublished') && !this.readAt.has(seq);
    this.world.check(isThere, 'promise 1', 'an event is read once', this.id, reading);
    this.readAt.set(seq, reading.seq);
  }

  /** Its attempts are counted afresh once it is retried. */
  private hold(event): void {
    this.holds.set(event.key, event);
    for (const name of this.asked)
      if (name.startsWith(`${event.key} `) || name.startsWith(`${event.key}@`)) this.asked.delete(name);
  }

  /** A child that `from` does not pass runs on, and is found again. */
  private goBack(event: RecordedEvent): void {
    for (const [key, { type }] of this.open) if (type === 'ChildScheduled') this.open.delete(key);
    this.close(event);
  }

  private close(event: RecordedEvent): void {
    const left = [...this.open.values(), ...this.holds.values()].filter(({ key }) => !this.firedBefore.has(key));
    const isOrderly = event.type === 'WorkflowTerminated' || left.length === 0;
    this.world.check(isOrderly, 'order', 'a run waits for, or calls off, all that it began', this.id, event, left);
    this.open.clear();
    this.holds.clear();
  }

  private end(event: RecordedEvent): void {
    this.close(event);
    this.ending = event;
  }

  /** `retry()` takes back what was done from the failure on, but for the successes. */
  private reopen({ plan, supplies }): void {
    const { ending, events } = this;
    const wasCalledOff = ending?.type === 'WorkflowCancelled' || ending?.type === 'WorkflowTerminated';
    const mayGoOn = ending ? ending.type === 'WorkflowFailed' || wasCalledOff : this.hasGoneBack;
    const point = plan ?? ending?.retry;
    this.world.check(mayGoOn && point, 'order', 'only a run that allows it is retried', this.id, ending);
    this.firedBefore.clear();
    for (const entry of plan?.order ?? [])
      if (events[entry - 1]?.type === 'TimerFired') this.firedBefore.add(events[entry - 1].key);
    if (supplies) this.succeeded.add(supplies);
    for (const [seq, at] of this.readAt) if (typeof point === 'object' && at > point.seq) this.readAt.delete(seq);
    for (const seq of plan?.dropped ?? []) this.readAt.set(seq, 0);
    if (typeof point === 'object') this.takenBack.push([point.seq, this.events.length]);
    this.asked.clear();
    this.ending = undefined;
    this.wasRetried = true;
  }
}
