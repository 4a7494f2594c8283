import { stopped } from '../../client/endings.js';
import { allows, nextStatus } from '../../client/transitions.js';
import type { Ending, EventRaised, Input, RecordedEvent } from '../../core/history.js';
import { fitToType } from '../../data/data-type.js';
import { findEvent, type Signature } from '../../data/declarations.js';
import { type Json, sizeOf } from '../../data/json.js';
import type { Limits } from '../../data/limits.js';
import { Execution, type Snapshot } from '../../workflow/execution.js';
import type { Workflow } from '../../workflow/program.js';
import { Dispatcher } from './dispatcher.js';
import type { Effects, RunResult } from './effects.js';
import { eventIdBytes, Inbox, type InboxEntry } from './inbox.js';
import { inheritedFrom } from './inherited.js';
import type { CancelMessage, Launch, Message, View } from './protocol.js';
import { failed, toLabel } from './results.js';

export type Conclusion = RunResult | { readonly status: 'Continued'; readonly input: Json; readonly launch: Launch };

interface Begun {
  readonly signature: Signature;
  readonly execution: Execution;
  readonly dispatcher: Dispatcher;
}

const endings = new Set(['WorkflowCompleted', 'WorkflowFailed', 'WorkflowCancelled', 'WorkflowContinued']);

const notBegun: Snapshot = {
  stage: null,
  state: null,
  waitingFor: [],
  unreadEvents: 0,
  progress: { reached: [], failed: [], undone: [] },
};

/**
 * One run, inside an engine that keeps its own history: it feeds the core what the engine delivers. The engine's
 * replay rebuilds it from nothing, so it is as deterministic as the core.
 */
export class DelegatedRun {
  /** What the core has decided, as another engine would store it. */
  readonly history: RecordedEvent[] = [];
  readonly inbox: Inbox;
  /** The events that this version refuses, for a later one. Each `seq` is that of the last turn before it. */
  private readonly rejectedEvents: (EventRaised & { readonly seq: number })[] = [];
  private readonly createdAt: number;
  private begun: Begun | undefined;
  private ending: Ending | undefined;
  private cancellation: { readonly reason?: string } | undefined;
  private isDue = true;
  /** It is never final: the engine ends the run, and until then messages count. */
  private status: View['status'] = 'Pending';
  private isAdopted = false;
  private isFull = false;

  constructor(
    private readonly id: string,
    private readonly launch: Launch,
    private readonly limits: Limits,
    private readonly effects: Effects,
    createdAt: number,
  ) {
    const { startAt, carried } = launch;
    this.createdAt = carried?.createdAt ?? createdAt;
    this.inbox = new Inbox(launch);
    // The turn that continued as new leaves the instance as any other turn does.
    if (carried) this.transition('turn');
    for (const message of carried?.messages ?? []) this.receive(message);
    if (startAt !== undefined && startAt > effects.now()) {
      this.isDue = false;
      effects.startTimer('startAt', startAt, () => {
        this.isDue = true;
      });
    }
  }

  get hasEnded(): boolean {
    return this.ending !== undefined;
  }

  /** It waits only for the engine to choose a version, and to call `begin`. */
  get canBegin(): boolean {
    return !this.begun && !this.ending && this.isDue && allows(this.status, 'turn');
  }

  get armedUndos(): number {
    return this.begun?.execution.armedUndos ?? 0;
  }

  /** Unwinds the run while the engine still has room for that, and then fails it. */
  overflow(message: string): void {
    this.isFull = true;
    this.inbox.add({ type: 'CancelRequested', error: failed('LimitExceeded', message).error });
  }

  receive(message: Message): void {
    switch (message.type) {
      case 'event':
        this.inbox.addEvent(message, this.effects.now());
        break;
      case 'cancel':
        this.cancel(message);
        break;
      case 'adopt':
        if (this.begun && !this.isAdopted) this.inbox.add({ type: 'Adopted' });
        this.isAdopted = true;
        break;
      default:
        this.transition(message.type === 'suspend' ? 'suspend' : 'resume', message.by);
    }
  }

