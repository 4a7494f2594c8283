import { causeAfterUndos, endingOf, unfinishedOf } from '../core/ending.js';
import type { Cursor, EventBacklog } from '../core/event-backlog.js';
import type { InboxEvent } from '../core/event-queue.js';
import { Fiber, type Parent, type Steps } from '../core/fiber.js';
import type {
  ActivityScheduled,
  Answer,
  EventRaised,
  Input,
  RecordedEvent,
  Retried,
  Stamp,
  Stamped,
} from '../core/history.js';
import type { Replay, Turn } from '../core/journal.js';
import type { Recorder } from '../core/recorder.js';
import { firstKeyOf, type RetryPlan } from '../core/retry-plan.js';
import { Run } from '../core/run.js';
import { Cancellation, cancellation, Fault, Jump, type Signal } from '../core/signals.js';
import { Stall } from '../core/stall.js';
import type { DueTimer } from '../core/timer-queue.js';
import { Trail } from '../core/trail.js';
import { sliceLength } from '../core/turn-budget.js';
import {
  asStanding,
  isSuccess,
  namesDefinition,
  type RecordedTurn,
  type TakenBack,
  TurnReader,
} from '../core/turns.js';
import { fromStored } from '../core/values.js';
import { covers } from '../data/fingerprint.js';
import { judging } from '../data/format-1.js';
import type { Json } from '../data/json.js';
import type { Limits } from '../data/limits.js';
import type { Progress, Waiting } from '../data/status.js';
import { ActivityCall } from './attempt.js';
import { Backlog } from './backlog.js';
import { runBody } from './body.js';
import { goBack, type Holds, holdsOf, releaseHolds } from './hold.js';
import type { Workflow } from './program.js';
import { unwind } from './saga.js';
import { runToEnd, type Sliced } from './sliced.js';
import { Timer } from './timer.js';
import { type WholeEvent, wholeTakenBack, wholeTurn } from './whole-turn.js';

/** What is published with an instance. `state` and `progress` stay the same objects until they change. */
export interface Snapshot {
  readonly stage: string | null;
  readonly state: Readonly<Record<string, Json>> | null;
  readonly waitingFor: readonly Waiting[];
  readonly unreadEvents: number;
  readonly progress: Progress;
}

export interface ExecutionOptions {
  /** Lets a replay in steps yield sooner, after any turn. */
  readonly isSliceOver?: (() => boolean) | undefined;
  /** For an engine that keeps its own history, and so must answer `patched()` itself. */
  decidePatch?(name: string): boolean;
  /** For such an engine too: the run began in format 1, and keeps its rules to the end. */
  readonly isFormat1?: boolean;
  /** A live turn pauses once it has made this many decisions, or run as many branches that made none. */
  readonly mostDecisions?: number | undefined;
  readonly wholeEvent?: WholeEvent | undefined;
  /** For a replay of the whole, up to and with its last failure. */
  record?(run: Run): Recorder;
  /** For a replay: that of the `Retried` which is to follow. */
  readonly plan?: RetryPlan | undefined;
}

/** A fan-out may wait for 100,000 things, and the snapshot is stored after each of them. */
export const mostWaitsShown = 100;

/** Sorting an event into its turn takes far less time than replaying it. */
const eventsReadAtOnce = 10 * sliceLength;

const bringsNothing = new Set<Input['type']>(['Continued', 'Adopted', 'ClockSetBack', 'RequestsWithdrawn']);

const nothing: Turn = { events: [], logs: [] };

/**
 * One run of a workflow, as a function from inputs to decisions: it has no clock, no I/O and no promises.
 * `apply` and `replay` throw `Stall` where the code and the history disagree.
 */
