import type { Context } from '@opentelemetry/api';
import type { Input, Note, RecordedEvent, WorkflowStarted } from '../../core/history.js';
import { type Json, ownCopy } from '../../data/json.js';
import { loadOnce } from '../../data/load-once.js';
import { isFinal } from '../../data/status.js';
import type { RecordChanges, RecordRow } from '../../stores/records.js';
import type {
  BacklogPage,
  Changes,
  CommittedCall,
  InstanceClaim,
  InstanceRow,
  InstanceWrite,
  NewDefinition,
  PastResult,
  Report,
  TaskClaim,
  Transaction,
  TransactionMode,
  WorkerRow,
} from '../../stores/store.js';
import { StoreError } from '../../stores/store-error.js';
import { BatchBlobs } from '../blobs/batch-blobs.js';
import { hasReferences, parse, referencesIn } from '../blobs/references.js';
import { Uses } from '../blobs/uses.js';
import type { Environment, ObservedRun } from '../environment.js';
import { digest } from '../find/search-values.js';
import { BacklogWindow, StoredBacklog } from '../instance/backlog.js';
import { type Details, type ParentLink, setDetail } from '../instance/details.js';
import { parseChunks } from '../instance/history-chunks.js';
import type { Message } from '../instance/inbox.js';
import { Instance } from '../instance/instance.js';
import { openStartSpan } from '../instance/tracing.js';
import { QueueRequests } from '../queues/requests.js';

/** Work for a batch. It may be run again if that batch fails. */
export interface Job {
  /** An instance to load first, along with those of all other jobs. */
  readonly id?: string;
  /** That id is almost surely free, so it is left to the commit to find out. */
  readonly expectsNew?: boolean;
  /** It may have to wait for room. See `Participant.roomForStarts`. */
  readonly isStart?: true;
  /** An `eventId` to look up in that instance first. */
  readonly eventId?: string | undefined;
  /** The list of waits to which it publishes. */
  readonly topic?: string;
  /** It fails where another would wait for a caller's transaction. */
  readonly neverWaits?: true;
  /** It needs a batch that takes locks. */
  readonly locks?: true;
  /** Says which records it needs, before any job runs. */
  prepare?(batch: Batch): void;
  run(batch: Batch): Promise<void>;
}

/** What a turn did with a request. */
export type RequestEvent = Extract<
  RecordedEvent,
  { type: 'EventTaken' | 'EventHandled' | 'RequestAnswered' | 'RequestFailed' | 'RequestWithdrawn' }
>;

/** A row as this engine last saw it. A batch may change the `details` in place. */
export interface KnownRow {
  readonly row: InstanceRow;
  readonly details: Details;
}

export interface NewInstance {
  readonly id: string;
  readonly workflow: string;
  readonly input: Json;
  readonly startAt?: number | undefined;
  readonly by?: string | undefined;
  readonly parent?: { readonly id: string; readonly link: ParentLink } | undefined;
  /** The trace that it joins. */
  readonly caller: Context;
}

/** Something to do once the batch is durable. */
export interface Effect {
  readonly order: number;
  readonly run: () => void;
}

/** A longer inbox is read by itself, and in parts. */
const shortInbox = 50;
const messagesPerRead = 1000;
const pagesPerRead = 32;
const bytesPerRead = 1024 * 1024;

const loadQueueStep = loadOnce(() => import('../queues/step.js'));

