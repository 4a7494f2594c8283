import { type Cause, nextStatus } from '../../client/transitions.js';
import type { RecordedEvent } from '../../core/history.js';
import type { Json } from '../../data/json.js';
import { isFinal, type Status } from '../../data/status.js';
import type { Place } from '../../stores/queue-tables.js';
import type { InstanceRow, InstanceWrite, PayloadName, TaskRow } from '../../stores/store.js';
import type { Encoder } from '../blobs/encoder.js';
import { parse } from '../blobs/references.js';
import { usesBlobs } from '../blobs/uses.js';
import { clockTolerance } from '../steady-clock.js';
import type { StoredBacklog } from './backlog.js';
import { backlogSizeOf, type Details, firstRunIdOf, isRetryable } from './details.js';
import { parseChunks, toChunks } from './history-chunks.js';
import { Inbox, type Message } from './inbox.js';
import { type Indexed, indexedIn, termChanges } from './terms.js';

const none = [] as const;

/** An instance during one batch: its row as it was read, and all that the batch has done to it so far. */
export class Instance {
  readonly row: InstanceRow;
  inbox: Inbox;
  /** See `Batch.backlogOf`. */
  backlog: StoredBacklog | undefined;
  /** Something was decided by its row, which must therefore still stand at the commit. */
  isReliedOn = false;
  /** A message that another process has stored meanwhile may have had to come before what this batch did. */
  isOrderSensitive = false;
  /** Another process has written to it since this one last did. */
  isContended = false;
  /** When the last timer that this batch has fired was due. */
  firedUntil = Number.NEGATIVE_INFINITY;
  /** False once a worker has seen that its run waits for no activity. */
  mayHaveTasks: boolean;
  readonly newTasks: Omit<TaskRow, 'instance'>[] = [];
  readonly removedTasks: number[] = [];
  /** Where this batch is to queue it for a slot of its own. */
  slotRequest: Place | undefined;
  /** Read from the store only when needed. */
  storedHistory: readonly string[] | undefined;
  input: Json | undefined;
  /** Of the `eventId`s that this batch has met, those that the instance has seen. */
  private eventIds: Set<string> | undefined;
  private newEventIds: string[] = [];
  private newEvents: string[] = [];
  private removedReports: string[] | 'all' | undefined;
  private withdrawnTasks: number[] | undefined;
  private uncommittedTasks: number[] | undefined;
  private clearHistory = false;
  private clearTasks = false;
  private taskDefinition: string | null | undefined;
  /** Some of its tasks go to another named queue. The row is then written, so that a race with their end is noticed. */
  hasMovedTasks = false;
  private indexed: Indexed;
  private readonly payloads: [PayloadName, string | null][] = [];

