import { activityFailure } from '../../activities/outcome.js';
import type { ActivityScheduled, Answer, Ending, Input, RecordedEvent, Stamped } from '../../core/history.js';
import type { LogLine, Turn } from '../../core/journal.js';
import { InvalidData } from '../../data/errors.js';
import { loadOnce } from '../../data/load-once.js';
import type { Place } from '../../stores/queue-tables.js';
import type { Workflow } from '../../workflow/program.js';
import type { Batch } from '../batch/batch.js';
import { cancelChild, send, startChild } from '../calls/children.js';
import { asideIdOf } from '../calls/replacement.js';
import type { Message } from '../instance/inbox.js';
import type { Instance } from '../instance/instance.js';
import { callId } from '../queues/ids.js';
import { loadTopics } from '../records/load.js';
import { loadAsking } from '../requests/load.js';
import type { WorkerContext } from './context.js';
import type { LiveRun } from './live-run.js';
import { warn } from './outcomes.js';
import { callerOf, type NewTask, neverStarted, notCommitted } from './task.js';

const loadCancel = loadOnce(() => import('./transactions/cancel.js'));

/** What is left to do of a turn once it is recorded. */
export interface Remainder {
  readonly ending: Ending | undefined;
  readonly concernsOthers: boolean;
}

/** Records and carries out what one instance decides during a batch. */
export class Decisions {
  /** By key, the tasks that are to be stored. */
  readonly scheduled = new Map<string, NewTask>();
  readonly abandoned: NewTask[] = [];
  /** A task whose `order` is below this is not made once it is abandoned. */
  private forestalled = 0;
  /** The stored transactional calls that the last turn has cancelled. */
  private readonly cancelled: Stamped<ActivityScheduled>[] = [];

  constructor(
    private readonly batch: Batch,
    private readonly instance: Instance,
    private readonly context: WorkerContext,
  ) {}

  /** A call, once reached, is made. Only a cancel that was already waiting, as after a suspension, forestalls it. */
  beginTurn(input: Input): void {
    this.forestalled = input.type === 'CancelRequested' ? this.batch.nextOrder : 0;
  }

  /** Acts on what concerns this instance alone. */
  record(run: LiveRun, { events, logs }: Turn): Remainder {
    const { batch, instance } = this;
    const firstOrder = batch.nextOrder;
    const texts = batch.record(instance, events);
    run.historyLength += events.length;
    let ending: Ending | undefined;
    let concernsOthers = false;
    for (const [index, event] of events.entries()) {
      const json = texts[index] ?? '';
      run.size += json.length;
      switch (event.type) {
        case 'ActivityCompleted':
          if (instance.details.hasReports) instance.removeReport(callId(run.runId, event.key));
          run.tasks.delete(event.key);
          break;
        case 'OutputSupplied':
        case 'Retried': {
          const key = event.type === 'Retried' ? event.supplies : event.key;
          if (key !== undefined && instance.details.hasReports) instance.removeReport(callId(run.runId, key));
          break;
        }
        case 'ActivityFailed':
          run.tasks.delete(event.key);
          break;
        case 'ActivityScheduled':
          this.schedule(run, event, json, firstOrder + index + 0.5);
          break;
        case 'ActivityAbandoned':
          this.abandon(run, event.key);
          break;
        case 'StepHeld':
          this.warn(event.step, `The step is held. ${event.error.name}`, `: ${event.error.message}`);
          break;
        case 'InputDiffers':
          this.warn(event.step, 'The step is not repeated, though its input would now be another');
          break;
        case 'TimerStarted':
          if (event.purpose === 'grace') this.withdraw(run, event.key);
          break;
        case 'EventTaken':
        case 'EventHandled':
        case 'RequestAnswered':
        case 'RequestFailed':
        case 'RequestWithdrawn':
          if (event.request !== undefined) batch.requestEvents.push({ instance, request: event.request, event });
          break;
        case 'WorkflowCompleted':
        case 'WorkflowFailed':
        case 'WorkflowCancelled':
        case 'WorkflowContinued':
        case 'WentBack':
          ending = event;
          break;
        default:
          concernsOthers ||= otherInstanceOf(event) !== undefined || concernsTopic(event);
      }
    }
    if (logs.length > 0) this.log(logs, firstOrder - 0.25);
    return { ending, concernsOthers: concernsOthers || this.cancelled.length > 0 };
  }

  /** The answer that the run is `awaiting` goes before all else in its inbox. */
  async actOnOthers({ events }: Turn, awaiting: string | undefined): Promise<void> {
    const { batch, instance, context } = this;
    if (this.cancelled.length > 0)
      await (await loadCancel()).answerCancelled(batch, instance, this.cancelled.splice(0));
    const ids = events.flatMap((event) => otherInstanceOf(event) ?? []);
    await batch.load([...ids, ...ids.flatMap((id) => asideIdOf(instance, id) ?? [])]);
    if (events.some(concernsTopic)) await (await loadTopics()).followSubscriptions(batch, instance, events);
    for (const event of events) {
      let answer: Answer | undefined;
      if (event.type === 'ChildScheduled') answer = await startChild(batch, instance, event);
      else if (event.type === 'ChildCancelRequested') cancelChild(batch, instance, event);
      else if (event.type === 'SendScheduled')
        answer = await send(batch, instance, event, context.code.signaturesOf(event.workflow));
      else if (event.type === 'AskScheduled')
        answer = await (await loadAsking()).ask(batch, instance, event, context.code.signaturesOf(event.workflow));
      else if (event.type === 'Subscribed') answer = await (await loadTopics()).subscribe(batch, instance, event);
      else if (event.type === 'AskAbandoned') answer = await (await loadAsking()).abandonAsk(batch, instance, event);
      if (answer && answer.key === awaiting) instance.inbox.unshift({ at: batch.now, input: answer });
      else if (answer) instance.inbox.push({ at: batch.now, input: answer });
    }
  }

