import { type ActivityEnvironment, callActivity, type RunningActivity } from '../activities/call-activity.js';
import { ActivityPool, type Attempt, type Holding } from './activity-pool.js';
import { CrashDelays, type RunningAttempt, withoutCrashesOf } from './crashes.js';
import { attemptName } from './details.js';
import type { Environment } from './environment.js';
import type { Instance } from './instance.js';
import type { Session } from './session.js';
import type { Tick } from './tick.js';
import { traceActivity } from './tracing.js';

/** How many instances a worker owns for each slot. The activities of any more stay in the store, for whoever has room. */
const holdingsPerSlot = 2;

/** While others wait in the store, an instance that has been held this many milliseconds goes to the back of the line. */
const longestHold = 1000;

/** The activities of one worker, from the tick that schedules each to the tick that records its result. */
export class WorkerActivities {
  readonly pool: ActivityPool;
  /** Whether the store is thought to have activities that no worker holds. */
  othersWait = false;
  takesMore = true;
  private readonly delays: CrashDelays;

  constructor(
    private readonly workerId: string,
    concurrency: number,
    private readonly environment: Environment,
    private readonly calling: ActivityEnvironment,
    /** Asks for a tick that locks the instance. */
    private readonly visit: (id: string) => void,
  ) {
    this.pool = new ActivityPool(concurrency);
    this.delays = new CrashDelays(environment.platform, (attempt) => this.pool.has(attempt));
  }

  /** How many more instances it would own. */
  get room(): number {
    return this.takesMore ? Math.max(this.pool.concurrency * holdingsPerSlot - this.pool.holdings.size, 0) : 0;
  }

  /** Posts the results that have come in, if the instance that was just locked is still this worker's. */
  handOver(tick: Tick, instance: Instance): void {
    const holding = this.pool.holdings.get(instance.id);
    if (!holding) return;
    const { row, details } = instance;
    if (row.owner !== this.workerId || row.runId !== holding.caller.runId) this.pool.removeAll(holding);
    else if (holding.finished.length > 0 && tick.mayRun(row.id)) {
      const now = this.environment.alarms.now();
      for (const { scheduled, finished } of this.pool.takeFinished(holding)) {
        if (!finished) continue;
        // The time at which it finished decides whether it beat a timeout, however late this tick is.
        const at = tick.now - Math.max(now - finished.at, 0);
        tick.post(instance, { key: scheduled.key, attempt: scheduled.attempt, ...finished.outcome }, at);
        details.crashes &&= withoutCrashesOf(details.crashes, scheduled);
      }
    }
  }

  abandon(id: string, key: string): void {
    const holding = this.pool.holdings.get(id);
    if (holding) this.pool.remove(holding, key);
  }

  release(id: string): void {
    const holding = this.pool.holdings.get(id);
    if (holding) this.pool.removeAll(holding);
  }

  /** For an instance of this worker's on which nothing new may start. */
  pause(instance: Instance): void {
    const holding = this.pool.holdings.get(instance.id);
    if (holding) this.pool.removeWaiting(holding);
    this.setOwner(instance, holding);
  }

  /** Takes on what the instance has scheduled, or else leaves that in the store. */
  takeOn(tick: Tick, instance: Instance, session: Session): void {
    const { row, details } = instance;
    let holding = this.pool.holdings.get(row.id);
    if (holding && !this.takesMore) this.pool.removeWaiting(holding);
    const mustReconcile = session.mustReconcile || !this.takesMore;
    const attempts = mustReconcile
      ? this.lacking(instance, session, holding)
      : session.decisions.attempts.open.values();
    const wasReady = row.readyAt !== null;
    let isLeft = false;
    for (const attempt of attempts) {
      isLeft = !this.mayHold(holding, wasReady);
      if (isLeft) break;
      holding ??= this.pool.hold(attempt.caller, this.environment.platform.clock.now());
      this.admit(holding, attempt, details.crashes?.[attemptName(attempt.scheduled)] ?? 0);
    }
    this.setOwner(instance, holding);
    row.readyAt = isLeft && row.owner === null ? (row.readyAt ?? tick.now) : null;
    if (row.readyAt !== null) this.othersWait = true;
    else if (row.owner === null) details.crashes = undefined;
  }