  /** `fingerprint` is that of the definition which the run began on. One that began in format 1 has none. */
  begin(workflow: Workflow, fingerprint: string | undefined, runId: string, input: Json): void {
    const { signature } = workflow;
    const identity = { workflow: signature.name, version: signature.version, fingerprint, instanceId: this.id, runId };
    const decidePatch = (name: string): boolean => this.effects.decidePatch(name);
    const { lineage, limits } = this.launch.inherited ?? {};
    const begun: Begun = {
      signature,
      execution: new Execution(
        workflow,
        { ...this.limits, ...limits },
        { decidePatch, isFormat1: fingerprint === undefined },
      ),
      dispatcher: new Dispatcher(identity, this.limits, this.effects, (answer) => this.inbox.add(answer)),
    };
    this.transition('turn');
    this.begun = begun;
    const waiting = this.inbox.events();
    for (const event of waiting) this.inbox.remove(event);
    const early = new Set(waiting.filter((event) => problemOf(signature, event) === undefined));
    this.apply(begun, {
      type: 'WorkflowStarted',
      ...identity,
      ...lineage,
      ...(this.launch.by && { by: this.launch.by }),
      input,
      ...(early.size > 0 && { earlyEvents: early.size }),
    });
    for (const event of waiting) if (early.has(event) || this.admits(signature, event)) this.apply(begun, event);
  }

  /** Gives a turn to everything that may have one. */
  advance(): void {
    const { begun, inbox } = this;
    while (begun && !this.ending && allows(this.status, 'turn')) {
      const entry = this.nextEntry(begun.execution.awaiting);
      if (!entry) return;
      inbox.remove(entry);
      if (entry.type !== 'EventRaised' || this.admits(begun.signature, entry)) {
        this.apply(begun, inTime(entry, begun.execution));
      }
    }
  }

  snapshot(): Snapshot {
    return this.begun?.execution.snapshot() ?? notBegun;
  }

  /** Oldest first, and with those that have not had their turn. */
  unread(): EventRaised[] {
    const kept = [...(this.begun?.execution.unread() ?? []), ...this.rejectedEvents];
    return [...kept.sort((one, other) => one.seq - other.seq), ...this.inbox.events()];
  }

  view(): View {
    const { stage, waitingFor, unreadEvents } = this.snapshot();
    const reason = this.cancellation?.reason;
    return {
      ...(!this.isDue && { startAt: this.launch.startAt }),
      status: this.status,
      version: this.begun?.signature.version ?? null,
      stage: stage && toLabel(stage),
      waitingFor,
      unreadEvents: unreadEvents + this.rejectedEvents.length + this.inbox.events().length,
      createdAt: this.createdAt,
      updatedAt: this.effects.now(),
      cancelReason: reason && toLabel(reason),
      isFull: this.isFull || undefined,
      eventIds: this.ending && this.inbox.newestEventIds(eventIdBytes.published),
    };
  }

  /** How the run ends. Messages still count until the engine has ended it, so this is asked last. */
  conclude(): Conclusion {
    const { ending, cancellation } = this;
    if (ending?.type === 'WorkflowCompleted') return { status: 'Completed', output: ending.output };
    if (ending?.type === 'WorkflowFailed') {
      return { status: 'Failed', error: ending.error, ...(!ending.followsCancellation && { isOwn: true }) };
    }
    if (ending?.type === 'WorkflowContinued' && !cancellation) return this.continueWith(ending);
    return stopped('Cancelled', cancellation?.reason);
  }

