import { stopped } from '../client/endings.js';
import { chooseVersion } from '../core/choose-version.js';
import type { Ending, Input, RecordedEvent, WorkflowStarted } from '../core/history.js';
import type { Turn } from '../core/journal.js';
import { lineageFrom } from '../core/lineage.js';
import { Stall } from '../core/stall.js';
import { causesInLine } from '../data/causes.js';
import type { Json } from '../data/json.js';
import { Execution } from '../workflow/execution.js';
import type { Workflow } from '../workflow/program.js';
import { resume } from '../workflow/resume.js';
import { follows } from './catch-up.js';
import { concernsOthers, Decisions } from './decisions.js';
import { hasStateToCheck, mostUnreadShown } from './details.js';
import { lengthOf, longHistory, parseChunks } from './history-chunks.js';
import { isEvent } from './inbox.js';
import type { Instance } from './instance.js';
import { cancelAtOnce, continueAsNew, finish } from './lifecycle.js';
import type { LocalWorker } from './local-worker.js';
import type { CacheEntry, LiveRun } from './run-cache.js';
import type { Tick } from './tick.js';
import { contextOf } from './tracing.js';

/** An instance that never has to wait, such as one that sends in a loop, goes on in the next tick after this many. */
const turnsPerTick = 1000;
const turnsPerMessage = 4;
const mostWorkersRemembered = 16;
const alwaysForgottenBelow = 1000;

/** A worker giving one instance its turns, during one tick. */
export class Session {
  run: LiveRun | undefined;
  readonly decisions: Decisions;
  /** Whether the worker may lack some activities that the run has scheduled before this tick. */
  mustReconcile: boolean;
  private turnsLeft: number;
  private isPublished = true;
  /** A cached run that another worker has since taken further. */
  private behind: CacheEntry | undefined;
  /** Of a run that has no fingerprint yet. */
  private publishedState: Json | undefined;

  constructor(
    private readonly tick: Tick,
    private readonly instance: Instance,
    readonly worker: LocalWorker,
  ) {
    const { row, inbox } = instance;
    const cached = worker.cache.take(row.id);
    if (cached?.row.runId === row.runId) {
      if (cached.row.historyLength === row.historyLength) this.run = cached.run;
      else if (row.historyLength >= longHistory) this.behind = cached;
    }
    this.decisions = new Decisions(tick, instance, worker);
    this.mustReconcile = row.readyAt !== null || row.status === 'Stalled';
    this.turnsLeft = turnsPerTick + turnsPerMessage * inbox.length;
  }

  /** Applies all that is due, in order of time. The inbox, and the input of a run that has not begun, must be loaded. */
  async advance(): Promise<void> {
    const { tick, instance } = this;
    if (this.behind) await this.catchUp(this.behind);
    for (;;) {
      if (!this.run && instance.hasBegun) await this.load();
      else if (!this.run && this.cancelBetweenRuns) return cancelAtOnce(tick, instance, this.cancelBetweenRuns.reason);
      const turn = this.takeTurnOrStall();
      if (!turn || !this.run) break;
      const ending = this.decisions.actOnOwn(this.run.workflow, turn);
      if (concernsOthers(turn)) await this.decisions.actOnOthers(turn, this.run.execution.awaiting);
      if (ending) await this.end(ending);
      if (instance.isFinished || tick.get(instance.id) !== instance) return;
      if (tick.environment.forgetful && turn.events.length > 0) this.forget();
    }
    this.publish();
  }

  private async load(): Promise<void> {
    const { tick, instance } = this;
    await tick.loadHistories([instance]);
    this.publishedState = undefined;
    if (!hasStateToCheck(instance.row.status, instance.details)) return;
    const [json] = await tick.transaction.payloads([instance.row.key], 'state');
    this.publishedState = JSON.parse(json ?? 'null');
  }

  /** A cancel that came as the last run ended. The next must not take a step only to be cancelled. */
  private get cancelBetweenRuns(): { readonly reason?: string } | undefined {
    const { details, inbox } = this.instance;
    if (details.firstRunId === undefined) return undefined;
    return inbox.all().flatMap(({ input }) => (input.type === 'CancelRequested' ? input : []))[0];
  }