  /** Gives out the free slots, and gives what the worker's row must then say if anything is to start. */
  plan(tick: Tick): string | undefined {
    if (!this.takesMore) return undefined;
    const planned = this.pool.plan((id) => tick.instances.has(id));
    if (planned.length === 0) return undefined;
    for (const attempt of planned) tick.afterCommit(() => this.start(attempt), attempt.order);
    const running: RunningAttempt[] = [];
    for (const { caller, scheduled } of this.pool.slots) running.push([caller.id, scheduled.key, scheduled.attempt]);
    return JSON.stringify(running);
  }

  callAbandoned(attempt: Attempt): void {
    this.call(attempt, true);
  }

  /** Gives up everything, and aborts what still runs. */
  close(): void {
    this.delays.close();
    for (const holding of this.pool.holdings.values()) this.pool.removeAll(holding);
    this.pool.commit();
  }

  private mayHold(holding: Holding | undefined, wasReady: boolean): boolean {
    if (!this.takesMore) return false;
    if (!holding) return this.room > 0 && (wasReady || !this.othersWait);
    if (holding.attempts.size > 0 || !this.othersWait) return true;
    return this.environment.platform.clock.now() - holding.since < longestHold;
  }

  private admit(holding: Holding, attempt: Attempt, crashes: number): void {
    holding.attempts.set(attempt.scheduled.key, attempt);
    if (!this.delays.applyTo(crashes)) this.pool.enqueue(holding, attempt);
    else {
      this.delays.wait(attempt, crashes, () => {
        this.pool.enqueue(holding, attempt);
        this.visit(attempt.caller.id);
      });
    }
  }

  private setOwner({ row }: Instance, holding: Holding | undefined): void {
    if (holding?.attempts.size === 0) this.pool.removeAll(holding);
    row.owner = holding && holding.attempts.size > 0 ? this.workerId : null;
  }

  /** The attempts that the run waits for, and that are neither here nor answered in its inbox. */
  private lacking(instance: Instance, session: Session, holding: Holding | undefined): Attempt[] {
    if (!session.run) return [];
    const { id, startedAs, row, details, inbox } = instance;
    const caller = { id, startedAs, runId: row.runId, workflow: session.run.workflow, trace: details.trace };
    const answered = new Set(inbox.all().map(({ input }) => ('attempt' in input ? attemptName(input) : undefined)));
    return session.run.execution
      .runningActivities()
      .filter((scheduled) => !holding?.attempts.has(scheduled.key) && !answered.has(attemptName(scheduled)))
      .sort((one, other) => one.seq - other.seq)
      .map(
        (scheduled) =>
          session.decisions.attempts.open.get(scheduled.key) ?? {
            caller,
            scheduled,
            order: this.environment.nextOrder(),
          },
      );
  }

  private start(attempt: Attempt): void {
    attempt.running = this.call(attempt, false);
    void attempt.running.outcome.then((outcome) => {
      this.pool.finish(attempt, outcome, this.environment.alarms.now());
      if (this.pool.has(attempt)) this.visit(attempt.caller.id);
    });
  }

  private call({ caller, scheduled }: Attempt, abandoned: boolean): RunningActivity {
    const { startedAs: instanceId, runId, workflow, trace } = caller;
    const activity = workflow.activities.find(({ name }) => name === scheduled.activity) ?? {
      name: scheduled.activity,
    };
    const call = { instanceId, runId, scheduled, activity, errors: workflow.errors, abandoned };
    return trace
      ? traceActivity(trace, call, () => callActivity(call, this.calling))
      : callActivity(call, this.calling);
  }
}
