/** What one run hands to those that it starts, so that a chain of runs with no end meets a limit. */
import type { Input, Lineage, WorkflowStarted } from './history.js';
import type { Run } from './run.js';

/**
 * For an engine: the fields that the next run's `WorkflowStarted` must have. `cause` is the `ChildScheduled`, the
 * `WorkflowContinued` or the `orStart` that starts that run.
 */
export function lineageFrom({ depth, emptyRuns, hasWaited }: Lineage): Lineage | undefined {
  if (!depth && !emptyRuns) return undefined;
  return { ...(depth && { depth }), ...(emptyRuns && { emptyRuns }), ...(hasWaited && { hasWaited }) };
}

/** The inputs that follow at once from the run's own decisions. */
const promptAnswers = new Set<Input['type']>(['ChildDetached', 'EventSent', 'SendFailed', 'NothingKept']);

export class LineageTracker {
  private depth = 0;
  private emptyRuns = 0;
  private hasWaited = false;
  private hasBeenAnswered = false;

  constructor(private readonly run: Run) {}

  start({ depth = 0, emptyRuns = 0, hasWaited }: WorkflowStarted): void {
    this.depth = depth;
    this.emptyRuns = emptyRuns;
    this.hasWaited = hasWaited === true;
  }

  /** For each input that comes after the run's first step. */
  receive({ type }: Input): void {
    this.hasBeenAnswered = true;
    this.hasWaited ||= !promptAnswers.has(type);
  }

  /**
   * The depth of an instance that `step` starts; it raises `LimitExceeded` past the limit. One that is not attached
   * begins afresh if this instance has waited for anything, since a chain that waits may rightly go on for ever.
   */
  depthOfNew({ id, key }: { id: string; key: string }, workflow: string, isAttached: boolean): Lineage {
    if (!isAttached && this.hasWaited) return {};
    const { limits } = this.run;
    const depth = this.depth + 1;
    if (!this.isPast(`${key}:depth`, depth > limits.depth)) return { depth };
    const chain = isAttached ? 'each run by the one before' : 'each started by the one before with no wait';
    throw this.exceeded(id, `${workflow} would be more than ${limits.depth} instances deep, ${chain} (limits.depth)`);
  }

  /** Raises `LimitExceeded` if `continueAsNew` may not follow. */
  checkContinuing({ id, key }: { id: string; key: string }): void {
    const most = this.run.limits.emptyRuns;
    if (!this.isPast(`${key}:emptyRuns`, this.emptyRunsSoFar >= most)) return;
    throw this.exceeded(id, `${most} runs in a row came to continueAsNew with no durable step (limits.emptyRuns)`);
  }

  ofNextRun(): Lineage | undefined {
    const { depth, hasWaited } = this;
    return lineageFrom({ depth, emptyRuns: this.emptyRunsSoFar, ...(hasWaited && { hasWaited }) });
  }

  /** A step that neither waited nor read an event, such as a `sleep` that was due, leaves a run empty. */
  private get emptyRunsSoFar(): number {
    return this.hasBeenAnswered || this.run.inbox.hasBeenRead ? 0 : this.emptyRuns + 1;
  }

  /** History has the say, since the limit may have changed. Format 1 had neither limit. */
  private isPast(key: string, isPastNow: boolean): boolean {
    const { journal, values } = this.run;
    return !journal.isFormat1 && values.decide(key, () => isPastNow);
  }

  private exceeded(step: string, message: string): unknown {
    return this.run.raise(step, { name: 'LimitExceeded', message, data: null });
  }
}