export class Execution {
  /** As its steps see it. */
  input: unknown;
  private readonly run: Run;
  private readonly top: Parent = { ended: (_fiber, signal, output) => this.end(signal, output) };
  /** That of the definition which history last names. */
  private fingerprint: string | undefined;
  /** A live turn has recorded the definition, if it had to. */
  private isOnWorkflow = false;
  private earlyEvents = 0;
  private cancelReason: string | undefined;
  private isCancelled = false;
  private cancelFault: Fault | undefined;
  private ended = false;
  private hasRewound = false;
  /** Format 1 has just been left behind, so its cancelled calls get their time limit when the turn is over. */
  private mustBoundWaits = false;
  /** It has failed, and `retry()` is to make the undos that this left. */
  private unfinished: Fault | undefined;
  private takenBack: TakenBack | undefined;
  private backlog: Backlog | undefined;

  constructor(
    private readonly workflow: Workflow,
    limits: Limits,
    private readonly options: ExecutionOptions = {},
  ) {
    const root = new Fiber(this.top, () => this.body());
    this.run = new Run(workflow.signature, limits, root, options.decidePatch, options.mostDecisions);
    this.run.requests = workflow.requests?.(this.run);
    this.run.retried = workflow.retried ?? [];
    this.run.hasPatches = workflow.patches !== undefined;
    if (options.record || workflow.features?.hold !== undefined) this.run.trail = new Trail();
    this.run.recorder = options.record?.(this.run);
  }

  /**
   * The run as `history` left it. After a failure that can be retried, that is ready for the input `Retried`.
   * `workflow` may be another definition than the run's own: see `Replay`. The next turn records the change.
   */
  static replay(
    workflow: Workflow,
    history: readonly RecordedEvent[],
    limits: Limits,
    options?: ExecutionOptions,
  ): Execution {
    return runToEnd(Execution.replayInSteps(workflow, history, limits, options));
  }

  static *replayInSteps(
    workflow: Workflow,
    history: readonly RecordedEvent[],
    limits: Limits,
    options?: ExecutionOptions,
  ): Sliced<Execution> {
    const execution = new Execution(workflow, limits, options);
    const { run } = execution;
    const reader = yield* execution.read(history);
    const { turns } = reader;
    const takenBack = options?.record ? undefined : reader.takeBack(options?.plan);
    const { fingerprint } = execution;
    const mode = fingerprint === undefined ? 'adopt' : covers(workflow, fingerprint) ? 'trust' : 'verify';

    const wholeEvent = options?.wholeEvent;
    let work = 0;
    for (const turn of turns) {
      execution.beginReplay(wholeEvent ? yield* wholeTurn(turn, wholeEvent) : turn, mode);
      while (execution.isPaused && !run.budget.isAtRecordedPause) {
        yield;
        run.budget.nextSlice();
        execution.underRules(() => execution.goOn());
      }
      run.scheduler.isPaused = turn.pause !== undefined;
      run.journal.end();
      if (mode === 'verify') {
        run.checksums.check(turn.input);
        run.intents.check(turn.input);
      }
      work += 1 + Math.max(turn.decisions.length, run.budget.moves);
      if (work < sliceLength && !options?.isSliceOver?.()) continue;
      work = 0;
      yield;
    }
    execution.takenBack = takenBack && wholeEvent ? yield* wholeTakenBack(takenBack, wholeEvent) : takenBack;
    // Such a result will answer a step that has not been replayed, so the turns that asked for it must be the same too.
    const isUnseen = (result: Input): boolean => 'key' in result && !run.operations.has(result.key);
    if (mode === 'verify' && !takenBack?.plan && takenBack?.results.some(isUnseen)) {
      const failure = history.findLast(({ type }) => type === 'WorkflowFailed');
      const whole = history.map((event) => (event === failure ? { ...event, retry: undefined } : event));
      yield* Execution.replayInSteps(workflow, whole, limits, { wholeEvent, isSliceOver: options?.isSliceOver });
    }
    return execution;
  }

  /** Whether it stands where `retry()` would take it on, and not at the end of its history. */
  get isFailed(): boolean {
    return this.takenBack !== undefined;
  }

  /** Whether it has no fingerprint, and could be given the input `Adopted` now. */
  get isAdoptable(): boolean {
    return this.fingerprint === undefined && this.awaiting === undefined && this.wants({ type: 'Adopted' });
  }