  private continueWith(ending: Ending & { type: 'WorkflowContinued' }): Conclusion {
    const { input } = ending;
    const messages = this.unread().map(
      ({ name, data, orStart, raisedAt, by }): Message => ({ type: 'event', name, data, orStart, raisedAt, by }),
    );
    const room = this.limits.payloadBytes - sizeOf(input) - (messages.length > 0 ? sizeOf(messages) : 0);
    if (room < 0) {
      const subject = `The input of continueAsNew and the ${messages.length} unread events that go with it`;
      return failed(
        'LimitExceeded',
        `${subject} are larger than ${this.limits.payloadBytes} bytes (limits.payloadBytes)`,
      );
    }
    if (this.status === 'Suspended') messages.push({ type: 'suspend' });
    const eventIds = this.inbox.newestEventIds(Math.min(room, eventIdBytes.carried));
    const carried = { createdAt: this.createdAt, messages, eventIds };
    const inherited = inheritedFrom(ending, this.limits);
    const launch = {
      ...this.launch,
      startAt: undefined,
      by: undefined,
      eventIds: this.launch.eventIds && [],
      inherited,
      carried,
    };
    return { status: 'Continued', input, launch };
  }

  /** Temporal hands a run all the events of an outage before the timers that fired during it. */
  private nextEntry(awaiting: string | undefined): InboxEntry | undefined {
    const { inbox, effects } = this;
    const oldest = inbox.peek(awaiting);
    const until = oldest?.type === 'EventRaised' ? inbox.firedTimer?.until : undefined;
    if (oldest?.type !== 'EventRaised' || until === undefined) return oldest;
    return effects.putsTimerFirst(oldest.raisedAt > until) ? inbox.peekPastEvents() : oldest;
  }

  private cancel({ reason, by, byParent }: CancelMessage): void {
    this.transition('cancel', by);
    if (this.cancellation) return;
    this.cancellation = { reason };
    if (this.begun)
      this.inbox.add({
        type: 'CancelRequested',
        ...(reason !== undefined && { reason }),
        ...(by && { by }),
        ...(byParent && { byParent }),
      });
    else this.ending = { type: 'WorkflowCancelled' };
  }

  private transition(cause: 'turn' | 'suspend' | 'resume' | 'cancel', by?: string): void {
    const { id, status, begun } = this;
    const hasBegun = begun !== undefined || this.launch.carried !== undefined;
    this.status = nextStatus({ id, status, hasBegun }, cause) as View['status'];
    if (this.status === status || !begun || this.ending) return;
    this.history.push({ type: cause === 'suspend' ? 'Suspended' : 'Resumed', ...(by && { by }), ...this.stamp() });
  }

  /** One that this version refuses stays unread, and goes on with `continueAsNew` or its `orStart`. */
  private admits(signature: Signature, event: EventRaised): boolean {
    const problem = problemOf(signature, event);
    if (problem === undefined) return true;
    this.rejectedEvents.push({ ...event, seq: this.history.length });
    const message = `The event ${event.name} stays unread, as it does not fit version ${signature.version}: ${problem}`;
    this.effects.log('warn', { instanceId: this.id }, message);
    return false;
  }

  private apply({ execution, dispatcher }: Begun, input: Input): void {
    const { events, logs } = execution.apply(input, this.stamp());
    for (const { step, message } of logs) this.effects.log('info', { instanceId: this.id, step }, message);
    for (const event of events) {
      this.history.push(event);
      if (endings.has(event.type)) this.ending = event as Ending;
      else dispatcher.dispatch(event);
    }
  }

  private stamp(): { seq: number; at: number } {
    return { seq: this.history.length + 1, at: this.effects.now() };
  }
}

function problemOf(signature: Signature, { name, data }: EventRaised): string | undefined {
  const fitted = fitToType(findEvent(signature, name)?.payload, data);
  return 'problem' in fitted ? fitted.problem : undefined;
}

/**
 * An event that has its turn before a timer beats that timer. Judging by the times would not do: replay
 * computes each due time again, from a duration that may have been edited since.
 */
function inTime(entry: InboxEntry, execution: Execution): Input {
  if (entry.type === 'TimerFired') return { type: entry.type, key: entry.key };
  if (entry.type !== 'EventRaised') return entry;
  return { ...entry, raisedAt: Math.min(entry.raisedAt, execution.nextTimer()?.until ?? entry.raisedAt) };
}
