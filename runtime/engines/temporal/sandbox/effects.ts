import {
  ActivityCancellationType,
  ActivityFailure,
  ApplicationFailure,
  CancelledFailure,
  ChildWorkflowFailure,
  getExternalWorkflowHandle,
  isCancellation,
  ParentClosePolicy,
  patched,
  proxySinks,
  scheduleActivity,
  sleep,
  startChild,
  TerminatedFailure,
  workflowInfo,
} from '@temporalio/workflow';
import { stopped } from '../../../client/endings.js';
import type { Json } from '../../../data/json.js';
import type { ErrorRecord } from '../../../data/status.js';
import type { Child, ChildResult, Effects, RunResult, Stop } from '../../delegated/effects.js';
import {
  type Attempt,
  type AttemptOutcome,
  type ClientCall,
  type Launch,
  mostDeliveries,
  type Refusal,
} from '../../delegated/protocol.js';
import { failed, toLabel, undelivered } from '../../delegated/results.js';
import { clientCallActivities, type LogSink, type Settings } from '../wire.js';
import { CommandQueue } from './command-queue.js';
import { TaskLoad } from './task-load.js';

/** Temporal refuses a workflow with more than 2,000 activities, or children, pending. */
const mostPending = 1900;

/** Temporal wants a bound. A lost worker is noticed by its heartbeat, and `attemptTimeout` is the worker's to enforce. */
const unbounded = '3650 days';

/** Temporal's own commands. It is used in a scope that cannot be cancelled, since the core acts on that. */
export class TemporalEffects implements Effects {
  /** Calls that were abandoned as soon as they were reached. They must still be made, so the run's end waits. */
  abandonedCalls = 0;
  private readonly queues: Record<'timers' | 'children' | 'activities' | 'clientCalls', CommandQueue>;
  private readonly catchUp: CommandQueue;
  private readonly load = new TaskLoad();
  private isCatchingUp = false;
  private orderDecisions = 0;

  constructor(
    private readonly settings: Settings,
    wake: () => void,
  ) {
    this.queues = {
      timers: new CommandQueue(Number.POSITIVE_INFINITY, wake),
      children: new CommandQueue(mostPending, wake),
      activities: new CommandQueue(mostPending, wake),
      clientCalls: new CommandQueue(Number.POSITIVE_INFINITY, wake),
    };
    this.catchUp = new CommandQueue(1, wake);
  }

  /** Issues this task's share of the commands, and asks for another task if more are ready. */
  flush(): void {
    const queues = Object.values(this.queues);
    for (const queue of queues) queue.flush(this.load);
    if (this.isCatchingUp || !queues.some((queue) => queue.isBehind)) return;
    this.isCatchingUp = true;
    this.catchUp.add(
      () => sleep(1, { summary: 'wfc:catch-up' }),
      () => {
        this.isCatchingUp = false;
      },
    );
    this.catchUp.flush(this.load);
  }

  now(): number {
    return Date.now();
  }

  decidePatch(name: string): boolean {
    return patched(`patch:${name}`);
  }

  putsTimerFirst(isLate: boolean): boolean {
    const marker = `wfc:late:${this.orderDecisions++}`;
    return (workflowInfo().unsafe.isReplaying || isLate) && patched(marker);
  }

  log(level: 'info' | 'warn', fields: object, message: string): void {
    proxySinks<LogSink>().wfc.log(level, fields, message);
  }

  startTimer(key: string, until: number, fired: () => void): Stop {
    return this.queues.timers.add(() => sleep(until - Date.now(), { summary: summaryOf(key) }), fired).cancel;
  }