/** One transaction's work in memory. Nothing of it can be seen from outside before the commit. */
export class Batch {
  /** Every id that was looked up; `undefined` where there is no such instance. */
  readonly instances = new Map<string, Instance | undefined>();
  /** The instances that may have something to apply, in the order in which they got it. */
  readonly awake = new Set<Instance>();
  readonly effects: Effect[] = [];
  readonly workers: string[] = [];
  readonly finishedTasks: Changes['finishedTasks'][number][] = [];
  readonly releasedTasks: Changes['releasedTasks'][number][] = [];
  readonly register: WorkerRow[] = [];
  readonly dismiss: string[] = [];
  readonly marks = new Map<string, string>();
  readonly definitions: NewDefinition[] = [];
  readonly clearEventIds = new Set<string>();
  readonly instanceClaims: InstanceClaim[] = [];
  readonly taskClaims: TaskClaim[] = [];
  readonly reports: Report[] = [];
  readonly takenCalls: CommittedCall[] = [];
  /** Set while it applies one of those, which counts as made at that time and can no longer be refused. */
  committedAt: number | undefined;
  readonly blobs: BatchBlobs;
  /** See `recordsOf`. */
  records: { changes(): RecordChanges | undefined; first(list: string): Promise<RecordRow | undefined> } | undefined;
  /** Those that `settleRequests` has yet to store. */
  readonly requestEvents: { readonly instance: Instance; readonly request: string; readonly event: RequestEvent }[] =
    [];
  /** The length of the `blobs` that its jobs brought. */
  lengthBeforeTurns: number | undefined;
  /** How many events have been recorded. */
  recorded = 0;
  private order = 0;
  private queueRequests: QueueRequests | undefined;
  private readonly clockOffset: number;
  readonly removed: InstanceRow[] = [];
  /** The ids that an instance has left in this batch. */
  private readonly freed = new Set<string>();
  private readonly clearPastResults: string[] = [];
  private readonly pastResults = new Map<string, PastResult[]>();
  /** The `firstRunId` of each removed instance that had blobs. */
  private readonly removedUsers: string[] = [];
  private readonly newChildren = new Map<string, Instance[]>();

  constructor(
    readonly environment: Environment,
    readonly transaction: Transaction,
    readonly mode: TransactionMode,
    private readonly known: (id: string) => KnownRow | undefined,
  ) {
    this.blobs = new BatchBlobs(environment.blobs);
    this.clockOffset = environment.timers.now(transaction.now) - transaction.now;
  }

  get now(): number {
    return (this.committedAt ?? this.transaction.now) + this.clockOffset;
  }

  /** To ask for it gives the commit a `QueueStep`. */
  get queues(): QueueRequests {
    this.queueRequests ??= new QueueRequests();
    return this.queueRequests;
  }

  get usesQueues(): boolean {
    return this.queueRequests !== undefined;
  }

  /** The instance must have been loaded. */
  get(id: string): Instance | undefined {
    return this.instances.get(id);
  }

  /** Whether no instance has had the id, which must have been loaded, at any point of this batch. */
  isUnused(id: string): boolean {
    return !this.get(id) && !this.freed.has(id);
  }

  /** For instances by which something is to be decided. */
  async load(ids: readonly string[]): Promise<void> {
    await this.read(ids);
    for (const id of ids) this.relyOn(id);
  }

  /**
   * The instance whose run this is, unless that has ended. A run that is named by something which the batch read later
   * than the instance may have begun in between, and no commit would notice: that is a conflict.
   */
  async running(id: string, runId: string): Promise<Instance | undefined> {
    await this.load([id]);
    const instance = this.get(id);
    if (instance?.row.runId === runId && !instance.isFinished) return instance;
    const isRunning = (row?: InstanceRow): boolean => row?.runId === runId && !isFinal(row.status);
    if (isRunning(instance?.before) || !(await this.transaction.rows([id])).some(isRunning)) return undefined;
    // This batch may have ended it, and given its id to another.
    if (this.removed.some(isRunning) || [...this.instances.values()].some((each) => isRunning(each?.before)))
      return undefined;
    throw new StoreError('conflict', 'Another transaction came first: a run has begun.');
  }

  async read(ids: readonly string[]): Promise<void> {
    const wanted = [...new Set(ids.filter((id) => !this.instances.has(id)))];
    if (wanted.length === 0) return;
    const rows = await this.transaction.rows(wanted, (id) => this.known(id)?.row);
    for (const id of wanted) this.instances.set(id, undefined);
    for (const row of rows) this.open(row);
  }

  /** Spares a read. The commit fails if the row is not the store's, or if the id has one after all. */
  assume(id: string, row: InstanceRow | undefined): void {
    if (!row) return void this.instances.set(id, undefined);
    const instance = this.open(row);
    // Even with nothing to write: a run that is behind would drop a result as one that it does not wait for.
    instance.isReliedOn = instance.isOrderSensitive = true;
  }

  relyOn(id: string): void {
    const instance = this.instances.get(id);
    if (instance) instance.isReliedOn = true;
  }

  /** The instances of rows that the transaction has given, but for those that this batch has removed. */
  adopt(rows: readonly InstanceRow[]): Instance[] {
    return rows.flatMap((row) => {
      const instance = this.instances.has(row.id) ? this.instances.get(row.id) : this.open(row);
      this.relyOn(row.id);
      return instance?.before ? instance : [];
    });
  }

