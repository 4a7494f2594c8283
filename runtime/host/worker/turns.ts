import { chooseVersion } from '../../core/choose-version.js';
import type { Ending, RecordedEvent, WorkflowStarted } from '../../core/history.js';
import type { LogLine, Turn } from '../../core/journal.js';
import { Stall } from '../../core/stall.js';
import { InvalidData, LimitExceeded } from '../../data/errors.js';
import { Execution } from '../../workflow/execution.js';
import type { Workflow } from '../../workflow/program.js';
import type { Batch } from '../batch/batch.js';
import { TurnTimeout } from '../batch/participant.js';
import { MissingValue } from '../blobs/blobs.js';
import { referencesIn } from '../blobs/references.js';
import { cancelAtOnce } from '../calls/lifecycle.js';
import { originOf } from '../instance/callers.js';
import { isEvent, type Message, mostEarlyEvents } from '../instance/inbox.js';
import type { Instance } from '../instance/instance.js';
import { contextOf } from '../instance/tracing.js';
import { noteStart } from '../queues/instance-slot.js';
import { clockTolerance } from '../steady-clock.js';
import { BacklogReader, ReadTooLittle } from './backlog-reader.js';
import type { WorkerContext } from './context.js';
import { Decisions } from './decisions.js';
import { sortEarlyMessages } from './early-events.js';
import { checkHeld, HoldsTooMuch } from './held-values.js';
import { executionOptions, isWide, type LiveRun, liveRun, widestTurn } from './live-run.js';
import { newWithdrawals, nextInput, noteApplied } from './next-input.js';
import { end, publish, stall } from './outcomes.js';
import type { Replay } from './replayer.js';
import { RunLoader } from './run-loader.js';
import { isAtGate, keepWaiting, keyRemedy, needsEntry } from './slot-gate.js';
import { clearSuspicion, isSuspect } from './suspects.js';

/** An instance that never has to wait, such as one that sends in a loop, goes on in the next batch after this many. */
const turnsPerBatch = 500;
const turnsPerMessage = 4;
const movesPerTurn = 4;
/** A long inbox is drained in parts. */
const mostTurnsForMessages = 1000;
/** A batch gives no more turns once they have read and written large values of this length. */
const lengthPerBatch = 16 * 1024 * 1024;

/** Something to read or to wait for, after which the instance goes on. */
export type Interruption = () => Promise<void>;

/** Asked after each turn. */
export interface Pace {
  /** How many events a wide run may record in this batch. */
  readonly wideShare: number;
  /** Whether the instance is to go on in another batch. */
  isBatchLong(): boolean;
  /** Whether it is to go on under a new time limit, so that quick turns are not cut off for their number. */
  isSliceOver(): boolean;
}

/** The turns that a worker gives one instance during one batch. */
export class Turns {
  run: LiveRun | undefined;
  readonly decisions: Decisions;
  /** Why it has stopped short of all that is due: it has had its share of the batch, or must be replayed first. */
  unfinished: 'share' | 'replay' | undefined;
  /** False while the run in memory is as the store has it, whatever becomes of the batch. */
  hasAdvanced = false;
  /** The run was not in memory, so its tasks may be in the queues of another definition. */
  wasLoaded = false;
  /** Its last owner went down. */
  readonly wasSuspect: boolean;
  private loader: RunLoader | undefined;
  private turnsLeft: number;
  /** How many events it has recorded, with each pause counted as a full turn. */
  private spent = 0;
  private isPublished: boolean;
  /** It has begun to read for a turn, and gets that however full the batch is. */
  private isOwedTurn = false;
  /** What it is to stall with. */
  private fault: Error | undefined;
  /** For a run from before fingerprints: the results in the part of its inbox that was not loaded. */
  private storedResults: Message[] | undefined;
  /** The length of the batch's blobs after this instance's last turn, or before its first. */
  private blobsLength = -1;
  private backlog: BacklogReader | undefined;
  /** The last turn was cut off, because it needed more of the backlog. */
  private mustRepeat = false;

  constructor(
    private readonly batch: Batch,
    readonly instance: Instance,
    private readonly context: WorkerContext,
    cached: LiveRun | undefined,
    replay: Replay | undefined,
  ) {
    const { row, inbox } = instance;
    this.decisions = new Decisions(batch, instance, context);
    this.wasSuspect = isSuspect(instance.details);
    this.isPublished = !instance.hasMovedTasks && (!instance.details.held || row.status === 'Held');
    this.turnsLeft = turnsPerBatch + Math.min(turnsPerMessage * inbox.length, mostTurnsForMessages);
    this.fault = context.faults.get(instance.firstRunId);
    context.faults.delete(instance.firstRunId);
    const given = replay?.run ?? cached;
    const run = given?.runId === row.runId ? given : undefined;
    if (run?.historyLength === row.historyLength) {
      this.run = run;
      this.wasLoaded = replay !== undefined;
    } else if (instance.hasBegun) {
      const hasFailed =
        !replay?.run && replay?.row.runId === row.runId && replay.row.historyLength === row.historyLength;
      this.loader = new RunLoader(batch, instance, context, run, hasFailed ? replay : undefined);
    }
  }

