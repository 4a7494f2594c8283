import type { Signature } from '../data/declarations.js';
import { InvalidData, LimitExceeded } from '../data/errors.js';
import type { Json } from '../data/json.js';
import type { Limits } from '../data/limits.js';
import { isError } from '../data/realm.js';
import { SharedCopies } from '../data/shared-copies.js';
import type { ErrorRecord, Waiting } from '../data/status.js';
import { Chain } from './chain.js';
import { Draws } from './draws.js';
import type { InboxEvent } from './event-queue.js';
import type { Fiber } from './fiber.js';
import type { Answer, Decision, Input, ReportedError, Request, Stamped } from './history.js';
import { Inbox } from './inbox.js';
import { Intents } from './intents.js';
import { Journal } from './journal.js';
import { LineageTracker } from './lineage.js';
import type { Operation, StepSite } from './operation.js';
import { Patches } from './patches.js';
import { ProgressTracker } from './progress.js';
import { RecordedValues } from './recorded-values.js';
import type { Recorder } from './recorder.js';
import type { Rerun } from './rerun.js';
import { renewedKey } from './retry-plan.js';
import { Scheduler } from './scheduler.js';
import { Cancellation, cancellation, Fault, Jump, type Origin, type Signal } from './signals.js';
import { Stall } from './stall.js';
import { StateChecksums } from './state-checksums.js';
import type { StateField } from './state-field.js';
import { TimerQueue } from './timer-queue.js';
import type { Trail, Visit } from './trail.js';
import { TurnBudget } from './turn-budget.js';
import { Withdrawals } from './withdrawals.js';

/** Clean-up runs past a limit, so that a run that hit one is still undone, but it must end too. */
const cleanUpAllowance = 5;

export interface Handlers {
  /** Gives whether a handler took the event. */
  offer(received: InboxEvent): boolean;
  offerUnread(): void;
  has(name: string): boolean;
}

/** The requests that a run has taken and not yet answered. */
export interface OpenRequests {
  /** How many have been taken. */
  readonly count: number;
  hold(fiber: Fiber, name: string, id: string): void;
  /** The current branch has raised this. */
  noteError(step: string, error: ErrorRecord): void;
  /** Fails those of the branch that were taken since the `count` was this. */
  failSince(fiber: Fiber, count: number): void;
  failAll(name: string, message: string): void;
}

export type Release = 'retry' | 'giveUp' | { readonly output: Json };

/** A step that has no attempt left, and waits for somebody to act. */
export interface HeldStep {
  readonly site: StepSite;
  readonly error: ErrorRecord;
  shown(): Waiting;
  release(release: Release): void;
}

/** While `retry({ from })` stops a run. */
export interface GoingBack {
  readonly from: string;
  /** The executions of that step which it goes back to. */
  readonly visits: ReadonlySet<Visit>;
  /** The earliest `assignedAt` of those. */
  readonly assignedAt: number;
}

/** The state of one run, which its steps share. */
export class Run {
  readonly journal = new Journal();
  readonly values = new RecordedValues(this.journal);
  readonly draws = new Draws(this);
  readonly checksums = new StateChecksums();
  readonly copies = new SharedCopies();
  readonly intents = new Intents();
  readonly timers = new TimerQueue();
  readonly progress = new ProgressTracker();
  readonly lineage = new LineageTracker(this);
  readonly budget: TurnBudget;
  readonly scheduler: Scheduler;
  readonly inbox: Inbox;
  readonly patches: Patches;
  /** The open operations, by key and oldest first. */
  readonly operations = new Map<string, Operation<unknown>>();
  readonly pending = new Chain<Operation<unknown>>();
  /** How many of those each step has, once somebody has asked. */
  waitsByStep: Map<string, number> | undefined;
  /** Successes that answer an operation which `retry()` reaches a second time, so that it does not run again. */
  readonly kept = new Map<string, Answer>();
  /** The calls and children of the turns that `retry()` took back. Each keeps its input, as it does its key. */
  earlierRequests: Map<string, Request> | undefined;
  /** What each `forEach` that is under way has collected. */
  collecting: Set<readonly unknown[]> | undefined;
  /** See `TakenBack`. */
  inDoubt: ReadonlySet<string> | undefined;
  /** Oldest first. */
  holds: Set<HeldStep> | undefined;
  trail: Trail | undefined;
  goingBack: GoingBack | undefined;
  /** Set by a `retry()` that has a plan. */
  rerun: Rerun | undefined;
  recorder: Recorder | undefined;
  /** The steps that have been entered in an undo or a `finally`. */
  cleanUpSteps: Set<string> | undefined;
  /** By place, the id of a child that has failed, until another attempt takes over. */
  failedChildren: Map<string, string> | undefined;

