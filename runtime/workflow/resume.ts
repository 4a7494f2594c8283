import type { RecordedEvent } from '../core/history.js';
import { Stall } from '../core/stall.js';
import { fingerprintOf } from '../core/turns.js';
import { firstDifference } from '../data/difference.js';
import { covers } from '../data/fingerprint.js';
import type { Json } from '../data/json.js';
import type { Limits } from '../data/limits.js';
import { Execution, type ExecutionOptions } from './execution.js';
import type { Workflow } from './program.js';
import { runToEnd, type Sliced } from './sliced.js';

export interface StoredRun {
  readonly workflow: string;
  readonly version: number;
  readonly history: readonly RecordedEvent[];
  /** The `state` that it published last. A run of format 1 has no other record of it. */
  readonly state?: Json | undefined;
  readonly isStalled?: boolean;
  /** In place of the ordinary one, for a `retry()` that needs a plan. */
  readonly replay?: typeof Execution.replayInSteps | undefined;
}

export interface Resumed {
  readonly workflow: Workflow;
  readonly execution: Execution;
}

/**
 * Rebuilds a run under one of a workflow's `definitions`: the first that is its own or an accepted edit of that, or else
 * the first whose replay gives the same past. A stalled run tries its very own first. Throws `Stall` if none will do.
 */
export function resume(
  definitions: readonly Workflow[],
  stored: StoredRun,
  limits: Limits,
  options?: ExecutionOptions,
): Resumed {
  return runToEnd(resumeInSteps(definitions, stored, limits, options));
}

/** As `resume`, a few hundred events at a time. */
export function* resumeInSteps(
  definitions: readonly Workflow[],
  stored: StoredRun,
  limits: Limits,
  options?: ExecutionOptions,
): Sliced<Resumed> {
  const { version, history, replay = Execution.replayInSteps } = stored;
  const fingerprint = fingerprintOf(history);
  const rank = (workflow: Workflow): number =>
    stored.isStalled && workflow.fingerprint === fingerprint
      ? 0
      : fingerprint !== undefined && covers(workflow, fingerprint)
        ? 1
        : 2;
  const candidates = definitions.filter(({ signature }) => signature.version === version);

  let first: unknown;
  for (const workflow of candidates.sort((one, other) => rank(one) - rank(other))) {
    try {
      const execution = yield* fingerprint === undefined
        ? adopt(workflow, stored, limits, options)
        : replay(workflow, history, limits, options);
      return { workflow, execution };
    } catch (thrown) {
      first ??= thrown instanceof Stall && fingerprint ? thrown.between(fingerprint, workflow.fingerprint) : thrown;
    }
  }
  throw first ?? new Stall('', `This build has no version ${version} of ${stored.workflow}`);
}

/** Such a history does not say which steps had a `retry` when it began, and an edit may have added one since. */
function* adopt(
  workflow: Workflow,
  { history, state, replay = Execution.replayInSteps }: StoredRun,
  limits: Limits,
  options?: ExecutionOptions,
): Sliced<Execution> {
  const { retried: all } = workflow;
  const guesses = all ? [all, ...all.map((added) => all.filter((step) => step !== added)), []] : [all];
  let first: unknown;
  for (const retried of guesses) {
    try {
      const execution = yield* replay({ ...workflow, retried }, history, limits, options);
      if (!execution.isFailed) checkPublished(state, execution);
      return execution;
    } catch (thrown) {
      first ??= thrown;
    }
  }
  throw first;
}

function checkPublished(published: Json | undefined, execution: Execution): void {
  const { state } = execution.snapshot();
  for (const [field, value] of Object.entries(published ?? {})) {
    if (firstDifference(value, state?.[field])) {
      throw new Stall('', `The code gives state.${field} another value than the instance has`);
    }
  }
}
