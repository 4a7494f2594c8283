import { endingOf } from '../core/ending.js';
import { byDocumentOrder, Fiber, type Parent, type Steps } from '../core/fiber.js';
import type { ActivityScheduled, Answer, EventRaised, Input, RecordedEvent, Stamp, Stamped } from '../core/history.js';
import type { Replay, Turn } from '../core/journal.js';
import type { Operation } from '../core/operation.js';
import { Run } from '../core/run.js';
import { Cancellation, cancellation, Fault, Jump, type Signal, type UnfinishedUndos } from '../core/signals.js';
import { Stall } from '../core/stall.js';
import type { DueTimer } from '../core/timer-queue.js';
import { fingerprintOf, isSuccess, namesDefinition, type RecordedTurn, type Salvage, turnsOf } from '../core/turns.js';
import { fromStored } from '../core/values.js';
import { covers } from '../data/fingerprint.js';
import { judgesAsFormat1, judging } from '../data/format-1.js';
import type { Json } from '../data/json.js';
import type { Limits } from '../data/limits.js';
import type { Progress, Waiting } from '../data/status.js';
import { ActivityCall } from './attempt.js';
import { runBody } from './body.js';
import type { Workflow } from './program.js';
import { unwind } from './saga.js';

/** What is published with an instance. `state` and `progress` stay the same objects until they change. */
export interface Snapshot {
  readonly stage: string | null;
  readonly state: Readonly<Record<string, Json>> | null;
  readonly waitingFor: readonly Waiting[];
  readonly unreadEvents: number;
  readonly progress: Progress;
}

export interface ExecutionOptions {
  /** For an engine that keeps its own history, and so must answer `patched()` itself. */
  decidePatch?(name: string): boolean;
  /** For such an engine too: the run began in format 1, and keeps its rules to the end. */
  readonly isFormat1?: boolean;
}

/** A fan-out may wait for 100,000 things, and the snapshot is stored after each of them. */
const mostWaitsShown = 100;

const nothing: Turn = { events: [], logs: [] };

/**
 * One run of a workflow, as a function from inputs to decisions: it has no clock, no I/O and no promises.
 * `apply` and `replay` throw `Stall` where the code and the history disagree.
 */
export class Execution {
  private readonly run: Run;
  private readonly top: Parent = { ended: (_fiber, signal, output) => this.end(signal, output) };
  /** That of the definition which history last names. */
  private fingerprint: string | undefined;
  private input: unknown;
  private earlyEvents = 0;
  private cancelReason: string | undefined;
  private isCancelled = false;
  private cancelFault: Fault | undefined;
  private ended = false;
  private unfinished: UnfinishedUndos | undefined;
  private salvage: Salvage | undefined;
  /** What `retry()` has still to do, last first. It pauses while a send waits for its answer. */
  private backlog: (Stamped<Input> | Operation<unknown>)[] = [];

  constructor(
    private readonly workflow: Workflow,
    limits: Limits,
    private readonly options: ExecutionOptions = {},
  ) {
    const root = new Fiber(this.top, () => this.body());
    this.run = new Run(workflow.signature, limits, root, options.decidePatch);
    this.run.retried = workflow.retried ?? [];
    this.run.hasPatches = workflow.patches !== undefined;
  }

  /**
   * The run as `history` left it. After a failure that can be retried, that is ready for the input `Retried`.
   * `workflow` may be another definition than the run's own: see `Replay`. The next turn records the change.
   */
  static replay(workflow: Workflow, history: readonly RecordedEvent[], limits: Limits): Execution {
    const execution = new Execution(workflow, limits);
    const { run } = execution;
    const fingerprint = fingerprintOf(history);
    const mode = fingerprint === undefined ? 'adopt' : covers(workflow, fingerprint) ? 'trust' : 'verify';
    execution.fingerprint = fingerprint;
    if (fingerprint !== undefined) run.retried = history.find(namesDefinition)?.retried ?? [];
    for (const event of history) if (event.type === 'PatchSkipped') run.patches.skip(event.key);

    const { turns, salvage } = turnsOf(history);
    for (const turn of turns) {
      execution.repeat(turn, mode);
      if (mode !== 'verify') continue;
      run.checksums.check(turn.input);
      run.intents.check(turn.input);
    }
    execution.salvage = salvage;
    // Such a result will answer a step that has not been replayed, so the turns that asked for it must be the same too.
    if (mode === 'verify' && salvage?.results.some((result) => 'key' in result && !run.operations.has(result.key))) {
      const failure = history.findLast(({ type }) => type === 'WorkflowFailed');
      Execution.replay(
        workflow,
        history.map((event) => (event === failure ? { ...event, retry: undefined } : event)),
        limits,
      );
    }
    return execution;
  }