  get needsHistory(): boolean {
    return this.loader?.needsHistory === true;
  }

  /** Applies all that is due, in order of time. All of the workflow's code runs in here. */
  advance(pace: Pace): Interruption | undefined {
    const { batch, instance } = this;
    this.unfinished = undefined;
    if (this.blobsLength < 0) this.blobsLength = batch.blobs.length;
    while (!instance.isFinished && batch.get(instance.id) === instance) {
      if (this.fault) this.stall(this.fault);
      else if (this.isBatchFull() || instance.inbox.skipped > mostTurnsForMessages) this.unfinished = 'share';
      if (this.fault || this.unfinished) break;
      const reading = this.readMessages(pace);
      if (reading) return reading;
      if ((instance.details.queue || this.context.queues) && isAtGate(instance)) {
        const passing = this.passGate();
        if (typeof passing === 'function') return passing;
        if (!passing) break;
      }
      if (!this.run) {
        const interruption = instance.hasBegun ? this.load() : this.beforeFirstTurn();
        if (interruption) return interruption;
        if (!this.run && (instance.hasBegun || this.unfinished)) break;
      }
      const preparing = this.prepareBacklog();
      if (preparing) return preparing;
      const turn = this.takeTurn();
      if (this.mustRepeat) continue;
      const { run } = this;
      if (!turn || !run) break;
      const { ending, concernsOthers } = this.record(run, turn);
      if (concernsOthers) {
        return async () => {
          await this.decisions.actOnOthers(turn, run.execution.awaiting);
          if (ending) await this.end(run, ending)?.();
        };
      }
      const interruption = ending && this.end(run, ending);
      if (interruption) return interruption;
      if (pace.isBatchLong() || (this.spent >= pace.wideShare && isWide(run))) this.turnsLeft = 0;
      if (pace.isSliceOver()) return async () => {};
    }
    this.publish();
    // None of its code has run.
    if (instance.waitsForSlot) instance.details.trial &&= undefined;
    else if (this.hasPassed) clearSuspicion(instance.details);
    return undefined;
  }

  /** Whether all of its code that was due in this batch has run, and done no harm. */
  private get hasPassed(): boolean {
    return this.unfinished === undefined || (this.unfinished === 'share' && this.hasAdvanced);
  }

  private isBatchFull(): boolean {
    const { batch } = this;
    batch.lengthBeforeTurns ??= batch.blobs.length;
    const isFull = !this.isOwedTurn && batch.blobs.length - batch.lengthBeforeTurns > lengthPerBatch;
    this.isOwedTurn = !isFull;
    return isFull;
  }

  private readMessages(pace: Pace): Interruption | undefined {
    const { batch, instance } = this;
    const { inbox, details } = instance;
    // The tasks of a run from before fingerprints are found by looking at all their results.
    const needsAll = instance.hasBegun && details.fingerprint === undefined;
    if (!inbox.isLoaded && needsAll && !this.storedResults) {
      return async () => {
        this.storedResults = [];
        for await (const message of batch.messagesWith('attempt', instance)) this.storedResults.push(message);
      };
    }
    if (inbox.mustLoad) return () => batch.loadMoreMessages(instance, this.messagesWanted(pace));
    if (!instance.hasBegun || batch.blobs.isLoaded(inbox.peek())) return undefined;
    return this.readValues(() => batch.blobs.loadAhead(inbox.all()));
  }

  /** At least one, by which a merge tells that the inbox has only grown. */
  private messagesWanted({ wideShare }: Pace): number | undefined {
    const { run } = this;
    if (!run || !isWide(run)) return undefined;
    return run.execution.isPaused ? 1 : Math.max(wideShare - this.spent, 1);
  }

  private prepareBacklog(): Interruption | undefined {
    if (this.instance.backlogSize === 0 && !this.backlog) return undefined;
    this.backlog ??= new BacklogReader(this.batch, this.instance);
    const read = this.backlog.prepare(this.run?.execution.cursor);
    return read && this.readValues(read);
  }

  /** A missing value stalls the instance, unless that has changed meanwhile: then the commit fails. */
  private readValues(read: () => Promise<void>): Interruption {
    return () =>
      read().catch((error) => {
        if (!(error instanceof MissingValue)) throw error;
        this.fault = error;
      });
  }