  instanceId = '';
  runId = '';
  startedAt = 0;
  stage: string | null = null;
  /** See `OnDefinition`. */
  retried: readonly string[] = [];
  /** Whether any value may ask `patched()`, and so must be evaluated on replay even where history has its result. */
  hasPatches = false;
  /** Format 1 waited for a cancelled call without end. */
  boundsWaits = false;
  handlers: Handlers | undefined;
  /** Only for a workflow that declares requests. */
  requests: OpenRequests | undefined;
  /** By `cancel()`, rather than by a parent's step or a handler's error. */
  isCancelledByCaller = false;
  /** `continueAsNew` has its input, so what a handler did to `state` now would be lost. */
  continuing = false;
  /** A handler's error, which the run ends with once it has unwound. */
  handlerFault: Fault | undefined;
  stepCount = 0;
  armedUndos = 0;
  cleanUps = 0;
  retries = 0;
  private iterations = 0;
  private ownWithdrawals: Withdrawals | undefined;
  private published: Readonly<Record<string, Json>> | null | undefined = null;

  constructor(
    readonly signature: Signature,
    readonly limits: Limits,
    public root: Fiber,
    decidePatch?: (name: string) => boolean,
    mostDecisions?: number,
  ) {
    this.budget = new TurnBudget(this.journal, mostDecisions);
    this.scheduler = new Scheduler(root, this.budget, (thrown) => this.toSignal(thrown));
    this.inbox = new Inbox(this);
    this.patches = new Patches(this.journal, decidePatch);
  }

  /** Gives the key of the step in this branch. */
  enter(fiber: Fiber, step: string): string {
    const key = step + fiber.path;
    const visit = this.trail?.enter(fiber, step, key);
    this.recorder?.enter(fiber, key, visit);
    return this.keyOf(key);
  }

  /** Work that is done again has another key than it first had, and so other idempotency keys, child ids and draws. */
  keyOf(firstKey: string): string {
    return this.rerun ? renewedKey(firstKey, this.rerun.renewed.get(firstKey)) : firstKey;
  }

  /** Of the step whose expression is being evaluated. Its `if` is no part of what is done again. */
  get currentKey(): string {
    const { step, path, isOutsideStep } = this.scheduler.current;
    return isOutsideStep ? step + path : this.keyOf(step + path);
  }

  /** For `now()`. A step that `retry()` only goes through again has the time that it had. */
  get time(): number {
    const { journal, rerun, recorder, scheduler } = this;
    if (!rerun && !recorder) return journal.now;
    const key = this.currentKey + (scheduler.current.isOutsideStep ? ':if' : '');
    const at = rerun?.times.get(key) ?? journal.now;
    recorder?.readTime(key, at);
    return at;
  }

  /** The current turn as the origin of an error. With `key`, its input is that error, of the operation with that key. */
  origin(key?: string, call?: string): Origin {
    return { seq: this.journal.cause, repeat: key !== undefined, cleanUps: this.cleanUps, key, call };
  }

  fault(step: string, error: ReportedError, origin = this.origin()): Fault {
    this.recorder?.raise(this.scheduler.current, origin);
    this.progress.mark(step, 'failed');
    const record = { ...error, step: error.step ?? step };
    this.requests?.noteError(step, record);
    return new Fault(record, origin, this.scheduler.current.isUnderCancellation);
  }

