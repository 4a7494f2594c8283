import type { RecordedEvent } from '../../core/history.js';
import type { ExecutionOptions } from '../../workflow/execution.js';
import type { Workflow } from '../../workflow/program.js';
import type { Resumed } from '../../workflow/resume.js';
import type { Environment, LiveExecution } from '../environment.js';
import type { EncodedCaller } from './task.js';

/** A wider fan-out is begun in parts, with other instances' turns in between. */
export const widestTurn = 100;
export const executionOptions: ExecutionOptions = { mostDecisions: widestTurn };

/** A run whose generators are alive, so that its next turn needs no replay. */
export interface LiveRun {
  readonly workflow: Workflow;
  readonly execution: LiveExecution;
  readonly runId: string;
  historyLength: number;
  /** The `seq` of each task whose result it waits for, by its key. */
  readonly tasks: Map<string, number>;
  caller: EncodedCaller | undefined;
  /** See `BacklogReader`. */
  refused: number;
  /** The state that the store has, to tell by identity whether it must be written. */
  storedState: unknown;
  /** The length of its history as JSON, which stands in for the memory that it holds. */
  size: number;
  /** The length of the large values that it has met since `held` was measured. See `checkHeld`. */
  unmeasured: number;
  held: number;
}

export function liveRun(
  environment: Environment,
  { workflow, execution }: Resumed,
  runId: string,
  history: readonly RecordedEvent[],
  size: number,
  isWhole = true,
): LiveRun {
  const { limits } = environment;
  const made = { workflow, execution, history: isWhole ? history : undefined, limits, options: executionOptions };
  const run: LiveRun = {
    workflow,
    execution: environment.wrapExecution(made),
    runId,
    historyLength: history.length,
    tasks: new Map(),
    caller: undefined,
    refused: 0,
    storedState: history.length === 0 ? null : undefined,
    size,
    unmeasured: isWhole ? 0 : size,
    held: 0,
  };
  if (history.length > 0) findTasks(run);
  return run;
}

/** Whether it could fill batch after batch by itself. */
export function isWide({ execution, tasks }: LiveRun): boolean {
  return tasks.size > widestTurn || execution.isPaused;
}

/** After a replay. A failed run's tasks went with its end, and `retry()` schedules them anew. */
export function findTasks({ execution, tasks }: LiveRun): void {
  tasks.clear();
  if (!execution.isFailed) for (const { key, seq } of execution.runningActivities()) tasks.set(key, seq);
}