  /** The key of a send or a detached start, whose answer must be the very next input. */
  get awaiting(): string | undefined {
    return this.run.scheduler.blockedOn;
  }

  /** Whether the last turn stopped with more to do. `Continued` must then be the very next input. */
  get isPaused(): boolean {
    return this.run.scheduler.isPaused;
  }

  /** Where a paused turn goes on in the backlog, if it has paused for that. */
  get cursor(): Cursor | undefined {
    return this.run.inbox.cursor;
  }

  /** The run's own time, which goes back only with `rewinds`. */
  get now(): number {
    return this.run.journal.now;
  }

  /** The `serial` of the last `withdrawn` that it was given. */
  get knownWithdrawals(): number | undefined {
    return this.run.withdrawals.known?.serial;
  }

  get armedUndos(): number {
    return this.run.armedUndos;
  }

  /** Gives the input a turn. Its events are numbered from `stamp.seq`. */
  apply(input: Input, stamp: Stamp, backlog?: EventBacklog): Turn {
    if (this.isPaused && input.type !== 'Continued') throw new Error(`A paused run cannot take ${input.type}`);
    if (!this.wants(input)) return nothing;
    const { seq } = stamp;
    const rewinds = !this.isPaused && (stamp.rewinds || input.type === 'ClockSetBack');
    const at = this.isPaused ? this.now : rewinds ? stamp.at : Math.max(stamp.at, this.now);
    const step = 'key' in input ? this.run.operations.get(input.key)?.site.id : undefined;
    // The spread comes last: before other fields, it gives each object a hidden class of its own, and costs 15%.
    const stamped: Stamped<Input> = step === undefined ? { seq, at, ...input } : { seq, at, step, ...input };
    if (rewinds) Object.assign(stamped, { rewinds });
    if (this.takenBack?.plan) Object.assign(stamped, { plan: this.takenBack.plan });
    if (stamp.withdrawn) Object.assign(stamped, { withdrawn: stamp.withdrawn });
    const { run } = this;
    const { journal, values, patches } = run;
    journal.begin(stamped);
    journal.replay = undefined;
    journal.isFormat1 = this.options.isFormat1 ?? false;
    values.begin(undefined);
    run.budget.begin();
    const hasMoved = !this.isOnWorkflow && !journal.isFormat1 && this.fingerprint !== this.workflow.fingerprint;
    this.isOnWorkflow = true;
    if (hasMoved) this.recordDefinition(stamped);
    run.inbox.backlog = backlog;
    this.take(stamped);
    run.inbox.backlog = undefined;
    patches.recordSkipped();
    if (!this.ended) run.intents.record(stamped);
    // A retry may have taken back the turn in which the definition changed.
    run.checksums.record(stamped, hasMoved || input.type === 'Retried');
    return journal.end(this.isPaused ? { type: 'Paused', moves: run.budget.moves } : undefined);
  }

  nextTimer(): DueTimer | undefined {
    return this.run.timers.next();
  }

  /** The attempts that have been scheduled and not answered, oldest first. */
  runningActivities(most = Number.POSITIVE_INFINITY): Stamped<ActivityScheduled>[] {
    const found: Stamped<ActivityScheduled>[] = [];
    for (let link = this.run.pending.first; link && found.length < most; link = link.next) {
      if (link.item instanceof ActivityCall && link.item.scheduled) found.push(link.item.scheduled);
    }
    return found;
  }

  /** The attempt, if it is waited for only to know whether it had its effect, and none before it is in doubt. */
  cancelledCall(key: string): Stamped<ActivityScheduled> | undefined {
    const call = this.run.operations.get(key);
    return call instanceof ActivityCall && call.site.fiber.stopping && !call.isRepeat ? call.scheduled : undefined;
  }

  /** The time after which a timeout is sure to cancel this attempt. */
  deadlineOf(key: string): number | null {
    const call = this.run.operations.get(key);
    if (!(call instanceof ActivityCall) || call.isRepeat) return null;
    let earliest = Number.POSITIVE_INFINITY;
    for (let { limit } = call.site.fiber; limit; limit = limit.outer) earliest = Math.min(earliest, limit.timer.latest);
    return earliest > this.now && earliest <= Number.MAX_SAFE_INTEGER ? Math.ceil(earliest) : null;
  }