  callActivity(attempt: Attempt, input: Json, done: (outcome: AttemptOutcome) => void): Stop {
    const reachedAt = workflowInfo().historyLength;
    let isAbandoned = false;
    const { cancel } = this.queues.activities.add(
      () => this.attempt(isAbandoned ? { ...attempt, abandoned: true } : attempt, input),
      (outcome) => {
        if (isAbandoned) this.abandonedCalls--;
        done(outcome);
      },
      input,
    );
    return () => {
      isAbandoned = workflowInfo().historyLength === reachedAt;
      if (isAbandoned) this.abandonedCalls++;
      else cancel();
    };
  }

  runChild(
    { key, workflow, id, input, inherited }: Child,
    replace: boolean,
    done: (result: ChildResult) => void,
  ): Stop {
    let isStarted = false;
    let isCancelled = false;
    const cancel = (): void => {
      isCancelled = true;
      // By its id, which follows continueAsNew. It fails only if the child has ended, and then its result says how.
      if (isStarted)
        getExternalWorkflowHandle(id)
          .cancel()
          .catch(() => undefined);
    };
    const run = async (): Promise<ChildResult> => {
      const child = await startChild<(input: Json, launch: Launch) => Promise<Json>>(workflow, {
        workflowId: id,
        args: [input, { inherited }],
        staticSummary: summaryOf(key),
        workflowIdReusePolicy: replace ? 'ALLOW_DUPLICATE_FAILED_ONLY' : 'REJECT_DUPLICATE',
        parentClosePolicy: ParentClosePolicy.TERMINATE,
      });
      isStarted = true;
      if (isCancelled) cancel();
      return { status: 'Completed', output: (await child.result()) ?? null };
    };
    const { withdraw } = this.queues.children.add(() => run().catch(resultOfChildFailure), done, input);
    return () => (withdraw() ? done(stopped('Cancelled')) : cancel());
  }

  callClient(key: string, call: ClientCall, done: (refusal: Refusal) => void): void {
    this.queues.clientCalls.add(() => callClient(call, summaryOf(key)), done, call);
  }

  private async attempt(attempt: Attempt, input: Json): Promise<AttemptOutcome> {
    try {
      const output = await scheduleActivity<Json>(attempt.activity, [input, attempt], {
        summary: summaryOf(attempt.key),
        startToCloseTimeout: unbounded,
        heartbeatTimeout: this.settings.heartbeatTimeout,
        // The core retries an activity that fails. These deliveries are for a worker that does.
        retry: { maximumAttempts: mostDeliveries, initialInterval: '1s', maximumInterval: '1m' },
        cancellationType: ActivityCancellationType.TRY_CANCEL,
      });
      return { type: 'ActivityCompleted', output };
    } catch (error) {
      if (!(error instanceof ActivityFailure) || isCancellation(error)) throw error;
      const { cause } = error;
      const reported = cause instanceof ApplicationFailure ? cause.details?.[0] : undefined;
      return (reported as AttemptOutcome | undefined) ?? undelivered(attempt, (cause ?? error).message);
    }
  }
}

/** Temporal repeats it until it is done or refused. */
export function callClient(call: ClientCall, summary?: string): Promise<Refusal> {
  const retry = { maximumInterval: '1m' } as const;
  return scheduleActivity(clientCallActivities[call.type], [call], { summary, startToCloseTimeout: '20s', retry });
}

/** Temporal takes 400 bytes. */
function summaryOf(key: string): string {
  return toLabel(key.slice(0, 90));
}

function resultOfChildFailure(error: Error): ChildResult {
  if (error.name === 'WorkflowExecutionAlreadyStartedError') return { status: 'Taken' };
  if (!(error instanceof ChildWorkflowFailure)) throw error;
  const { cause = error } = error;
  if (cause instanceof CancelledFailure) return stopped('Cancelled');
  if (cause instanceof TerminatedFailure) return stopped('Terminated');
  const [record, more] = (cause instanceof ApplicationFailure && cause.details) || [];
  if (!record) return failed('Failed', cause.message);
  return { status: 'Failed', error: record as ErrorRecord, ...(more as Pick<RunResult, 'isOwn'> | undefined) };
}
