import type { Context } from '@opentelemetry/api';
import type { Input, Note, RecordedEvent, WorkflowStarted } from '../core/history.js';
import type { Json } from '../data/json.js';
import type { Changes, InstanceRow, InstanceWrite, NewDefinition, PastResult, Transaction } from '../stores/store.js';
import type { Details, ParentLink } from './details.js';
import type { Environment } from './environment.js';
import { lengthOf } from './history-chunks.js';
import { Instance } from './instance.js';
import { openStartSpan } from './tracing.js';

export interface NewInstance {
  readonly id: string;
  readonly workflow: string;
  readonly input: Json;
  readonly startAt?: number | undefined;
  readonly parent?: { readonly id: string; readonly link: ParentLink };
  /** The trace that it joins. */
  readonly caller: Context;
}

/** Something to do once the tick is durable. */
export interface Effect {
  readonly order: number;
  readonly run: () => void;
}

/** One transaction's work in memory. Nothing of it can be seen from outside before the commit. */
export class Tick {
  /** Every id that was looked up; `undefined` where there is no such instance. */
  readonly instances = new Map<string, Instance | undefined>();
  /** The instances that may have something to apply, in the order in which they got it. */
  readonly awake = new Set<Instance>();
  readonly effects: Effect[] = [];
  readonly renew: Changes['renew'][number][] = [];
  readonly dismiss: string[] = [];
  readonly marks = new Map<string, string>();
  readonly definitions: NewDefinition[] = [];
  readonly clearEventIds = new Set<string>();
  /** How many inputs have been applied. */
  turns = 0;
  private readonly removed: InstanceRow[] = [];
  /** The ids that an instance has left in this tick. */
  private readonly freed = new Set<string>();
  private readonly clearPastResults: string[] = [];
  private readonly pastResults = new Map<string, PastResult[]>();
  private readonly newChildren = new Map<string, Instance[]>();

  constructor(
    readonly environment: Environment,
    readonly transaction: Transaction,
    /** Whether workers may act on an instance in this tick. */
    readonly mayRun: (id: string) => boolean,
  ) {}

  get now(): number {
    return this.environment.virtual?.clock.now() ?? this.transaction.now;
  }

  /** The instance must have been loaded. */
  get(id: string): Instance | undefined {
    return this.instances.get(id);
  }

  /** Whether no instance has had the id, which must have been loaded, at any point of this tick. */
  isUnused(id: string): boolean {
    return !this.get(id) && !this.freed.has(id);
  }

  async load(ids: Iterable<string>): Promise<void> {
    const wanted = new Set<string>();
    for (const id of ids) if (!this.instances.has(id)) wanted.add(id);
    if (wanted.size > 0) await this.lock([...wanted]);
  }

  async lock(ids: readonly string[]): Promise<void> {
    const rows = await this.transaction.lock(ids, (id) => this.cached(id)?.row);
    for (const id of ids) this.instances.set(id, undefined);
    for (const row of rows) this.open(row);
    for (const id of ids) if (!this.instances.get(id)) this.release(id);
  }

  /** The instances of rows that the transaction has locked, but for those that this tick has removed. */
  adopt(rows: readonly InstanceRow[]): Instance[] {
    return rows.flatMap((row) => {
      const instance = this.instances.has(row.id) ? this.instances.get(row.id) : this.open(row);
      return instance?.before ? instance : [];
    });
  }

  /** Its children that are not detached, of this run and of earlier ones. */
  async attachedChildren(parent: Instance): Promise<Instance[]> {
    if (!parent.details.hasChildren) return [];
    const stored = this.adopt(await this.transaction.lockChildren(parent.id));
    return stored.concat(this.newChildren.get(parent.id) ?? []).filter((child) => {
      const link = child.details.parent;
      return link?.firstRunId === parent.firstRunId && !link.detached && this.get(child.id) === child;
    });
  }

  async loadInboxes(instances: readonly Instance[]): Promise<void> {
    const wanted = instances.filter((instance) => !instance.inbox.isLoaded);
    if (wanted.length === 0) return;
    const inboxes = await this.transaction.inboxes(keysOf(wanted));
    for (const [index, instance] of wanted.entries()) instance.inbox.load(inboxes[index] ?? []);
  }

  async loadHistories(instances: readonly Instance[]): Promise<void> {
    const wanted = instances.filter((instance) => !instance.storedHistory);
    if (wanted.length === 0) return;
    const histories = await this.transaction.histories(keysOf(wanted));
    for (const [index, instance] of wanted.entries()) instance.storedHistory = histories[index];
  }