  /** The events that no step has read, oldest first. */
  unread(most = Number.POSITIVE_INFINITY): Stamped<EventRaised>[] {
    const events = this.run.inbox.unread(most);
    return this.backlog ? [...events, ...this.backlog.events].slice(0, most) : events;
  }

  /** The held steps, but for those that `isRescued` names by id or key. */
  holds(isRescued: (name: string) => boolean): Holds | undefined {
    return this.run.holds?.size ? holdsOf(this.run, isRescued) : undefined;
  }

  /** The steps that it has entered in an undo or a `finally`. */
  get cleanUpSteps(): string[] {
    return [...(this.run.cleanUpSteps ?? [])];
  }

  /** The values whose number the definition does not bound, but for those in the variables of parallel branches. */
  *heldValues(): Generator<unknown> {
    for (const { input } of this.run.pending) yield input;
    for (const { data } of this.unread()) yield data;
    yield* this.run.collecting ?? [];
  }

  /** The id of each step that waits. They are counted from the first call on, so that no later one reads them all. */
  waitingSteps(): string[] {
    const { run } = this;
    if (!run.waitsByStep) {
      run.waitsByStep = new Map();
      for (const operation of run.pending) operation.countWait(1);
    }
    return [...run.waitsByStep.keys()].sort();
  }

  snapshot(): Snapshot {
    const { stage, state, inbox, progress, pending } = this.run;
    const waitingFor: Waiting[] = [];
    for (let link = pending.first; link && waitingFor.length < mostWaitsShown; link = link.next) {
      waitingFor.push(...link.item.waiting());
    }
    const unreadEvents = inbox.size + (this.backlog?.events.length ?? 0);
    return { stage, state, waitingFor, unreadEvents, progress: progress.read() };
  }

  private wants(input: Input): boolean {
    if (this.isPaused || input.type === 'Continued') return this.isPaused && input.type === 'Continued';
    if (input.type === 'Retried') return this.takenBack !== undefined || this.unfinished !== undefined;
    if (this.ended || this.takenBack) return false;
    if (input.type === 'CancelRequested') return this.run.goingBack ? !this.isCancelled : !this.run.root.cancelled;
    if (input.type === 'OutputSupplied') return true;
    return !('key' in input) || this.run.operations.get(input.key)?.expects(input) === true;
  }

  private recordDefinition(input: Stamped<Input>): void {
    const { journal, values } = this.run;
    const { fingerprint, retried } = this.workflow;
    const definition = retried && this.fingerprint === undefined ? { fingerprint, retried } : { fingerprint };
    this.fingerprint = fingerprint;
    if (input.type === 'WorkflowStarted') Object.assign(input, definition);
    else journal.note({ type: 'DefinitionChanged', ...definition });
    values.recordFound();
  }

  private *read(history: readonly RecordedEvent[]): Sliced<TurnReader> {
    const { run } = this;
    const reader = new TurnReader();
    let count = 0;
    for (const event of history) {
      reader.add(event);
      if (event.type === 'PatchSkipped') run.patches.skip(event.key);
      else if (namesDefinition(event)) {
        if (this.fingerprint === undefined) run.retried = event.retried ?? [];
        this.fingerprint = event.fingerprint;
      }
      if (++count % eventsReadAtOnce === 0) yield;
    }
    return reader;
  }

  private beginReplay(
    { input, decisions, fromBacklog, takenBack, values, isFormat1, pause }: RecordedTurn,
    mode: Replay,
  ): void {
    const { journal, budget } = this.run;
    this.takenBack = takenBack;
    if (!this.wants(input)) {
      throw new Stall(input.step ?? '', `The history has ${input.type}, which the code does not wait for`);
    }
    journal.begin(input, decisions);
    journal.replay = mode;
    journal.isFormat1 = isFormat1;
    this.run.values.begin(values);
    budget.begin(pause);
    this.take(input, fromBacklog);
  }