  private load(): Interruption | undefined {
    this.loader ??= new RunLoader(this.batch, this.instance, this.context, undefined, undefined);
    const { loader } = this;
    if (!loader.isLong && loader.mustRead) return () => loader.read();
    try {
      this.run = loader.isLong ? undefined : loader.load();
      if (this.run) this.wasLoaded = true;
      else this.unfinished = 'replay';
    } catch (error) {
      if (error instanceof TurnTimeout) throw error;
      if (loader.hasCheckedState) this.instance.details.isStateCurrent = true;
      this.stall(error);
    }
    this.loader = undefined;
    return undefined;
  }

  /** False if it has to wait for its slot. */
  private passGate(): Interruption | boolean {
    const { batch, instance, context } = this;
    const { details, inbox } = instance;
    const cancel = details.queue?.cancel;
    if (cancel) return this.ending(() => cancelAtOnce(batch, instance, cancel.reason));
    if (needsEntry(batch, instance, context)) {
      const { input } = instance;
      const request = inbox.all().find((message) => message.input.type === 'CancelRequested')?.input;
      if (request?.type === 'CancelRequested' && !instance.hasBegun) {
        return this.ending(() => cancelAtOnce(batch, instance, request.reason));
      }
      if (input === undefined) return () => batch.loadInputs([instance]);
      if (!batch.blobs.isLoaded(input)) return this.readValues(() => batch.blobs.load(referencesIn(input)));
      try {
        context.queues?.placement.enter(batch, instance, batch.blobs.whole(input));
      } catch (error) {
        this.stall(error instanceof InvalidData ? new Stall('', error.message, keyRemedy) : error);
        return false;
      }
    }
    if (instance.waitsForSlot) keepWaiting(batch, instance, context);
    return !instance.waitsForSlot;
  }

  private beforeFirstTurn(): Interruption | undefined {
    const { batch, instance } = this;
    if (instance.input === undefined) return () => batch.loadInputs([instance]);
    const sorted = sortEarlyMessages(batch, instance);
    if (typeof sorted !== 'number') return this.ending(() => cancelAtOnce(batch, instance, sorted.reason));
    if (sorted > 0) {
      this.turnsLeft = Math.max(this.turnsLeft - Math.floor(sorted / movesPerTurn), 0);
      this.hasAdvanced = true;
      if (this.turnsLeft === 0) this.unfinished = 'share';
      else if (instance.inbox.mustLoad) return () => batch.loadMoreMessages(instance);
    }
    const early = instance.inbox.all().slice(0, mostEarlyEvents);
    const first = [instance.input, early];
    if (this.unfinished || batch.blobs.isLoaded(first)) return undefined;
    return this.readValues(() => batch.blobs.load(referencesIn(first)));
  }

  private takeTurn(): Turn | undefined {
    const { backlog, instance } = this;
    this.mustRepeat = false;
    if (backlog) backlog.refused = this.run?.refused ?? 0;
    try {
      if (this.run) checkHeld(this.run, this.context.environment.platform);
      const turn = this.run ? this.nextTurn(this.run) : this.firstTurn();
      if (backlog && this.run) this.run.refused = backlog.refused;
      return turn;
    } catch (error) {
      backlog?.giveBack();
      if (!(error instanceof ReadTooLittle)) return void this.stall(error);
      this.mustRepeat = true;
      this.run = undefined;
      // Its last turns have not been published, and `terminate` looks for unread events only where this is set.
      if (instance.hasBegun) instance.details.unread ??= { count: 0, oldest: [] };
      return undefined;
    }
  }

  /** The start and the events that came before it are recorded together or not at all. */
  private firstTurn(): Turn | undefined {
    const { batch, instance } = this;
    const { environment, code } = this.context;
    const { row, details, inbox } = instance;
    if (details.startAt !== undefined && details.startAt > batch.now) {
      row.wakeAt = details.startAt;
      row.readyAt = null;
      return undefined;
    }
    if (!this.spendTurn()) return undefined;

    const input = batch.blobs.whole(instance.input ?? null);
    const workflow: Workflow = chooseVersion(code.versionsOf(row.workflow), input);
    const { version } = workflow.signature;
    const messages = inbox.all();
    const firstOther = messages.findIndex((message) => !isEvent(message));
    const early = messages
      .slice(0, firstOther < 0 ? undefined : firstOther)
      .map((message) => batch.blobs.whole(message.input));
    const first: WorkflowStarted = {
      type: 'WorkflowStarted',
      workflow: row.workflow,
      version,
      instanceId: instance.startedAs,
      runId: row.runId,
      input,
      ...details.lineage,
      ...originOf(details, 'by'),
      ...(early.length > 0 && { earlyEvents: early.length }),
    };

    const execution = new Execution(workflow, environment.limits, executionOptions);
    const run = liveRun(environment, { workflow, execution }, row.runId, [], 0);
    const events: RecordedEvent[] = [];
    const logs: LogLine[] = [];
    for (const each of [first, ...early]) {
      const withdrawn = newWithdrawals(run.execution, instance);
      const turn = run.execution.apply(
        each,
        { seq: events.length + 1, at: instance.timeAt(batch.now), withdrawn },
        this.backlog,
      );
      for (const event of turn.events) events.push(event);
      for (const line of turn.logs) logs.push(line);
    }
    this.run = run;
    for (const _ of early) inbox.shift();
    row.version = version;
    details.fingerprint = workflow.fingerprint;
    details.startAt &&= undefined;
    details.lineage &&= undefined;
    details.earlyCalls &&= undefined;
    if (!details.trace && instance.before) batch.beginTrace(instance, contextOf(undefined));
    this.decisions.beginTurn(first);
    noteStart(batch, instance);
    this.markRunning();
    return { events, logs };
  }