  async loadInputs(instances: readonly Instance[]): Promise<void> {
    const wanted = instances.filter((instance) => instance.input === undefined);
    if (wanted.length === 0) return;
    const inputs = await this.transaction.payloads(keysOf(wanted), 'input');
    for (const [index, instance] of wanted.entries()) instance.input = JSON.parse(inputs[index] ?? 'null');
  }

  /** As JSON. The instances must have ended. */
  async resultsOf(instances: readonly Instance[]): Promise<(string | undefined)[]> {
    const stored = instances.filter((instance) => !instance.payload('result'));
    const results = await this.transaction.payloads(keysOf(stored), 'result');
    let next = 0;
    return instances.map((instance) => instance.payload('result') ?? results[next++]);
  }

  /** The id must be known to be free. */
  create({ id, workflow, input, startAt, parent, caller }: NewInstance): Instance {
    const { now } = this;
    const details: Details = {};
    if (startAt !== undefined && startAt > now) details.startAt = Math.ceil(startAt);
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
    const instance = new Instance(undefined, row, details);
    instance.setInput(input);
    // The id goes to the end of the map, so that rows are inserted in the order in which they were made.
    this.instances.delete(id);
    this.instances.set(id, instance);
    if (parent && !this.newChildren.get(parent.id)?.push(instance)) this.newChildren.set(parent.id, [instance]);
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
  }

  /** For those who wait for an instance that is about to leave its id. */
  keepResult({ id, firstRunId, row }: Instance, result: string): void {
    const past = { id, firstRunId, result };
    if (!this.pastResults.get(id)?.push(past)) this.pastResults.set(id, [past]);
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

  /** A worker of this engine gives it a turn in this tick if one can. Otherwise its row asks for one. */
  wake(instance: Instance): void {
    const { row, details } = instance;
    row.wakeAt = details.startAt ?? Math.min(row.wakeAt ?? this.now, this.now);
    this.awake.add(instance);
  }

  /** Gives the length of the events as JSON. */
  record(instance: Instance, events: readonly RecordedEvent[]): number {
    const texts = events.map((event) => JSON.stringify(event));
    instance.append(texts);
    const { observers } = this.environment;
    if (observers.size > 0) {
      const observed = { id: instance.id, workflow: instance.row.workflow };
      this.afterCommit(() => {
        for (const text of texts) for (const observer of observers) observer.event?.(observed, JSON.parse(text));
      });
    }
    return lengthOf(texts);
  }

  note(instance: Instance, note: Note): void {
    const { historyLength, updatedAt } = instance.row;
    this.record(instance, [{ ...note, seq: historyLength + 1, at: Math.max(this.now, updatedAt) }]);
  }

  /** Gives up the activities that this engine's workers hold for the id. */
  release(id: string): void {
    for (const worker of this.environment.workers) worker.activities.release(id);
  }

  afterCommit(run: () => void, order = this.environment.nextOrder()): void {
    this.effects.push({ order, run });
  }

  changes(): Changes {
    const { now, removed, clearPastResults, renew, dismiss, marks, definitions } = this;
    const writes: InstanceWrite[] = [];
    for (const instance of this.instances.values()) {
      const write = instance?.toWrite(now);
      if (write) writes.push(write);
    }
    const clearEventIds = [...this.clearEventIds];
    const pastResults = [...this.pastResults.values()].flat();
    return {
      removed,
      clearEventIds,
      clearPastResults,
      writes,
      pastResults,
      renew,
      dismiss,
      marks: [...marks],
      definitions,
    };
  }

  private free(id: string): void {
    this.instances.set(id, undefined);
    this.freed.add(id);
  }

  private open(row: InstanceRow): Instance {
    const cached = this.cached(row.id);
    // The cached details can be changed in place: a tick that fails drops them, and one that writes replaces the row.
    const instance = new Instance(row, row, cached?.row === row ? cached.details : JSON.parse(row.details));
    this.instances.set(row.id, instance);
    for (const worker of this.environment.workers) worker.activities.handOver(this, instance);
    return instance;
  }

  private cached(id: string): { readonly row: InstanceRow; readonly details: Details } | undefined {
    for (const worker of this.environment.workers) {
      const entry = worker.cache.peek(id);
      if (entry) return entry;
    }
    return undefined;
  }
}

function keysOf(instances: readonly Instance[]): number[] {
  return instances.map((instance) => instance.row.key);
}