  get withdrawals(): Withdrawals {
    this.ownWithdrawals ??= new Withdrawals(this);
    return this.ownWithdrawals;
  }

  /** See `Withdrawals.begin`. A run that has met no request has nothing to do. */
  withdrawRequests(input: Stamped<Input>, taken: ReadonlySet<number> | undefined): void {
    if (this.ownWithdrawals || input.withdrawn || input.type === 'Retried') this.withdrawals.begin(input, taken);
  }

  /** As `fault`, for an error whose words come from the code, and so may have been edited since. */
  raise(step: string, { name, message, data }: ReportedError, origin?: Origin): Fault {
    this.intents.raise(name);
    const recorded = this.values.wordingOf({ name, message, step });
    return this.fault(step, { name, message: recorded.message, data, step: recorded.step }, origin);
  }

  /** What an expression or a check threw. Anything else is thrown on. */
  errorOf(thrown: unknown): { name: string; message: string } {
    if (isSignal(thrown) || thrown instanceof Stall) throw thrown;
    const name = thrown instanceof InvalidData || thrown instanceof LimitExceeded ? thrown.name : 'ExpressionFailed';
    return { name, message: isError(thrown) ? thrown.message : String(thrown) };
  }

  /** Whatever a `catch` of the runtime caught, as a signal. It must be called before another step is entered. */
  toSignal(thrown: unknown): Signal {
    if (isSignal(thrown)) return thrown;
    const error = this.errorOf(thrown);
    const { step, stopping } = this.scheduler.current;
    // Only a condition is still evaluated in a cancelled branch, and nothing depends on it any more.
    return stopping && !this.journal.isFormat1 ? cancellation : this.raise(step, { ...error, data: null });
  }

  /** It is the same object until a field is assigned to, and never changes. */
  get state(): Readonly<Record<string, Json>> | null {
    if (this.published === undefined) {
      this.published = Object.fromEntries(this.checksums.fields.map((field) => [field.name, field.publish()]));
    }
    return this.published;
  }

  assign(field: StateField): void {
    this.published = undefined;
    this.checksums.assign(field);
    this.noteAssigned();
  }

  noteAssigned(): void {
    this.trail?.noteAssigned(this.scheduler.current);
    this.recorder?.assign(this.scheduler.current);
  }

  /** How the operation with this key was asked for before, whatever the code would ask for now. */
  requestOf(key: string): Decision | undefined {
    const { journal } = this;
    const recorded = journal.replay === 'verify' ? undefined : journal.peek(key);
    return recorded ?? (journal.isFormat1 ? undefined : this.earlierRequests?.get(key));
  }

  cancel(): void {
    this.scheduler.cancel([this.root]);
  }

  /** Counts a durable step. One that history already holds passes, in case the limit was higher then. */
  countStep(key: string): void {
    if (this.stepCount >= this.allowed(this.limits.steps) && !this.holdsStep(key)) {
      throw new LimitExceeded(
        `The run has reached ${this.limits.steps} durable steps (limits.steps). Use continueAsNew to go on with an empty history`,
      );
    }
    this.stepCount++;
    this.iterations = 0;
  }

  countIteration(): void {
    if (this.iterations >= this.allowed(this.limits.loopIterations)) {
      throw new LimitExceeded(
        `A loop went round ${this.limits.loopIterations} times with no durable step (limits.loopIterations)`,
      );
    }
    this.iterations++;
  }

  /** A step that paused to search the backlog may have decided nothing yet. */
  private holdsStep(key: string): boolean {
    return this.journal.holdsStep(key) || this.values.valueAt(`${key}:search`) !== undefined;
  }

  private allowed(limit: number): number {
    return this.scheduler.current.cleaningUp ? limit * cleanUpAllowance : limit;
  }
}

function isSignal(thrown: unknown): thrown is Signal {
  return thrown instanceof Fault || thrown instanceof Cancellation || thrown instanceof Jump;
}