  private underRules(work: () => void): void {
    if (this.run.journal.isFormat1) judging(true, work);
    else work();
  }

  private take(input: Stamped<Input>, fromBacklog?: readonly Stamped<EventRaised>[]): void {
    const { run } = this;
    this.underRules(() => {
      run.checksums.begin();
      run.intents.begin();
      run.inbox.refresh();
      run.withdrawRequests(input, this.takenBack?.taken);
      // A replay has them from the start of the turn, since the steps before the one that brought them had seen them.
      if (fromBacklog) run.inbox.keepOlder(fromBacklog);
      if (!run.boundsWaits && (!run.journal.isFormat1 || input.type === 'Adopted')) {
        run.boundsWaits = true;
        this.mustBoundWaits = input.type !== 'WorkflowStarted';
      }
      if (input.rewinds) this.rewind(input);
      if (bringsNothing.has(input.type)) return this.goOn();
      if (input.type === 'Retried') run.inbox.withdraw([...(input.forwarded ?? []), ...(input.plan?.dropped ?? [])]);
      // An event may have come before its handler was added.
      if ((run.inbox.size > 0 || run.inbox.backlog) && !this.ended) run.handlers?.offerUnread();
      if (input.type !== 'EventRaised' || !this.backlog?.postpones(input)) this.receive(input);
      run.scheduler.drain();
      this.finishTurn();
    });
  }

  private rewind(input: Stamped<Input>): void {
    const { inbox, pending } = this.run;
    this.hasRewound = true;
    for (const event of inbox.unread(Number.POSITIVE_INFINITY)) Object.assign(event, this.corrected(event));
    // A retry starts every timer again.
    if (input.type !== 'Retried') for (const operation of pending) if (operation instanceof Timer) operation.rewind();
  }

  /** A copy, for `rewind` to change. An event that bears a time of the wrong clock had been raised by now. */
  private corrected(event: Stamped<EventRaised>): Stamped<EventRaised> {
    return this.hasRewound && event.raisedAt > this.now ? { ...event, raisedAt: this.now } : { ...event };
  }

  private goOn(): void {
    const { scheduler } = this.run;
    // With no work, a drain would check the conditions once more than a turn that had not paused.
    const mustDrain = scheduler.isPaused && scheduler.hasWork;
    scheduler.isPaused = false;
    if (mustDrain) scheduler.drain();
    this.finishTurn();
  }

  private finishTurn(): void {
    this.backlog?.workOff();
    if (!this.mustBoundWaits || this.isPaused) return;
    this.mustBoundWaits = false;
    for (const pending of [...this.run.pending]) if (pending instanceof ActivityCall) pending.startGrace();
  }

  private receive(input: Stamped<Input>): void {
    const { run } = this;
    if (input.type !== 'WorkflowStarted' && this.earlyEvents === 0) run.lineage.receive(input);
    switch (input.type) {
      case 'WorkflowStarted':
        run.recorder?.receive(input);
        run.lineage.start(input);
        run.instanceId = input.instanceId;
        run.runId = input.runId;
        run.startedAt = input.at;
        this.input = fromStored(run, run.signature.input, input.input, { step: '', key: '', subject: 'input' });
        this.earlyEvents = input.earlyEvents ?? 0;
        if (this.earlyEvents === 0) run.scheduler.push(run.root);
        break;
      case 'EventRaised': {
        run.recorder?.receive(input);
        const received = this.open(input);
        if (received && !run.handlers?.offer(received)) run.inbox.deliver(received);
        if (this.earlyEvents > 0 && --this.earlyEvents === 0) run.scheduler.push(run.root);
        break;
      }
      case 'CancelRequested':
        run.recorder?.receive(input);
        // It is applied again once the run has gone back, and has armed the undos that stand.
        this.isCancelled ||= run.goingBack !== undefined;
        if (run.goingBack) break;
        this.cancelReason = input.reason;
        if (input.error) this.cancelFault = new Fault(input.error, undefined, false);
        else this.isCancelled = true;
        run.isCancelledByCaller = !input.byParent;
        run.requests?.failAll('Cancelled', input.reason ?? 'The instance was cancelled before it replied');
        run.cancel();
        break;
      case 'Retried':
        this.retry(input);
        break;
      case 'HoldsRetried':
        releaseHolds(run, 'retry');
        break;
      case 'GivenUp':
        releaseHolds(run, 'giveUp', input.which);
        break;
      case 'GoingBack':
        goBack(run, input.from);
        break;
      case 'Adopted':
      case 'Continued':
      case 'ClockSetBack':
      case 'RequestsWithdrawn':
        break;
      default:
        this.answer(input);
    }
  }

