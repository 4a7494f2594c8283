/** What a run's turns leave in its instance's row. */
import { stopped } from '../../client/endings.js';
import type { Ending } from '../../core/history.js';
import { lineageFrom } from '../../core/lineage.js';
import { Stall } from '../../core/stall.js';
import { causesInLine } from '../../data/causes.js';
import type { Search } from '../../data/search.js';
import { mostWaitsShown } from '../../workflow/execution.js';
import type { Batch } from '../batch/batch.js';
import { continueAsNew, finish, goOnFromEarlier } from '../calls/lifecycle.js';
import { Unreadable } from '../encryption/unreadable.js';
import { digest } from '../find/search-values.js';
import { mostUnreadShown, setDetail } from '../instance/details.js';
import { isRescued } from '../instance/holds.js';
import type { Instance } from '../instance/instance.js';
import type { WorkerContext } from './context.js';
import type { LiveRun } from './live-run.js';

const mostWorkersRemembered = 16;

/** Copies what `describe()` shows to the row, so that reading it needs no code. */
export function publish(batch: Batch, instance: Instance, run: LiveRun, search: Search | undefined): void {
  const { details } = instance;
  const { stage, state, waitingFor: waits, unreadEvents, progress } = run.execution.snapshot();
  const holds = run.execution.holds((name) => isRescued(details, name));
  const waitingFor = holds ? [...holds.shown, ...waits].slice(0, mostWaitsShown) : waits;
  if (holds || details.held) {
    instance.transition(holds ? 'hold' : 'turn');
    details.held = holds && { count: holds.count, ways: holds.ways };
    details.error = holds?.error;
  }
  setDetail(details, 'stage', stage ?? undefined);
  details.waitingFor = waitingFor;
  details.progress = progress;
  if (details.hasQueuedTasks || details.hasReports) {
    const count = waitingFor.reduce((sum, { kind }) => sum + Number(kind === 'activity'), 0);
    const calls = run.execution
      .runningActivities(count)
      .map(({ seq, key }) => (details.hasReports ? ([seq, key] as const) : seq));
    details.calls = count > 0 ? calls : undefined;
  }
  const oldest = unreadEvents > 0 && run.execution.unread(mostUnreadShown).map(({ seq }) => seq);
  setDetail(details, 'unread', oldest ? { count: unreadEvents, oldest } : undefined);
  setDetail(details, 'moreSteps', waitingFor.length < mostWaitsShown ? undefined : run.execution.waitingSteps());
  if (search?.id !== details.search?.[0] || (search && state !== run.storedState)) {
    details.search = search?.valuesOf(run.execution.input, state, digest);
  }
  if (state !== null && state !== run.storedState) instance.setPayload('state', batch.blobs.encoder.value(state, true));
  run.storedState = state;
}

/** A fault of any other kind also stops this instance alone, with its history as it was. */
export function stall(batch: Batch, instance: Instance, context: WorkerContext, thrown: unknown): void {
  const { row, details } = instance;
  const remedy = thrown instanceof Unreadable ? 'Restore that and start a worker, or terminate it.' : undefined;
  const { error } =
    thrown instanceof Stall ? thrown : new Stall('', `The workflow could not be run: ${thrown}`, remedy);
  instance.transition('stall');
  row.owner = null;
  details.error = error;
  details.stalledFor = [...(details.stalledFor ?? []), context.id].slice(-mostWorkersRemembered);
  warn(batch, instance, context, error.step, 'The instance is stalled.', ` ${error.message}`);
}

/** Gives what is left to do, if that has to read. */
export function end(
  batch: Batch,
  instance: Instance,
  context: WorkerContext,
  ending: Ending,
  { execution }: LiveRun,
): (() => Promise<void>) | undefined {
  const unread = execution.unread();
  switch (ending.type) {
    case 'WentBack':
      return goOnFromEarlier(batch, instance);
    case 'WorkflowContinued':
      instance.details.lineage = lineageFrom(ending);
      return continueAsNew(batch, instance, ending.input, unread);
    case 'WorkflowCompleted':
      return finish(batch, instance, { status: 'Completed', output: ending.output }, unread);
    case 'WorkflowCancelled':
      return finish(batch, instance, stopped('Cancelled', ending.reason), unread);
    case 'WorkflowFailed': {
      const { error, retry, call } = ending;
      const { cleanUpSteps } = execution;
      const owesUndo = ending.owesUndos ?? error.name === 'CompensationFailed';
      if (retry && (owesUndo || !instance.details.isSuperseded)) instance.details.retryable = true;
      instance.details.failure = { call, cleanUpSteps, ...(owesUndo && { owesUndos: true }) };
      const why = `: ${error.message}${causesInLine(error.cause)}`;
      warn(batch, instance, context, error.step, `The instance has failed. ${error.name}`, why);
      return finish(batch, instance, { status: 'Failed', error }, unread, !ending.followsCancellation);
    }
  }
}

/** `why` may quote data. */
export function warn(
  batch: Batch,
  { row }: Instance,
  { logger }: WorkerContext,
  step: string,
  what: string,
  why = '',
): void {
  const message = why && batch.environment.store.isEncrypted ? `${what} ("wfc describe" says why)` : what + why;
  // The id is read after the commit, by when a failed instance may have been set aside.
  batch.afterCommit(() => logger.warn({ workflow: row.workflow, instanceId: row.id, step }, message));
}