  /** Spares a replay, which for a long run that several workers take in turn would make the whole quadratic. */
  private async catchUp({ run, row: last }: CacheEntry): Promise<void> {
    const { key, historyLength } = this.instance.before ?? last;
    this.behind = undefined;
    this.mustReconcile = true;
    const chunks = await this.tick.environment.store.history(key, last.historyLength + 1, historyLength);
    const texts = chunks.map(({ events }) => events);
    if (!follows(run.execution, parseChunks(texts))) return;
    run.size += lengthOf(texts);
    this.run = run;
  }

  /** Replaying after every input takes quadratic time, so a long history is replayed only each time it has doubled. */
  private forget(): void {
    const { historyLength } = this.instance.row;
    if (historyLength < alwaysForgottenBelow || historyLength > 2 * (this.run?.replayedAt ?? 0)) this.run = undefined;
  }

  private takeTurnOrStall(): Turn | undefined {
    try {
      return this.instance.hasBegun ? this.nextTurn(this.run ?? this.replay()) : this.firstTurn();
    } catch (error) {
      this.stall(error);
      return undefined;
    }
  }

  private replay(): LiveRun {
    const { instance, worker, tick } = this;
    const { workflow: name, version, status } = instance.row;
    const stored = {
      workflow: name,
      version: version ?? 0,
      history: instance.history(),
      state: this.publishedState,
      isStalled: status === 'Stalled',
    };
    const { workflow, execution } = resume(worker.versionsOf(name), stored, tick.environment.limits);
    const size = lengthOf(instance.storedHistory ?? []);
    if (!tick.environment.forgetful) instance.forgetStoredHistory();
    this.mustReconcile = true;
    this.run = { workflow, execution, replayedAt: instance.row.historyLength, storedState: undefined, size };
    return this.run;
  }

  /** The start and the events that came before it are recorded together or not at all. */
  private firstTurn(): Turn | undefined {
    const { tick, instance } = this;
    const { row, details, inbox, input = null } = instance;
    if ((details.startAt ?? tick.now) > tick.now || !this.spendTurn()) return undefined;

    const workflow: Workflow = chooseVersion(this.worker.versionsOf(row.workflow), input);
    const { version } = workflow.signature;
    const messages = inbox.all();
    const firstOther = messages.findIndex((message) => !isEvent(message));
    const early = messages.slice(0, firstOther < 0 ? undefined : firstOther).map((message) => message.input);
    const first: WorkflowStarted = {
      type: 'WorkflowStarted',
      workflow: row.workflow,
      version,
      instanceId: instance.startedAs,
      runId: row.runId,
      input,
      ...details.lineage,
      ...(early.length > 0 && { earlyEvents: early.length }),
    };

    const execution = new Execution(workflow, tick.environment.limits);
    const events: RecordedEvent[] = [];
    const logs: Turn['logs'][number][] = [];
    for (const each of [first, ...early]) {
      const turn = execution.apply(each, { seq: events.length + 1, at: Math.max(tick.now, row.updatedAt) });
      for (const event of turn.events) events.push(event);
      for (const line of turn.logs) logs.push(line);
    }
    this.run = { workflow, execution, replayedAt: 0, storedState: null, size: tick.record(instance, events) };
    for (const _ of early) inbox.shift();
    row.version = version;
    details.fingerprint = workflow.fingerprint;
    details.startAt = details.lineage = undefined;
    if (!details.trace) tick.beginTrace(instance, contextOf(undefined));
    this.decisions.attempts.beginTurn(first);
    this.markRunning();
    return { events, logs };
  }