  private answer(answer: Answer): void {
    const operation = this.run.operations.get(answer.key);
    // A step that is no longer held has still been done by hand, should it come to another attempt.
    const isLate = answer.type === 'OutputSupplied' && !operation?.expects(answer);
    if (isLate || (operation?.site.fiber.undoing && isSuccess(answer))) this.run.kept.set(answer.key, answer);
    if (!isLate) operation?.deliver(answer);
  }

  private retry(input: Stamped<Retried>): void {
    const { run, takenBack, unfinished } = this;
    run.retries++;
    this.takenBack = undefined;
    this.unfinished = undefined;
    if (takenBack) {
      this.backlog ??= new Backlog(run, (input) => this.receiveAgain(input));
      const given = input.input === undefined ? takenBack.newInput?.input : input.input;
      const inputs = takenBack.inputs.map((each) =>
        each.type === 'WorkflowStarted' && given !== undefined ? { ...each, input: given } : each,
      );
      this.backlog.add({ ...takenBack, inputs });
    }
    const supplied = input.supplies !== undefined && asStanding(input, run.keyOf(firstKeyOf(input.supplies)));
    if (supplied) run.kept.set(supplied.key, supplied);
    // Both are there when the turn that was taken back had itself begun to repeat the undos.
    const left = unfinished && unfinishedOf(unfinished);
    if (left) {
      const isStopped = this.isCancelled || Boolean(run.goingBack ?? run.handlerFault ?? this.cancelFault);
      const cause = causeAfterUndos(unfinished, left, isStopped || run.journal.isFormat1);
      this.ended = false;
      run.root = new Fiber(this.top, () => unwind(run, left.undos, cause));
      run.scheduler.push(run.root);
    }
  }

  private receiveAgain(input: Stamped<Input>): void {
    const unread = this.ended && input.type === 'EventRaised' && this.open(input);
    if (unread) this.run.inbox.deliver(unread);
    else if (!this.ended) this.receive(input);
  }

  private open(input: Stamped<EventRaised>): InboxEvent | undefined {
    const { inbox } = this.run;
    const event = this.corrected(input);
    return inbox.admits(event) ? inbox.open(event) : undefined;
  }

  private *body(): Steps<Json> {
    return yield* runBody(this.run, this.workflow, this.input);
  }

  private end(signal: Signal | undefined, output: unknown): boolean {
    const { run } = this;
    // A cancel that came during the clean-up of `continueAsNew` must not be followed by another run.
    const isCut = this.isCancelled && signal instanceof Jump && signal.kind === 'continueAsNew';
    const left = isCut || signal instanceof Cancellation ? (this.cancelFault ?? cancellation) : signal;
    const outcome = signal instanceof Fault ? signal : (run.handlerFault ?? left);
    const ending = endingOf(run, outcome, output as Json, this.cancelReason);
    this.ended = true;
    this.backlog?.empty();
    run.recorder?.end(outcome);
    // At any other end the engine fails them, along with those that were not taken.
    if (ending.type === 'WorkflowContinued') run.requests?.failAll('Continued', 'The run ended before it replied');
    // History has the say, since a `finally` that made the undos the place to go on from may have been removed since.
    const recorded = run.journal.decide(ending);
    if (recorded.type === 'WorkflowFailed' && recorded.retry === 'undos' && outcome instanceof Fault) {
      this.unfinished = outcome;
    }
    return false;
  }
}