  /** Its children that are not detached, of this run and of earlier ones. */
  async attachedChildren(parent: Instance): Promise<Instance[]> {
    if (!parent.details.hasChildren) return [];
    const stored = this.adopt(await this.transaction.children(parent.id));
    return [...new Set(stored.concat(this.newChildren.get(parent.id) ?? []))].filter((child) => {
      const link = child.details.parent;
      return link?.firstRunId === parent.firstRunId && !link.detached && this.get(child.id) === child;
    });
  }

  /** Reads those that are short. */
  async loadInboxes(instances: readonly Instance[]): Promise<void> {
    const wanted = instances.filter(
      ({ inbox, row }) => !inbox.isLoaded && inbox.texts.length === 0 && row.inboxLength <= shortInbox,
    );
    if (wanted.length === 0) return;
    const inboxes = await this.transaction.inboxes(keysOf(wanted));
    for (const [index, { inbox }] of wanted.entries()) inbox.load(this.blobs.notice(inboxes[index] ?? []));
  }

  async loadMoreMessages({ inbox, row }: Instance, wanted = messagesPerRead): Promise<void> {
    const { store } = this.environment;
    const limit = Math.min(wanted, messagesPerRead);
    inbox.load(this.blobs.notice(await store.inbox(row.key, limit, bytesPerRead, inbox.texts.length)));
  }

  /** Goes through the stored messages that have not been loaded, for those whose input has this field. */
  async *messagesWith(field: 'orStart' | 'attempt', { inbox, row }: Instance): AsyncGenerator<Message> {
    for (let [from, to] = inbox.unsorted; from < to; ) {
      const limit = Math.min(to - from, 4 * messagesPerRead);
      const texts = await this.environment.store.inbox(row.key, limit, 4 * bytesPerRead, from);
      from = texts.length > 0 ? from + texts.length : to;
      for (const text of this.blobs.notice(texts)) {
        const message = text.includes(`"${field}"`) && parse<Message>(text);
        if (message && field in message.input) yield message;
      }
    }
  }

  backlogOf(instance: Instance): StoredBacklog {
    if (instance.backlog) return instance.backlog;
    const { backlogs } = this.environment;
    const { firstRunId, details } = instance;
    const cached = backlogs.take(firstRunId);
    const window = cached && cached.stamp === details.backlog?.stamp ? cached : new BacklogWindow();
    if (details.hasBlobs) this.blobs.hasMetReferences = true;
    instance.backlog = new StoredBacklog(details.backlog, window);
    this.afterCommit(() => {
      window.stamp = instance.details.backlog?.stamp;
      if (instance.backlogSize > 0 && !instance.isFinished) backlogs.put(firstRunId, window);
    });
    return instance.backlog;
  }

  async loadMoreOfBacklog(instance: Instance): Promise<void> {
    const backlog = this.backlogOf(instance);
    const pages = await this.environment.store.backlog(instance.row.key, backlog.window.nextPage, pagesPerRead);
    backlog.load(pages, pages.length < pagesPerRead);
  }

  /** Goes through the stored pages beyond the backlog's window. */
  async *pagesOf(instance: Instance): AsyncGenerator<BacklogPage> {
    const backlog = this.backlogOf(instance);
    for (let from = backlog.window.nextPage, hasMore = !backlog.isLoaded; hasMore; ) {
      const pages = await this.environment.store.backlog(instance.row.key, from, pagesPerRead);
      yield* pages;
      hasMore = pages.length === pagesPerRead;
      from = (pages.at(-1)?.[0] ?? 0) + 1;
    }
  }

  /** Goes through its history in parts. Large values stay references. */
  async *historyOf(instance: Instance): AsyncGenerator<RecordedEvent[]> {
    const to = instance.storedHistory ? 0 : (instance.before?.historyLength ?? 0);
    for (let from = 1; from <= to; ) {
      const chunks = await this.environment.store.history(instance.row.key, from, to, bytesPerRead);
      from = (chunks.at(-1)?.lastSeq ?? to) + 1;
      yield parseChunks(this.blobs.notice(chunks.map(({ events }) => events)));
    }
    yield instance.history();
  }