  private nextTurn(run: LiveRun): Turn | undefined {
    const { tick, instance } = this;
    const { row, inbox } = instance;
    const message = inbox.peek();
    const isAwaited = run.execution.awaiting !== undefined || message?.input.type === 'Retried';
    const timer = isAwaited ? undefined : run.execution.nextTimer();
    // Whatever came about no later than a timer's time goes before it, however long both have waited.
    const fires = timer && (message ? message.at > timer.until : this.decisions.isDue(timer));
    const due: Input | undefined = fires ? { type: 'TimerFired', key: timer.key } : message?.input;
    const input: Input | undefined = due ?? (run.execution.isAdoptable ? { type: 'Adopted' } : undefined);
    if (!input || !this.spendTurn()) {
      if (row.status === 'Stalled') this.markRunning();
      row.wakeAt = input ? tick.now : timer ? Math.floor(timer.until) + 1 : null;
      return undefined;
    }

    const at = Math.max(tick.now, row.updatedAt, fires ? timer.until : tick.now);
    const turn = run.execution.apply(input, { seq: row.historyLength + 1, at });
    run.size += tick.record(instance, turn.events);
    if (turn.events.length > 0) instance.details.fingerprint = run.workflow.fingerprint;
    if (input === message?.input) inbox.shift();
    if (!isAwaited) this.decisions.attempts.beginTurn(input);
    this.markRunning();
    return turn;
  }

  private spendTurn(): boolean {
    if (this.turnsLeft === 0) {
      this.tick.wake(this.instance);
      this.tick.awake.delete(this.instance);
      return false;
    }
    this.turnsLeft--;
    this.tick.turns++;
    return true;
  }

  private markRunning(): void {
    const { row, details } = this.instance;
    if (row.status === 'Stalled') details.error = details.stalledFor = undefined;
    row.status = 'Running';
    this.isPublished = false;
  }

  /** A fault of any other kind also stops this instance alone, with its history as it was. */
  private stall(thrown: unknown): void {
    const { instance, worker } = this;
    const { row, details } = instance;
    const { error } = thrown instanceof Stall ? thrown : new Stall('', `The workflow could not be run: ${thrown}`);
    this.run = undefined;
    if (this.publishedState !== undefined) details.isStateCurrent = true;
    row.status = 'Stalled';
    details.error = error;
    details.stalledFor = [...(details.stalledFor ?? []), worker.id].slice(-mostWorkersRemembered);
    this.warn(error.step, `The instance is stalled. ${error.message}`);
  }

  private warn(step: string, message: string): void {
    // The id is read after the commit, by when a failed instance may have been set aside.
    const { row } = this.instance;
    this.tick.afterCommit(() => this.worker.logger.warn({ workflow: row.workflow, instanceId: row.id, step }, message));
  }

  private async end(ending: Ending): Promise<void> {
    const { tick, instance } = this;
    const unread = this.run?.execution.unread() ?? [];
    this.publish();
    this.decisions.endRun();
    this.run = undefined;
    switch (ending.type) {
      case 'WorkflowContinued':
        instance.details.lineage = lineageFrom(ending);
        return continueAsNew(tick, instance, ending.input, unread);
      case 'WorkflowCompleted':
        return finish(tick, instance, { status: 'Completed', output: ending.output }, unread);
      case 'WorkflowCancelled':
        return finish(tick, instance, stopped('Cancelled', ending.reason), unread);
      case 'WorkflowFailed':
        if (ending.retry) instance.details.retryable = true;
        this.warn(
          ending.error.step,
          `The instance has failed. ${ending.error.name}: ${ending.error.message}${causesInLine(ending.error.cause)}`,
        );
        return finish(tick, instance, { status: 'Failed', error: ending.error }, unread, !ending.followsCancellation);
    }
  }

  /** Copies what `describe()` shows to the row, so that reading it needs no code. */
  private publish(): void {
    const { run, instance } = this;
    if (!run || this.isPublished) return;
    this.isPublished = true;
    const { details } = instance;
    const { stage, state, waitingFor, unreadEvents, progress } = run.execution.snapshot();
    details.stage = stage ?? undefined;
    details.waitingFor = waitingFor;
    details.progress = progress;
    const oldest = unreadEvents > 0 && run.execution.unread(mostUnreadShown).map(({ seq }) => seq);
    details.unread = oldest ? { count: unreadEvents, oldest } : undefined;
    if (state !== null && state !== run.storedState) instance.setPayload('state', JSON.stringify(state));
    run.storedState = state;
  }
}
