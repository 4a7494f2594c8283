import type { RunningActivity } from '../activities/call-activity.js';
import type { ActivityOutcome, ActivityScheduled } from '../core/history.js';
import type { Workflow } from '../workflow/program.js';
import type { TraceLink } from './tracing.js';

/** The run that an attempt belongs to. */
export interface Caller {
  readonly id: string;
  readonly startedAs: string;
  readonly runId: string;
  readonly workflow: Workflow;
  readonly trace: TraceLink | undefined;
}

export interface Attempt {
  readonly caller: Caller;
  readonly scheduled: ActivityScheduled;
  /** Its place among all that the engine does after its commits. */
  readonly order: number;
  running?: RunningActivity | undefined;
  finished?: { readonly outcome: ActivityOutcome; readonly at: number };
}

/** The attempts of one instance that this worker owns. */
export interface Holding {
  readonly caller: Caller;
  readonly since: number;
  /** By key, from when they are taken on until their results are recorded. */
  readonly attempts: Map<string, Attempt>;
  /** Those that wait for a slot stand from `next` on, among some that have been removed since. */
  queue: Attempt[];
  next: number;
  finished: Attempt[];
}

/**
 * A worker's activities, and the slots that they share in turn. A tick changes it before its commit, which must name
 * the attempts that are about to start, and then calls `commit` or `rollBack`.
 */
export class ActivityPool {
  readonly holdings = new Map<string, Holding>();
  /** An attempt keeps its slot until its result is durable. */
  readonly slots = new Set<Attempt>();
  /** The holdings with a queue, the next to be served first. */
  private readonly rotation = new Set<Holding>();
  private planned: Attempt[] = [];
  private released: Attempt[] = [];

  constructor(readonly concurrency: number) {}

  get canStartMore(): boolean {
    return this.rotation.size > 0 && this.slots.size < this.concurrency;
  }

  /** How many functions have been called and are still waited for. */
  get running(): number {
    let count = 0;
    for (const attempt of this.slots) if (!attempt.finished) count++;
    return count;
  }

  hold(caller: Caller, now: number): Holding {
    let holding = this.holdings.get(caller.id);
    if (!holding) {
      holding = { caller, since: now, attempts: new Map(), queue: [], next: 0, finished: [] };
      this.holdings.set(caller.id, holding);
    }
    return holding;
  }

  has(attempt: Attempt): boolean {
    return this.holdings.get(attempt.caller.id)?.attempts.get(attempt.scheduled.key) === attempt;
  }

  /** Lets an attempt of the holding wait for a slot. */
  enqueue(holding: Holding, attempt: Attempt): void {
    holding.queue.push(attempt);
    this.rotation.add(holding);
  }

  /** Notes a result, to be handed over by the next tick that locks the instance. */
  finish(attempt: Attempt, outcome: ActivityOutcome, at: number): void {
    attempt.finished = { outcome, at };
    attempt.running = undefined;
    if (this.has(attempt)) this.holdings.get(attempt.caller.id)?.finished.push(attempt);
  }

  /** Takes out the attempts that have a result, in the order in which they finished. */
  takeFinished(holding: Holding): Attempt[] {
    const finished: Attempt[] = [];
    for (const attempt of holding.finished) {
      if (holding.attempts.get(attempt.scheduled.key) !== attempt) continue;
      this.remove(holding, attempt.scheduled.key);
      finished.push(attempt);
    }
    holding.finished = [];
    return finished;
  }

  remove(holding: Holding, key: string): void {
    const attempt = holding.attempts.get(key);
    holding.attempts.delete(key);
    if (attempt && this.slots.delete(attempt)) this.released.push(attempt);
  }

  /** Leaves only the attempts that have begun. */
  removeWaiting(holding: Holding): void {
    for (const [key, attempt] of holding.attempts) if (!this.slots.has(attempt)) holding.attempts.delete(key);
    this.clearQueue(holding);
  }

  removeAll(holding: Holding): void {
    for (const key of holding.attempts.keys()) this.remove(holding, key);
    this.rotation.delete(holding);
    this.holdings.delete(holding.caller.id);
  }

  /** The instances that are next in line for the slots that are free, or will be once their results are recorded. */
  upNext(): string[] {
    const ids: string[] = [];
    if (this.rotation.size === 0) return ids;
    const free = this.concurrency - this.running;
    for (const holding of this.rotation) {
      if (ids.length >= free) break;
      ids.push(holding.caller.id);
    }
    return ids;
  }

  /** Gives out the free slots. Nothing starts unless its instance `isLocked`, and so known to be still ours. */
  plan(isLocked: (id: string) => boolean): readonly Attempt[] {
    for (const holding of this.rotation) {
      if (this.slots.size >= this.concurrency || !isLocked(holding.caller.id)) break;
      const attempt = holding.queue[holding.next++];
      if (holding.next >= holding.queue.length) this.clearQueue(holding);
      else {
        this.rotation.delete(holding);
        this.rotation.add(holding);
      }
      if (!attempt || !this.has(attempt)) continue;
      this.slots.add(attempt);
      this.planned.push(attempt);
    }
    return this.planned;
  }

  commit(): void {
    const { released } = this;
    this.planned = [];
    this.released = [];
    for (const attempt of released) attempt.running?.abandon();
  }

  /** Keeps every attempt that has begun. The others of these instances are found again by replay. */
  rollBack(ids: Iterable<string>, now: number): void {
    for (const attempt of this.planned) this.slots.delete(attempt);
    for (const id of ids) {
      const holding = this.holdings.get(id);
      if (!holding) continue;
      this.removeWaiting(holding);
      if (holding.attempts.size === 0) this.holdings.delete(id);
    }
    for (const attempt of this.released) {
      const holding = this.hold(attempt.caller, now);
      holding.attempts.set(attempt.scheduled.key, attempt);
      this.slots.add(attempt);
      if (attempt.finished) holding.finished.push(attempt);
    }
    this.planned = [];
    this.released = [];
  }

  private clearQueue(holding: Holding): void {
    holding.queue = [];
    holding.next = 0;
    this.rotation.delete(holding);
  }
}