  async loadHistories(instances: readonly Instance[]): Promise<void> {
    const wanted = instances.filter((instance) => !instance.storedHistory);
    if (wanted.length === 0) return;
    const histories = await this.transaction.histories(keysOf(wanted));
    for (const [index, instance] of wanted.entries())
      instance.storedHistory = this.blobs.notice(histories[index] ?? []);
  }

  async loadInputs(instances: readonly Instance[]): Promise<void> {
    const wanted = instances.filter((instance) => instance.input === undefined);
    if (wanted.length === 0) return;
    const inputs = this.blobs.notice(await this.transaction.payloads(keysOf(wanted), 'input'));
    for (const [index, instance] of wanted.entries()) instance.input = parse<Json>(inputs[index] ?? 'null');
  }

  /** With the large values that it refers to. */
  async wholeInputOf(instance: Instance): Promise<Json> {
    await this.loadInputs([instance]);
    await this.blobs.load(referencesIn(instance.input));
    return this.blobs.whole(instance.input ?? null);
  }

  /** As stored text. The instances must have ended. */
  async resultsOf(instances: readonly Instance[]): Promise<(string | undefined)[]> {
    const stored = instances.filter((instance) => !instance.payload('result'));
    const results = await this.transaction.payloads(keysOf(stored), 'result');
    let next = 0;
    return this.blobs.notice(instances.map((instance) => instance.payload('result') ?? results[next++]));
  }

  /** The id must be known to be free. */
  create({ id, workflow, input, startAt, by, parent, caller }: NewInstance): Instance {
    const { now } = this;
    const details: Details = {};
    if (startAt !== undefined && startAt > now) details.startAt = Math.ceil(startAt);
    if (by !== undefined) details.by = { start: by };
    if (parent) details.parent = parent.link;
    const row: InstanceRow = {
      key: 0,
      revision: 0,
      id,
      workflow,
      parentId: parent?.id ?? null,
      createdAt: now,
      runId: this.environment.newRunId(),
      version: null,
      status: 'Pending',
      updatedAt: now,
      endedAt: null,
      wakeAt: null,
      owner: null,
      readyAt: null,
      historyLength: 0,
      inboxLength: 0,
      details: '',
    };
    const instance = new Instance(undefined, row, details, this.blobs.encoder);
    instance.setInput(input);
    // The id goes to the end of the map, so that rows are inserted in the order in which they were made.
    this.instances.delete(id);
    this.instances.set(id, instance);
    this.noteChild(instance);
    this.beginTrace(instance, caller);
    this.wake(instance);
    return instance;
  }

  beginTrace(instance: Instance, caller: Context): void {
    const opened = openStartSpan(instance.row, caller);
    if (!opened) return;
    instance.details.trace = opened.link;
    this.afterCommit(() => opened.span.end());
  }

  /** The instance must have ended. */
  remove(instance: Instance): void {
    if (instance.before) this.removed.push(instance.before);
    if (instance.details.hasBlobs) this.removedUsers.push(instance.firstRunId);
    this.free(instance.id);
    this.awake.delete(instance);
  }

  /** The instance must have ended, and the id must be unused. `children` are its attached ones. */
  rename(instance: Instance, id: string, children: Instance[]): void {
    this.free(instance.id);
    instance.row.id = id;
    this.instances.set(id, instance);
    for (const child of children) child.row.parentId = id;
    this.newChildren.set(id, children);
    this.noteChild(instance);
  }

  /** For those who wait for an instance that is about to leave its id. */
  keepResult({ id, firstRunId, row }: Instance, result: string): void {
    const past = { id, firstRunId, result };
    if (!this.pastResults.get(id)?.push(past)) this.pastResults.set(id, [past]);
    // Whoever has begun to wait since that commit means the next instance.
    if (this.committedAt !== undefined) return;
    this.afterCommit(() => this.environment.results.settle({ ...past, workflow: row.workflow }));
  }

  /** Deletes what is kept for an id beyond the life of its instance. */
  forget(id: string): void {
    this.clearEventIds.add(id);
    this.clearPastResults.push(id);
    this.pastResults.delete(id);
  }

  post(instance: Instance, input: Exclude<Input, WorkflowStarted>, at = this.now): void {
    instance.inbox.push({ at, input });
    this.wake(instance);
  }

  /** A worker of this engine gives it a turn if one can. Otherwise its row asks for one. */
  wake(instance: Instance): void {
    const { row, details } = instance;
    if (details.startAt === undefined) row.readyAt ??= this.now;
    else row.wakeAt = details.startAt;
    this.awake.add(instance);
  }