  /** Format 1 stored no tasks. These are the attempts that the run had under way before this batch. */
  restoreTasks(run: LiveRun, historyLength: number, messages: readonly Message[]): void {
    const answered = new Set(
      messages.flatMap(({ input }) => ('attempt' in input ? `${input.attempt} ${input.key}` : [])),
    );
    for (const event of run.execution.runningActivities()) {
      if (event.seq > historyLength || !run.tasks.has(event.key) || answered.has(`${event.attempt} ${event.key}`))
        continue;
      this.schedule(run, event, this.batch.blobs.encoder.record(event), event.seq - historyLength - 1);
    }
  }

  endRun(run: LiveRun): void {
    for (const key of this.scheduled.keys()) this.abandon(run, key);
    if (run.tasks.size === 0) this.instance.mayHaveTasks = false;
  }

  private schedule(run: LiveRun, scheduled: Stamped<ActivityScheduled>, json: string, order: number): void {
    run.caller ??= callerOf(this.instance);
    const { workflow, caller: from, tasks } = run;
    const rank = tasks.set(scheduled.key, scheduled.seq).size;
    const { details } = this.instance;
    const { activity: name } = scheduled;
    if (this.context.code.reporting.has(name)) details.hasReports = true;
    const place = this.context.queues && this.placeOf(workflow, scheduled);
    if (place === null) return;
    if (place) details.hasQueuedTasks = true;
    this.scheduled.set(scheduled.key, {
      from,
      workflow,
      scheduled,
      json,
      order,
      rank,
      place,
      deadline: place ? run.execution.deadlineOf(scheduled.key) : null,
      slotSince: undefined,
      position: 0,
    });
  }

  /** `null` if its input gives no key or priority. It then fails, since to run it could pass a limit. */
  private placeOf(workflow: Workflow, { activity, input, key, attempt }: ActivityScheduled): Place | undefined | null {
    try {
      return this.context.queues?.placement.placeOfCall(this.instance, workflow, activity, input);
    } catch (error) {
      if (!(error instanceof InvalidData)) throw error;
      const failure = { ...activityFailure(error.name, error.message), permanent: true } as const;
      this.instance.inbox.push({ at: this.batch.now, input: { key, attempt, ...failure } });
      return null;
    }
  }

  /** A cancelled call with an undo is waited for. One that is still in its queue must not start only to be undone. */
  private withdraw({ tasks, execution }: LiveRun, timerKey: string): void {
    const { batch, instance } = this;
    const key = timerKey.slice(0, -':grace'.length);
    const [task, seq] = [this.scheduled.get(key), tasks.get(key)];
    const call = execution.cancelledCall(key);
    if (seq === undefined || !call) return;
    if (task?.place || (task && call.transactional)) {
      this.scheduled.delete(key);
      const outcome = task.place ? neverStarted : notCommitted;
      instance.inbox.push({ at: batch.now, input: { key, attempt: call.attempt, ...outcome } });
    } else if (call.transactional) this.cancelled.push(call);
    else if (!task && instance.details.hasQueuedTasks) instance.withdrawTask(seq);
  }

  private abandon({ tasks }: LiveRun, key: string): void {
    const task = this.scheduled.get(key);
    const seq = tasks.get(key);
    tasks.delete(key);
    this.scheduled.delete(key);
    if (task && task.order >= this.forestalled) this.abandoned.push(task);
    else if (!task && seq !== undefined) this.instance.removedTasks.push(seq);
  }

  private warn(step: string, what: string, why?: string): void {
    warn(this.batch, this.instance, this.context, step, what, why);
  }

  /** The logger gets the lines before the turn's activities start, and observers after its events. */
  private log(lines: readonly LogLine[], order: number): void {
    const { environment, logger } = this.context;
    const { id, workflow, runId } = this.instance.row;
    this.batch.afterCommit(() => {
      for (const { step, message, withoutData } of lines) {
        logger.info({ workflow, instanceId: id, step }, (environment.store.isEncrypted && withoutData) || message);
      }
    }, order);
    for (const observer of environment.observers) {
      for (const { message } of lines) this.batch.afterCommit(() => observer.log?.({ id, workflow, runId }, message));
    }
  }
}

function otherInstanceOf(event: RecordedEvent): string | undefined {
  if (event.type === 'ChildScheduled' || event.type === 'ChildCancelRequested') return event.id;
  const sends = event.type === 'SendScheduled' || event.type === 'AskScheduled' || event.type === 'AskAbandoned';
  return sends ? event.to : undefined;
}

function concernsTopic({ type }: RecordedEvent): boolean {
  return type === 'Subscribed' || type === 'Unsubscribed' || type === 'EventPublished';
}