  private nextTurn({ execution }: LiveRun): Turn | undefined {
    const { batch, instance } = this;
    const { row, inbox } = instance;
    const { now } = batch;
    const { input, message, timer, isAwaited } = nextInput(execution, instance, batch);
    if (!input || !this.spendTurn()) {
      if (row.status === 'Stalled') this.markRunning();
      row.wakeAt = !input && timer ? Math.floor(timer.until) + 1 : null;
      row.readyAt = null;
      return undefined;
    }

    const firedUntil = input.type === 'TimerFired' ? timer?.until : undefined;
    if (firedUntil !== undefined) instance.firedUntil = Math.max(instance.firedUntil, firedUntil);
    const at = Math.max(instance.timeAt(now), firedUntil ?? now);
    const rewinds = (input.type === 'Retried' && execution.now > now + clockTolerance) || undefined;
    const stamp = { seq: row.historyLength + 1, at, rewinds, withdrawn: newWithdrawals(execution, instance) };
    const turn = execution.apply(batch.blobs.whole(input), stamp, this.backlog);
    if (message) inbox.shift();
    noteApplied(instance.details, input);
    if (!isAwaited) this.decisions.beginTurn(input);
    noteStart(batch, instance);
    this.markRunning();
    return turn;
  }

  private record(run: LiveRun, turn: Turn): ReturnType<Decisions['record']> {
    const { row, details } = this.instance;
    const { historyLength } = row;
    const isAdopted = details.fingerprint === undefined && turn.events.length > 0;
    if (turn.events.length > 0) details.fingerprint = run.workflow.fingerprint;
    const remainder = this.decisions.record(run, turn);
    const met = this.batch.blobs.length - this.blobsLength;
    this.blobsLength += met;
    run.size += met;
    run.unmeasured += met;
    if (isAdopted) this.decisions.restoreTasks(run, historyLength, this.instance.inbox.all(this.storedResults));
    const { isPaused } = run.execution;
    this.spent += Math.max(turn.events.length, isPaused ? widestTurn : 0);
    // The part of the backlog that it has gone through is freed by the commit.
    if (isPaused && this.backlog) this.turnsLeft = 0;
    return remainder;
  }

  private spendTurn(): boolean {
    if (this.turnsLeft === 0) this.unfinished = 'share';
    else {
      this.turnsLeft--;
      this.hasAdvanced = true;
      this.isOwedTurn = false;
    }
    return this.unfinished === undefined;
  }

  private markRunning(): void {
    const { row, details } = this.instance;
    if (row.status === 'Stalled') details.error = details.stalledFor = undefined;
    if (row.status !== 'Running') this.instance.transition('turn');
    this.isPublished = false;
  }

  private stall(thrown: unknown): void {
    const { batch, instance, context } = this;
    const { row, details } = instance;
    if (this.run && details.fingerprint === undefined && row.status !== 'Stalled') details.isStateCurrent = true;
    this.run = undefined;
    stall(batch, instance, context, thrown);
  }

  private end(run: LiveRun, ending: Ending): Interruption | undefined {
    this.publish();
    this.decisions.endRun(run);
    this.run = undefined;
    const rest = end(this.batch, this.instance, this.context, ending, run);
    return rest && this.ending(rest);
  }

  /** An end cannot be taken back, so past a limit the batch fails, and the next stalls the instance. */
  private ending(rest: Interruption): Interruption {
    const { firstRunId } = this.instance;
    return () =>
      rest().catch((error) => {
        if (error instanceof LimitExceeded) this.context.faults.set(firstRunId, new HoldsTooMuch(error.message));
        throw error;
      });
  }

  private publish(): void {
    if (!this.run || this.isPublished) return;
    this.isPublished = true;
    publish(this.batch, this.instance, this.run, this.context.code.searches.get(this.instance.row.workflow));
  }
}