  /** Gives the events as stored text. After the commit, each has the place in order that `nextOrder` gives before this. */
  record(instance: Instance, events: readonly RecordedEvent[]): string[] {
    const { encoder } = this.blobs;
    const texts = events.map((event) => encoder.record(event));
    instance.append(texts);
    const { observers } = this.environment;
    this.recorded += events.length;
    if (observers.size === 0) this.order += events.length;
    else {
      const { id, workflow, runId } = instance.row;
      const run: ObservedRun = { id, workflow, runId };
      for (const [index, text] of texts.entries()) {
        this.afterCommit(() => {
          const copy = (): RecordedEvent =>
            hasReferences(text) ? (ownCopy(events[index]) as RecordedEvent) : JSON.parse(text);
          for (const observer of observers) observer.event?.(run, copy());
        });
      }
    }
    return texts;
  }

  note(instance: Instance, note: Note): void {
    this.record(instance, [{ ...note, seq: instance.row.historyLength + 1, at: instance.timeAt(this.now) }]);
  }

  get nextOrder(): number {
    return this.order;
  }

  afterCommit(run: () => void, order = this.order++): void {
    this.effects.push({ order, run });
  }

  /** A run that has not begun gets the values of `search` that its input gives. */
  writeOf(instance: Instance): InstanceWrite | undefined {
    if (!instance.hasBegun && instance.payload('input')) {
      const search = this.environment.searches.get(instance.row.workflow);
      const input = search && this.blobs.isLoaded(instance.input) ? this.blobs.whole(instance.input) : undefined;
      setDetail(instance.details, 'search', input === undefined ? input : search?.valuesOf(input, null, digest));
    }
    return instance.toWrite(this.now);
  }

  changes(): Changes {
    const writes: InstanceWrite[] = [];
    const unchanged: InstanceRow[] = [];
    for (const instance of this.instances.values()) {
      const write = instance && this.writeOf(instance);
      if (write) writes.push(write);
      else if (instance?.before && instance.isReliedOn && this.mode === 'optimistic') unchanged.push(instance.before);
    }
    return {
      workers: this.workers,
      unchanged,
      reports: this.reports,
      finishedTasks: this.finishedTasks,
      releasedTasks: this.releasedTasks,
      removed: this.removed,
      clearEventIds: [...this.clearEventIds],
      clearPastResults: this.clearPastResults,
      writes,
      pastResults: [...this.pastResults.values()].flat(),
      records: this.records?.changes(),
      takenCalls: this.takenCalls,
      register: this.register,
      dismiss: this.dismiss,
      marks: [...this.marks],
      definitions: this.definitions,
      instanceClaims: this.instanceClaims,
      taskClaims: this.taskClaims,
    };
  }

  /** The changes, with what they do to blobs and to named queues. */
  async complete(given: Changes): Promise<Changes> {
    const requests = this.queueRequests;
    const { timers } = this.environment;
    const changes = requests ? { ...given, queues: (await loadQueueStep()).queueStep(requests, given, timers) } : given;
    const uses = new Uses();
    for (const write of changes.writes) {
      const instance = this.get(write.row.id);
      if (instance?.details.hasBlobs) uses.addWrite(instance.firstRunId, write);
    }
    for (const firstRunId of this.removedUsers) uses.remove(firstRunId);
    for (const past of changes.pastResults) uses.addPastResult(past);
    const blobs = await uses.toChanges(this.environment.store, this.blobs.encoder);
    return blobs ? { ...changes, blobs } : changes;
  }

  /** For one that the store does not yet have under its id. */
  private noteChild(child: Instance): void {
    const { parentId } = child.row;
    if (parentId !== null && !this.newChildren.get(parentId)?.push(child)) this.newChildren.set(parentId, [child]);
  }

  private free(id: string): void {
    this.instances.set(id, undefined);
    this.freed.add(id);
  }

  private open(row: InstanceRow): Instance {
    const known = this.known(row.id);
    const details = known?.row === row ? known.details : JSON.parse(row.details);
    const instance = new Instance(row, row, details, this.blobs.encoder);
    instance.isContended = known !== undefined && known.row.revision !== row.revision;
    this.instances.set(row.id, instance);
    return instance;
  }
}

function keysOf(instances: readonly Instance[]): number[] {
  return instances.map((instance) => instance.row.key);
}
