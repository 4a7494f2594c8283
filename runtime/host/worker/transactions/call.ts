import {
  type ActivityCall,
  type ActivityEnvironment,
  callActivity,
  type RunningActivity,
} from '../../../activities/call-activity.js';
import { type ActivityFunction, findFunction } from '../../../activities/functions.js';
import { outcomeOfThrow } from '../../../activities/outcome.js';
import type { ActivityOutcome } from '../../../core/history.js';
import type { ActivityTransaction, ActivityTransactions, HeldTask } from '../../../stores/activity-transactions.js';
import { DatabaseLost } from '../../../stores/store-error.js';
import type { WorkerContext } from '../context.js';
import { notCommitted, type StoredOutcome } from '../task.js';

/** A lost connection is a crash, and costs no attempt. But the function itself may be the cause. */
const mostLosses = 5;
/** Nor does a clash with another transaction, which may be one of wfc's. */
const mostClashes = 20;
const longestPause = 200;
const retryDelay = 1000;

/** Gives what stands in for `callActivity`. */
export async function prepareCall(context: WorkerContext, task: HeldTask): Promise<typeof callActivity> {
  const transactions = await context.environment.store.activityTransactions?.();
  // A task that another build has marked, where this one has no transactional activity.
  if (!transactions) return callActivity;
  return (call, environment) => new TransactionalCall(context, transactions, task, call, environment);
}

/** One attempt of a transactional activity. Its outcome is a success exactly if its transaction has committed. */
class TransactionalCall implements RunningActivity {
  readonly outcome: Promise<ActivityOutcome>;
  private readonly abandoned = new AbortController();
  private transaction: ActivityTransaction | undefined;
  private running: RunningActivity | undefined;
  private isOver = false;

  constructor(
    private readonly context: WorkerContext,
    private readonly transactions: ActivityTransactions,
    private readonly task: HeldTask,
    private readonly call: ActivityCall,
    private readonly environment: ActivityEnvironment,
  ) {
    if (call.abandoned) this.abandon();
    // It is refused only when no outcome can be recorded any more.
    this.outcome = this.run()
      .catch(() => notCommitted)
      .finally(() => {
        this.isOver = true;
      });
  }

  get isRunning(): boolean {
    return !this.isOver || this.running?.isRunning === true;
  }

  get isAboutToRun(): boolean {
    return !this.isOver && !this.running;
  }

  onReturn(callback: () => void): void {
    if (!this.isOver) void this.outcome.then(() => this.onReturn(callback));
    else if (this.running) this.running.onReturn(callback);
    else callback();
  }

  abandon(): void {
    this.abandoned.abort();
    void this.transaction?.end();
    this.running?.abandon();
  }

  private async run(): Promise<ActivityOutcome> {
    const { transactions, task } = this;
    for (let losses = 0, clashes = 0; ; ) {
      const transaction = await this.persistently(() => transactions.begin(task, this.abandoned.signal));
      this.transaction = transaction;
      try {
        this.abandoned.signal.throwIfAborted();
        const outcome = await this.runIn(transaction);
        if (outcome.type === 'ActivityCompleted') return outcome;
        const { inDoubt: hasTimedOut, ...failure } = outcome;
        // A declared error is the function's own answer to the clash.
        const hasClashed = transaction.hasClashed && failure.error.name === 'ActivityFailed';
        const mayRunAgain = transaction.isLost ? ++losses < mostLosses : hasClashed && ++clashes < mostClashes;
        const runsAgain = mayRunAgain && !hasTimedOut;
        // A commit that is only slow is waited for, and not cut off.
        if (!runsAgain) await transaction.end();
        const stored = await this.persistently(() =>
          transactions.settle(task, runsAgain ? null : JSON.stringify(failure)),
        );
        if (stored !== null) return stored ? (JSON.parse(stored) as StoredOutcome)[1] : failure;
      } finally {
        await transaction.end();
      }
      // Those that have clashed must not all begin together again.
      if (clashes > 0) await this.pause(Math.ceil(Math.random() * Math.min(5 * 2 ** clashes, longestPause)));
    }
  }

  /** The timeouts start with the function, and end before the commit. */
  private async runIn(transaction: ActivityTransaction): Promise<ActivityOutcome> {
    const { call, environment } = this;
    const { activity, errors } = call;
    const own = findFunction(environment.functions, activity.name);
    const run: ActivityFunction = async (input, context) => {
      const result = await own?.call(environment.functions, input, Object.assign(context, { db: transaction.db }));
      await transaction.check();
      return result;
    };
    // To go on from an earlier attempt's progress would skip work that was rolled back.
    const progress = call.progress && { last: undefined, save: call.progress.save };
    const functions = own ? { [activity.name]: run } : {};
    this.running = callActivity({ ...call, progress }, { ...environment, functions });
    // A rate counts it from now.
    this.context.batcher.wake();
    const outcome = await this.running.outcome;
    try {
      if (outcome.type === 'ActivityCompleted') await transaction.commit(JSON.stringify(outcome));
      return outcome;
    } catch (error) {
      return outcomeOfThrow(activity, error, errors, environment.limits);
    }
  }

  private async persistently<Result>(work: () => Promise<Result>): Promise<Result> {
    const { signal } = this.abandoned;
    for (;;) {
      signal.throwIfAborted();
      try {
        return await work();
      } catch (error) {
        signal.throwIfAborted();
        this.context.report(error);
        if (error instanceof DatabaseLost) throw error;
        await this.pause(retryDelay);
      }
    }
  }

  private pause(millis: number): Promise<void> {
    const { clock } = this.context.environment.platform;
    return new Promise((resolve) => clock.at(clock.now() + millis, resolve));
  }
}