  constructor(
    /** Absent for an instance that this batch has made. */
    public before: InstanceRow | undefined,
    row: InstanceRow,
    public details: Details,
    private readonly encoder: Encoder,
  ) {
    this.row = copyOf(row);
    this.indexed = indexedIn(details);
    this.inbox = new Inbox(row.inboxLength, details);
    this.mayHaveTasks = row.version !== null || this.waitsForSlot;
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

  get backlogSize(): number {
    return this.backlog?.size ?? backlogSizeOf(this.details);
  }

  get isFinished(): boolean {
    return isFinal(this.row.status);
  }

  /** Whether the current run has had its first turn. */
  get hasBegun(): boolean {
    return this.row.version !== null;
  }

  get waitsForSlot(): boolean {
    return this.details.queue?.status === 'waiting';
  }

  /** Whether it may take a turn, or be woken for one. */
  get isActive(): boolean {
    const { status } = this.row;
    return status === 'Running' || status === 'Pending' || status === 'Held';
  }

  get isRetryable(): boolean {
    return isRetryable(this.row, this.details);
  }

  /** The messages that this batch has posted, if it has done nothing else that would be stored. */
  get onlyPosted(): Message[] | undefined {
    const { before, row, details } = this;
    const changesTasks = this.clearTasks || this.hasMovedTasks || this.taskDefinition !== undefined;
    if (!before || changesTasks || this.backlog || this.newEvents.length + this.payloads.length > 0) return undefined;
    const isSame = hasSamePlace(before, row) && hasSameDetails(before.details, JSON.stringify(details));
    return isSame ? this.inbox.onlyPushed : undefined;
  }

  /** The time to record. It goes back only with a clock that was set back by much. */
  timeAt(now: number): number {
    const { updatedAt } = this.row;
    return updatedAt > now && updatedAt <= now + clockTolerance ? updatedAt : now;
  }

  /** Throws the refusal that `transition` would. */
  check(cause: Cause): Status {
    return nextStatus({ id: this.row.id, status: this.row.status, hasBegun: this.hasBegun }, cause);
  }

  /** The only way in which its status changes. */
  transition(cause: Cause): void {
    this.row.status = this.check(cause);
  }

  /** Starts again from a later row. It must have had messages `onlyPosted`, which are to be posted again. */
  reset(row: InstanceRow): void {
    this.before = row;
    Object.assign(this.row, row);
    this.details = JSON.parse(row.details);
    this.indexed = indexedIn(this.details);
    this.inbox = new Inbox(row.inboxLength, this.details);
  }

  pauseTasks(): void {
    // A wide run that has yet to read its cancel may have scheduled more since.
    const arePaused = this.details.tasksPaused && this.before?.status !== 'Running' && this.before?.status !== 'Held';
    if (arePaused || !(this.hasBegun || this.waitsForSlot)) return;
    this.details.tasksPaused = true;
    this.taskDefinition = null;
  }

  /** Puts its tasks in the queues of this definition. */
  queueTasks(definition: string): void {
    this.details.tasksPaused = undefined;
    this.taskDefinition = definition;
  }

  /** For the end of a run. */
  removeAllTasks(): void {
    this.clearTasks ||= this.mayHaveTasks && this.before !== undefined;
    this.mayHaveTasks = false;
    this.details.tasksPaused = undefined;
    this.details.hasQueuedTasks &&= undefined;
    this.details.awaitsCancel &&= undefined;
    this.details.calls &&= undefined;
  }

  withdrawTask(seq: number): void {
    this.withdrawnTasks ??= [];
    this.withdrawnTasks.push(seq);
  }

  preventCommitOf(seq: number): void {
    this.uncommittedTasks ??= [];
    this.uncommittedTasks.push(seq);
  }

  removeReport(call: string): void {
    this.removedReports ??= [];
    if (this.removedReports !== 'all') this.removedReports.push(call);
  }

  removeAllReports(): void {
    if (!this.details.hasReports) return;
    this.details.hasReports = undefined;
    this.removedReports = 'all';
  }

  /** The texts of its history. Needs `storedHistory`. */
  get historyTexts(): string[] {
    return [...(this.storedHistory ?? []), ...this.newEvents];
  }

  /** Needs `storedHistory`. Large values stay references. */
  history(): RecordedEvent[] {
    const events = parseChunks(this.storedHistory ?? []);
    for (const json of this.newEvents) events.push(parse(json));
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
    this.details.search &&= undefined;
    Object.assign(this.row, { runId, version: null, historyLength: 0 });
    this.clearHistory = this.before !== undefined;
    this.storedHistory = [];
    this.newEvents = [];
    this.setInput(input);
    this.setPayload('state', null);
  }

  setInput(input: Json): void {
    this.input = input;
    this.setPayload('input', this.encoder.value(input));
  }

  /** Only what this batch has set. */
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

  /** `undefined` if the batch only looked at it. */
  toWrite(now: number): InstanceWrite | undefined {
    const { before, row, details, clearHistory, payloads, newEvents, newEventIds } = this;
    const { clearInbox, takenMessages = 0, inbox } = this.inbox.changes(details, this.encoder);
    const backlog = this.backlog?.changes(this.encoder) ?? none;
    if (this.backlog) details.backlog = this.backlog.summary(before?.revision ?? 0);
    row.inboxLength = this.inbox.length - (details.firstMessages?.length ?? 0);
    const terms = termChanges(this.indexed, details, row.owner !== null);
    row.details = JSON.stringify(details);

    const hasAdditions =
      newEvents.length + inbox.length + payloads.length + newEventIds.length + takenMessages > 0 || clearInbox;
    const hasMoved = hasAdditions || row.status !== before?.status;
    const { clearTasks, removedTasks, taskDefinition, newTasks: tasks } = this;
    const changesTasks = this.hasMovedTasks || taskDefinition !== undefined;
    if (!hasMoved && before && !changesTasks && isUnchanged(before, row)) return undefined;

    row.revision = (before?.revision ?? 0) + 1;
    if (hasMoved) row.updatedAt = this.timeAt(now);
    const history = toChunks(newEvents, row.historyLength - newEvents.length + 1);
    const write = {
      before,
      row,
      clearHistory,
      history,
      clearInbox,
      takenMessages,
      backlog,
      inbox,
      payloads,
      eventIds: newEventIds,
      clearTasks,
      removedTasks,
      taskDefinition,
      tasks,
      withdrawnTasks: this.withdrawnTasks,
      uncommittedTasks: this.uncommittedTasks,
      removedReports: this.removedReports,
      terms,
    };
    if (!details.hasBlobs && usesBlobs(write)) {
      details.hasBlobs = true;
      row.details = JSON.stringify(details);
    }
    return write;
  }
}

/** Rows come from several places, which makes a spread many times slower than this. */
function copyOf(row: InstanceRow): InstanceRow {
  return {
    key: row.key,
    revision: row.revision,
    id: row.id,
    workflow: row.workflow,
    parentId: row.parentId,
    createdAt: row.createdAt,
    runId: row.runId,
    version: row.version,
    status: row.status,
    updatedAt: row.updatedAt,
    endedAt: row.endedAt,
    wakeAt: row.wakeAt,
    owner: row.owner,
    readyAt: row.readyAt,
    historyLength: row.historyLength,
    inboxLength: row.inboxLength,
    details: row.details,
  };
}

/** Whether the rows are of one instance, with the same id, parent and status. */
export function hasSamePlace(one: InstanceRow, other: InstanceRow): boolean {
  const isSame = one.key === other.key && one.createdAt === other.createdAt && one.id === other.id;
  return isSame && one.parentId === other.parentId && one.status === other.status && one.endedAt === other.endedAt;
}

/** Whether they differ by no more than posting messages changes, and by the field `except`. */
export function hasSameDetails(one: string, other: string, except: keyof Details = 'queuedEvents'): boolean {
  const withoutCount = (json: string): string =>
    JSON.stringify({ ...JSON.parse(json), queuedEvents: undefined, [except]: undefined });
  return one === other || withoutCount(one) === withoutCount(other);
}

function isUnchanged(one: InstanceRow, other: InstanceRow): boolean {
  const isSameLease = one.wakeAt === other.wakeAt && one.owner === other.owner && one.readyAt === other.readyAt;
  return isSameLease && hasSamePlace(one, other) && one.details === other.details;
}