  /** Whether it stands where `retry()` would take it on, and not at the end of its history. */
  get isFailed(): boolean {
    return this.salvage !== undefined;
  }

  /** Whether it has no fingerprint, and could be given the input `Adopted` now. */
  get isAdoptable(): boolean {
    return this.fingerprint === undefined && this.awaiting === undefined && this.wants({ type: 'Adopted' });
  }

  /** The key of a send or a detached start, whose answer must be the very next input. */
  get awaiting(): string | undefined {
    return this.run.scheduler.blockedOn;
  }

  get armedUndos(): number {
    return this.run.armedUndos;
  }

  /** Gives the input a turn. Its events are numbered from `stamp.seq`. */
  apply(input: Input, stamp: Stamp): Turn {
    if (!this.wants(input)) return nothing;
    const { seq } = stamp;
    const at = Math.max(stamp.at, this.run.journal.now);
    const step = 'key' in input ? this.run.operations.get(input.key)?.site.id : undefined;
    // The spread comes last: before other fields, it gives each object a hidden class of its own, and costs 15%.
    const stamped: Stamped<Input> = step === undefined ? { seq, at, ...input } : { seq, at, step, ...input };
    const { run } = this;
    const { journal, values, patches } = run;
    journal.begin(stamped);
    journal.replay = undefined;
    journal.isFormat1 = this.options.isFormat1 ?? false;
    values.begin(undefined);
    const hasMoved = this.fingerprint !== this.workflow.fingerprint && !journal.isFormat1;
    if (hasMoved) this.recordDefinition(stamped);
    this.take(stamped);
    patches.recordSkipped();
    if (!this.ended) run.intents.record(stamped);
    // A retry may have taken back the turn in which the definition changed.
    run.checksums.record(stamped, hasMoved || input.type === 'Retried');
    return journal.end();
  }

  nextTimer(): DueTimer | undefined {
    return this.run.timers.next();
  }

  /** The attempts that have been scheduled and not answered. */
  runningActivities(): Stamped<ActivityScheduled>[] {
    return [...this.run.pending].flatMap((pending) => (pending instanceof ActivityCall && pending.scheduled) || []);
  }

  /** The events that no step has read, oldest first. */
  unread(most = Number.POSITIVE_INFINITY): Stamped<EventRaised>[] {
    return this.run.inbox.unread(most);
  }

  snapshot(): Snapshot {
    const { stage, state, inbox, progress, pending } = this.run;
    const waitingFor: Waiting[] = [];
    for (let link = pending.first; link && waitingFor.length < mostWaitsShown; link = link.next) {
      waitingFor.push(...link.item.waiting());
    }
    return { stage, state, waitingFor, unreadEvents: inbox.size, progress: progress.read() };
  }

