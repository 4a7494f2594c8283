/** The entry of the bundle that runs in Temporal's sandbox. Nothing that it imports may import `node:`. */

import {
  ApplicationFailure,
  CancellationScope,
  CancelledFailure,
  condition,
  makeContinueAsNewFunc,
  setDefaultSignalHandler,
  uuid4,
  workflowInfo,
} from '@temporalio/workflow';
import type { Json } from '../../../data/json.js';
import type { Program, Workflow } from '../../../workflow/program.js';
import { versionsByName } from '../../../workflow/versions.js';
import type { Launch, Message } from '../../delegated/protocol.js';
import { toLabel } from '../../delegated/results.js';
import { type Conclusion, DelegatedRun } from '../../delegated/run.js';
import { eventOf, forwardWorkflow, type Memo, originOf, type Settings, signals } from '../wire.js';
import { TemporalEffects } from './effects.js';
import { HistoryGuard } from './history-guard.js';
import { pin } from './pin.js';
import { Publisher } from './publisher.js';
import { forward, UnreadEvents } from './unread-events.js';

/** A Temporal workflow for each of the program's, under its own name. */
export function defineWorkflows(program: Program, settings: Settings): object {
  const defined: Record<string, unknown> = Object.create(null);
  for (const [name, versions] of versionsByName(program.workflows)) {
    if (!settings.workflows.includes(name)) continue;
    defined[name] = (input: Json = null, launch: Launch = {}): Promise<Json> => {
      // Temporal runs the one called `default` for any type that it does not know.
      const { workflowType } = workflowInfo();
      if (workflowType !== name) throw new TypeError(`This worker has no workflow ${JSON.stringify(workflowType)}`);
      const root = CancellationScope.current();
      return CancellationScope.nonCancellable(() => runWorkflow(versions, input, launch, settings, root));
    };
  }
  defined[forwardWorkflow] = forward;
  return defined;
}

async function runWorkflow(
  versions: readonly Workflow[],
  input: Json,
  launch: Launch,
  settings: Settings,
  root: CancellationScope,
): Promise<Json> {
  const { workflowId, startTime } = workflowInfo();
  // Unlike Temporal's run id, this survives a reset, so that repeated calls keep their idempotency keys.
  const runId = uuid4();
  let hasInput = false;
  const wake = (): void => {
    hasInput = true;
  };
  const effects = new TemporalEffects(settings, wake);
  const run = new DelegatedRun(workflowId, launch, settings.limits, effects, startTime.getTime());
  const publisher = new Publisher(run);
  const guard = new HistoryGuard(run);
  listen(root, (message) => {
    guard.signals++;
    run.receive(message);
    wake();
  });
  // Lets a cancellation that came before the first task be heard before the first step.
  await condition(() => true);

  for (let takesTasksWhole = false; ; ) {
    hasInput = false;
    guard.check();
    if (run.canBegin) {
      const { workflow, fingerprint } = pin(versions, input);
      run.begin(workflow, fingerprint, runId, input);
      // A run of format 1 gave signals their turns apart, and must issue the commands that it did.
      takesTasksWhole = fingerprint !== undefined;
    }
    run.advance();
    if (run.hasEnded && effects.abandonedCalls === 0) break;
    effects.flush();
    publisher.publish();
    await condition(() => hasInput);
    if (takesTasksWhole) await restOfTask();
  }
  // Nothing is awaited after the last look, so no event slips in between.
  const unread = new UnreadEvents(run);
  while (unread.areLeft) await unread.forwardSome();
  publisher.publish();
  return end(run.conclude(), run);
}

/** A signal wakes the run before the task's timers have been heard. A condition is tried again once they have. */
function restOfTask(): Promise<void> {
  let looks = 0;
  return condition(() => looks++ > 0);
}

function listen(root: CancellationScope, receive: (message: Message) => void): void {
  // Temporal does not tell a workflow why or by whom it is cancelled, so the client signals first, and a parent does not.
  let reason: string | undefined;
  let by: string | undefined;
  const nameIn = (given: unknown): string | undefined => (typeof given === 'string' ? given : undefined);
  setDefaultSignalHandler((name, data, details) => {
    const event = eventOf(name, data, details);
    if (event) receive(event);
    else if (name === signals.cancelReason)
      [reason, by] = reason === undefined ? [String(data), nameIn(details)] : [reason, by];
    else
      receive({
        type: name === signals.suspend ? 'suspend' : name === signals.adopt ? 'adopt' : 'resume',
        by: nameIn(data),
      });
  });
  root.cancelRequested.catch(() => {
    const isByParent = reason === undefined && workflowInfo().parent !== undefined;
    receive({ type: 'cancel', reason: reason || undefined, by, ...(isByParent && { byParent: true }) });
  });
}

function end(conclusion: Conclusion, run: DelegatedRun): Json | Promise<never> {
  if (conclusion.status === 'Completed') return conclusion.output;
  if (conclusion.status === 'Continued') {
    const { input, launch } = conclusion;
    const memo = {
      wfc: { ...run.view(), version: null, stage: null, isFull: undefined, eventIds: undefined },
      wfcOrigin: originOf(launch),
    } satisfies Memo;
    return makeContinueAsNewFunc<(input: Json, launch: Launch) => Promise<Json>>({ memo })(input, launch);
  }
  const { error, isOwn } = conclusion;
  if (conclusion.status === 'Cancelled') throw new CancelledFailure(toLabel(error.message));
  throw ApplicationFailure.nonRetryable(toLabel(error.message), error.name, error, { isOwn });
}
