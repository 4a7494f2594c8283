import type { ActivityContext, ActivityFunctions, Logger } from '../client/worker.js';
import type { ActivityOutcome, ActivityScheduled } from '../core/history.js';
import type { ActivityDeclaration, ErrorDeclaration } from '../data/declarations.js';
import { formatDuration } from '../data/duration.js';
import { type Json, ownCopy } from '../data/json.js';
import type { Limits } from '../data/limits.js';
import { CallContext } from './call-context.js';
import type { Clock } from './clock.js';
import { findFunction } from './functions.js';
import { loadHttp } from './load-http.js';
import { activityFailure, outcomeOfResult, outcomeOfThrow } from './outcome.js';
import { type ProgressPort, progressMembers } from './progress.js';

/** What is the same for every call that one worker makes. */
export interface ActivityEnvironment {
  readonly functions: ActivityFunctions;
  readonly limits: Limits;
  readonly logger: Logger;
  readonly clock: Clock;
}

export interface ActivityCall {
  readonly instanceId: string;
  readonly runId: string;
  readonly scheduled: Pick<
    ActivityScheduled,
    'step' | 'key' | 'input' | 'attempt' | 'attemptTimeout' | 'silenceTimeout'
  >;
  readonly activity: ActivityDeclaration;
  /** The errors that the activity may raise by name. */
  readonly errors: readonly ErrorDeclaration[];
  /** Nothing waits for the result even now, so the function is given a signal that is already aborted. */
  readonly abandoned?: boolean;
  /** For an activity that declares `progress`. `null` if only another version of it does, whose function is the same. */
  readonly progress?: ProgressPort | null | undefined;
  /** For a result whose check may never end. Gives false if `work` was cut off after `millis`. */
  readonly runWithin?: ((millis: number, work: () => void) => boolean) | undefined;
}

export interface RunningActivity {
  /** Never rejects. */
  readonly outcome: Promise<ActivityOutcome>;
  /** Whether the function has yet to return or throw. It may run on after its `attemptTimeout`, or `abandon()`. */
  readonly isRunning: boolean;
  /** It counts as running, and has yet to be called. */
  readonly isAboutToRun?: boolean;
  /** Calls back once the function has returned or thrown, and at once if it already has. The callback must not throw. */
  onReturn(callback: () => void): void;
  /** Aborts the function's signal and cancels its timeouts. `outcome` still follows the function. */
  abandon(): void;
}

/** Calls the function at once, and turns whatever it does into an outcome that can be stored. */
export function callActivity(call: ActivityCall, environment: ActivityEnvironment): RunningActivity {
  return new RunningCall(call, environment);
}

const wasSilent = 'reported no progress within its silenceTimeout';

class RunningCall implements RunningActivity {
  readonly outcome: Promise<ActivityOutcome>;
  isRunning = true;
  private readonly context: CallContext;
  private cancelTimeout: (() => void) | undefined;
  private cancelSilence: (() => void) | undefined;
  private returnCallbacks: (() => void)[] | undefined;

  constructor(call: ActivityCall, environment: ActivityEnvironment) {
    const { activity } = call;
    const { attemptTimeout, silenceTimeout } = call.scheduled;
    const { clock, limits } = environment;
    this.context = new CallContext(call, environment.logger);
    this.outcome = new Promise((resolve) => {
      const failAfter = (millis: number, what: string): (() => void) =>
        clock.at(clock.now() + millis, () => {
          const message = `${activity.name} ${what} of ${formatDuration(millis)}`;
          this.cancelTimeouts();
          resolve({ ...activityFailure('TimeoutError', message), inDoubt: true });
          CallContext.abort(this.context, new DOMException(message, 'TimeoutError'));
        });
      if (call.abandoned) this.abandon();
      else {
        // Set before the call, so that they win a tie with a timer that the function sets.
        if (attemptTimeout !== undefined) {
          this.cancelTimeout = failAfter(attemptTimeout, 'did not finish within its attemptTimeout');
        }
        if (silenceTimeout !== undefined) this.cancelSilence = failAfter(silenceTimeout, wasSilent);
      }
      if (activity.progress && call.progress) {
        const { last, save } = call.progress;
        const heard = (value: Json): void => {
          this.cancelSilence?.();
          if (this.cancelSilence && silenceTimeout !== undefined)
            this.cancelSilence = failAfter(silenceTimeout, wasSilent);
          save(value);
        };
        Object.assign(this.context, progressMembers(activity.name, activity.progress, { last, save: heard }, limits));
      } else if (call.progress === null) Object.assign(this.context, { progress: undefined, report() {} });
      promiseOf(call, this.context, environment).then(
        (result) => {
          resolve(inTime(call, () => outcomeOfResult(activity, result, limits)));
          this.returned();
        },
        (thrown) => {
          resolve(inTime(call, () => outcomeOfThrow(activity, thrown, call.errors, limits)));
          this.returned();
        },
      );
    });
  }

  onReturn(callback: () => void): void {
    if (!this.isRunning) callback();
    else if (this.returnCallbacks) this.returnCallbacks.push(callback);
    else this.returnCallbacks = [callback];
  }

  abandon(): void {
    this.cancelTimeouts();
    CallContext.abort(
      this.context,
      new DOMException('Nothing waits for the result of this activity any more', 'AbortError'),
    );
  }

  private cancelTimeouts(): void {
    this.cancelTimeout?.();
    this.cancelSilence?.();
    this.cancelSilence = undefined;
  }

  private returned(): void {
    this.isRunning = false;
    this.cancelTimeouts();
    if (this.returnCallbacks) for (const callback of this.returnCallbacks.splice(0)) callback();
  }
}

/** It is tried twice, since the process may merely have stood still. */
function inTime({ activity, runWithin }: ActivityCall, check: () => ActivityOutcome): ActivityOutcome {
  if (!runWithin) return check();
  const message = `What ${activity.name} gave could not be checked in time: a pattern of its type backtracks on it`;
  let outcome: ActivityOutcome = { type: 'ActivityFailed', error: { name: 'InvalidData', message, data: null } };
  const work = (): void => {
    outcome = check();
  };
  if (!runWithin(1000, work)) runWithin(3000, work);
  return outcome;
}

/** Not `async`, which would wrap the function's own promise in another and cost three more microtasks. */
function promiseOf(call: ActivityCall, context: ActivityContext, environment: ActivityEnvironment): Promise<unknown> {
  try {
    return Promise.resolve(invoke(call, context, environment));
  } catch (thrown) {
    return Promise.reject(thrown);
  }
}

function invoke(call: ActivityCall, context: ActivityContext, environment: ActivityEnvironment): unknown {
  const { activity, scheduled } = call;
  if (activity.http) {
    const { idempotencyKey, signal } = context;
    const { input, attemptTimeout } = scheduled;
    const attempt = { idempotencyKey, signal, attemptTimeout, errors: call.errors };
    return loadHttp().then(({ callHttp }) => callHttp(activity, input, attempt, environment.limits));
  }
  const run = findFunction(environment.functions, activity.name);
  if (!run) throw new TypeError(`The activity ${activity.name} has no function`);
  // The workflow and later attempts hold the same value, and the function may change what it is given.
  return run.call(environment.functions, activity.input ? ownCopy(scheduled.input) : undefined, context);
}