  private wants(input: Input): boolean {
    if (input.type === 'Retried') return this.salvage !== undefined || this.unfinished !== undefined;
    if (this.ended || this.salvage) return false;
    if (input.type === 'CancelRequested') return !this.run.root.cancelled;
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

  private repeat({ input, decisions, salvage, values, isFormat1 }: RecordedTurn, mode: Replay): void {
    const { journal } = this.run;
    this.salvage = salvage;
    if (!this.wants(input)) {
      throw new Stall(input.step ?? '', `The history has ${input.type}, which the code does not wait for`);
    }
    journal.begin(input, decisions);
    journal.replay = mode;
    journal.isFormat1 = isFormat1;
    this.run.values.begin(values);
    this.take(input);
    journal.end();
  }

  private take(input: Stamped<Input>): void {
    const { run } = this;
    if (run.journal.isFormat1 && !judgesAsFormat1()) {
      judging(true, () => this.take(input));
      return;
    }
    run.checksums.begin();
    run.intents.begin();
    run.inbox.refresh();
    const wasBounded = run.boundsWaits;
    run.boundsWaits ||= !run.journal.isFormat1 || input.type === 'Adopted';
    if (input.type !== 'Adopted') this.advance(input);
    if (wasBounded || !run.boundsWaits) return;
    for (const pending of [...run.pending]) if (pending instanceof ActivityCall) pending.startGrace();
  }

  private advance(input: Stamped<Input>): void {
    const { run } = this;
    if (input.type === 'Retried' && input.forwarded) run.inbox.withdraw(input.forwarded);
    // An event may have come before its handler was added.
    if (run.inbox.size > 0 && !this.ended) run.handlers?.offerUnread();
    this.receive(input);
    run.scheduler.drain();
    if (this.backlog.length > 0) this.workOffBacklog();
  }

  private receive(input: Stamped<Input>): void {
    const { run } = this;
    switch (input.type) {
      case 'WorkflowStarted':
        run.instanceId = input.instanceId;
        run.runId = input.runId;
        run.startedAt = input.at;
        this.input = fromStored(run, run.signature.input, input.input, { step: '', key: '', subject: 'input' });
        this.earlyEvents = input.earlyEvents ?? 0;
        if (this.earlyEvents === 0) run.scheduler.push(run.root);
        break;
      case 'EventRaised': {
        const received = run.inbox.isForwarded(input) ? undefined : run.inbox.open(input);
        if (received && !run.handlers?.offer(received)) run.inbox.deliver(received);
        if (this.earlyEvents > 0 && --this.earlyEvents === 0) run.scheduler.push(run.root);
        break;
      }
      case 'CancelRequested':
        this.cancelReason = input.reason;
        if (input.error) this.cancelFault = new Fault(input.error, undefined, false);
        else this.isCancelled = true;
        run.isCancelledByCaller = !input.byParent;
        run.cancel();
        break;
      case 'Retried':
        this.retry();
        break;
      case 'Adopted':
        break;
      default:
        this.answer(input);
    }
  }

  private answer(answer: Answer): void {
    const operation = this.run.operations.get(answer.key);
    if (operation?.site.fiber.undoing && isSuccess(answer)) this.run.kept.set(answer.key, answer);
    operation?.accept(answer);
  }

  private retry(): void {
    const { run, salvage, unfinished } = this;
    run.retries++;
    this.salvage = undefined;
    this.unfinished = undefined;
    if (salvage) {
      for (const result of salvage.results) if ('key' in result) run.kept.set(result.key, result);
      run.inDoubt = salvage.inDoubt;
      run.takenBack ??= new Map();
      for (const request of salvage.requests) run.takenBack.set(request.key, request);
      const unapplied = this.backlog.filter((entry) => 'type' in entry).reverse();
      const pending = [...run.pending].sort((one, other) => byDocumentOrder(one.site.fiber, other.site.fiber));
      this.backlog = [...unapplied, ...salvage.inputs, ...pending].reverse();
      this.unblock();
    }
    // Both are there when the turn that was taken back had itself begun to repeat the undos.
    if (unfinished) {
      this.ended = false;
      run.root = new Fiber(this.top, () => unwind(run, unfinished.undos, unfinished.cause));
      run.scheduler.push(run.root);
    }
  }

  /** A run that stopped at a send takes nothing before that send's answer, be it salvaged or asked for again. */
  private unblock(): void {
    const blocker = this.awaiting === undefined ? undefined : this.run.operations.get(this.awaiting);
    if (!blocker) return;
    this.backlog = this.backlog.filter((entry) => entry !== blocker);
    const next = this.backlog.at(-1);
    if (next && 'type' in next && 'key' in next && next.key === blocker.key) {
      this.backlog.pop();
      this.answer(next);
    } else blocker.restart();
  }

  private workOffBacklog(): void {
    const { inbox } = this.run;
    while (this.awaiting === undefined) {
      const entry = this.backlog.pop();
      if (!entry) return;
      if (!('type' in entry)) {
        if (entry.isOpen) entry.restart();
      } else if (!this.ended) this.receive(entry);
      else if (entry.type === 'EventRaised' && !inbox.isForwarded(entry)) inbox.deliver(inbox.open(entry));
      this.run.scheduler.drain();
    }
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
    const ending = endingOf(outcome, output as Json, run.cleanUps, this.cancelReason);
    this.ended = true;
    // History has the say, since a `finally` that made the undos the place to go on from may have been removed since.
    const recorded = run.journal.decide(ending);
    if (recorded.type === 'WorkflowFailed' && recorded.retry === 'undos' && outcome instanceof Fault) {
      this.unfinished = outcome.unfinished;
    }
    return false;
  }
}
