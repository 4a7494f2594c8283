import type { RecordedEvent } from '../core/history.js';
import type { Json } from '../data/json.js';
import { isFinal } from '../data/status.js';
import type { InstanceRow, InstanceWrite, PayloadName } from '../stores/store.js';
import { type Details, firstRunIdOf } from './details.js';
import { parseChunks, toChunks } from './history-chunks.js';
import { Inbox } from './inbox.js';
import type { Session } from './session.js';

/** An instance during one tick: its locked row, and all that the tick has done to it so far. */
export class Instance {
  readonly row: InstanceRow;
  readonly inbox: Inbox;
  /** Set once a worker of this engine has taken it up in this tick. */
  session: Session | undefined;
  /** Read from the store only when needed. */
  storedHistory: readonly string[] | undefined;
  input: Json | undefined;
  /** Of the `eventId`s that this tick has met, those that the instance has seen. */
  private eventIds: Set<string> | undefined;
  private newEventIds: string[] = [];
  private newEvents: string[] = [];
  private clearHistory = false;
  private readonly payloads: [PayloadName, string | null][] = [];

  constructor(
    /** Absent for an instance that this tick has made. */
    readonly before: InstanceRow | undefined,
    row: InstanceRow,
    readonly details: Details,
  ) {
    this.row = { ...row };
    this.inbox = new Inbox(row.inboxLength, details.queuedEvents ?? 0);
    if (row.historyLength === 0) this.storedHistory = [];
  }

  get id(): string {
    return this.row.id;
  }

  get startedAs(): string {
    return this.details.startedAs ?? this.row.id;
  }

  get firstRunId(): string {
    return firstRunIdOf(this.row, this.details);
  }

  get isFinished(): boolean {
    return isFinal(this.row.status);
  }

  /** Whether the current run has had its first turn. */
  get hasBegun(): boolean {
    return this.row.version !== null;
  }

  /** Needs `storedHistory`. */
  history(): RecordedEvent[] {
    const events = parseChunks(this.storedHistory ?? []);
    for (const json of this.newEvents) events.push(JSON.parse(json));
    return events;
  }

  /** Frees the text once it has been replayed. */
  forgetStoredHistory(): void {
    if (this.before && !this.clearHistory && this.before.historyLength > 0) this.storedHistory = undefined;
  }

  /** Takes each event as JSON. */
  append(events: readonly string[]): void {
    for (const json of events) this.newEvents.push(json);
    this.row.historyLength += events.length;
  }

  /** Begins another run under the same id. */
  restart(runId: string, input: Json): void {
    this.details.firstRunId = this.firstRunId;
    this.details.fingerprint = this.details.forwarded = undefined;
    Object.assign(this.row, { runId, version: null, historyLength: 0 });
    this.clearHistory = this.before !== undefined;
    this.storedHistory = [];
    this.newEvents = [];
    this.setInput(input);
    this.setPayload('state', null);
  }

  setInput(input: Json): void {
    this.input = input;
    this.setPayload('input', JSON.stringify(input));
  }

  /** Only what this tick has set. */
  payload(name: PayloadName): string | null | undefined {
    return this.payloads.find(([other]) => other === name)?.[1];
  }

  setPayload(name: PayloadName, json: string | null): void {
    const earlier = this.payloads.find(([other]) => other === name);
    if (earlier) earlier[1] = json;
    else this.payloads.push([name, json]);
  }

  hasEventId(id: string): boolean {
    return this.eventIds?.has(id) ?? false;
  }

  /** Notes what the store said, or with `isNew`, an id to store. */
  noteEventId(id: string, isNew: boolean): void {
    this.eventIds ??= new Set();
    this.eventIds.add(id);
    if (isNew) this.newEventIds.push(id);
  }

  /** For a new instance, from the one that had its id. */
  takeEventIdsOf(other: Instance): void {
    this.eventIds = other.eventIds;
    this.newEventIds = other.newEventIds;
    other.eventIds = undefined;
    other.newEventIds = [];
  }

  /** `undefined` if the tick only looked at it. */
  toWrite(now: number): InstanceWrite | undefined {
    const { before, row, details, clearHistory, payloads, newEvents, newEventIds } = this;
    const { clearInbox, inbox } = this.inbox.changes();
    details.queuedEvents = this.inbox.events || undefined;
    row.inboxLength = this.inbox.length;
    row.details = JSON.stringify(details);

    const hasAdditions = newEvents.length + inbox.length + payloads.length + newEventIds.length > 0 || clearInbox;
    const hasMoved = hasAdditions || row.status !== before?.status;
    if (!hasMoved && before && isUnchanged(before, row)) return undefined;

    row.revision++;
    if (hasMoved) row.updatedAt = Math.max(row.updatedAt, now);
    const history = toChunks(newEvents, row.historyLength - newEvents.length + 1);
    return { before, row, clearHistory, history, clearInbox, inbox, payloads, eventIds: newEventIds };
  }
}

function isUnchanged(one: InstanceRow, other: InstanceRow): boolean {
  const isSameAssignment = one.wakeAt === other.wakeAt && one.owner === other.owner && one.readyAt === other.readyAt;
  return (
    isSameAssignment &&
    one.endedAt === other.endedAt &&
    one.parentId === other.parentId &&
    one.details === other.details
  );
}
