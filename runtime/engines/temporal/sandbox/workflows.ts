/** The entry of the bundle that runs in Temporal's sandbox. Nothing that it imports may import `node:`. */
import {
  ApplicationFailure,
  CancellationScope,
  CancelledFailure,
  condition,
  makeContinueAsNewFunc,
  ParentClosePolicy,
  patched,
  scheduleActivity,
  setDefaultSignalHandler,
  startChild,
  uuid4,
  workflowInfo,
} from '@temporalio/workflow';
import { idempotencyKey } from '../../../core/derive.js';
import { chooseVersion } from '../../../core/execution.js';
import type { Json } from '../../../data/json.js';
import type { Program, Workflow } from '../../../workflow/program.js';
import type { EventMessage, Launch, Message, SendErrand } from '../../delegated/protocol.js';
import { toLabel } from '../../delegated/results.js';
import { type Conclusion, DelegatedRun } from '../../delegated/run.js';
import { versionsByName } from '../../delegated/versions.js';
import {
  checkEndedActivity,
  type Forwarding,
  forwardWorkflow,
  type Memo,
  originOf,
  type Settings,
  signals,
} from '../wire.js';
import { runErrand, TemporalEffects } from './effects.js';
import { Publisher } from './publisher.js';

/** A Temporal workflow for each of the program's, under its own name. */
export function defineWorkflows(program: Program, settings: Settings): object {
  const defined: Record<string, unknown> = Object.create(null);
  for (const [name, versions] of versionsByName(program.workflows)) {
    if (!settings.workflows.includes(name)) continue;
    defined[name] = (input: Json = null, launch: Launch = {}): Promise<Json> => {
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
  let hasNews = false;
  const wake = (): void => {
    hasNews = true;
  };
  const effects = new TemporalEffects(settings, wake);
  const run = new DelegatedRun(workflowId, launch, settings.limits, effects, startTime.getTime());
  const publisher = new Publisher(run);
  listen(root, (message) => {
    run.receive(message);
    wake();
  });
  // Lets a cancellation that came before the first task be heard before the first step.
  await condition(() => true);

  for (;;) {
    hasNews = false;
    if (run.canBegin) run.begin(pin(versions, input), runId, input);
    run.advance();
    if (run.hasEnded && effects.owedCalls === 0) break;
    effects.flush();
    publisher.publish();
    await condition(() => hasNews);
  }
  // Nothing is awaited after the last look, so no event slips in between.
  for (let forwarded = 0, sends = orphansOf(run); sends.length > forwarded; sends = orphansOf(run)) {
    await startForwarding(sends, forwarded);
    forwarded = sends.length;
  }
  publisher.publish();
  return end(run.conclude(), run);
}

function listen(root: CancellationScope, receive: (message: Message) => void): void {
  // Temporal does not tell a workflow why it is cancelled, so the client signals the reason first.
  let reason: string | undefined;
  setDefaultSignalHandler((name, data = null, details) => {
    if (name === signals.cancelReason) reason ??= String(data);
    else if (name === signals.suspend) receive({ type: 'suspend' });
    else if (name === signals.resume) receive({ type: 'resume' });
    else receive({ ...(details as Partial<EventMessage>), type: 'event', name, data: data as Json });
  });
  root.cancelRequested.catch(() => receive({ type: 'cancel', reason }));
}

/** The version is recorded as a patch marker, which replay can read at once and Temporal can search by. */
function pin(versions: readonly Workflow[], input: Json): Workflow {
  const isMarked = ({ signature }: Workflow): boolean => patched(`version:${signature.version}`);
  const candidates = workflowInfo().unsafe.isReplaying ? versions : [chooseVersion(versions, input)];
  const pinned = candidates.find(isMarked);
  if (pinned) return pinned;
  throw new Error('This worker lacks the version that the instance is on. Deploy its frozen file under released/.');
}

/** The events that were raised with `orStart` and have stayed unread, as sends to the instance that comes next. */
function orphansOf(run: DelegatedRun): SendErrand[] {
  const { workflowId: id, workflowType: workflow, runId } = workflowInfo();
  const orphans = run.unread().filter(({ orStart }) => orStart);
  if (orphans.length === 0 || run.conclude().status === 'Continued') return [];
  return orphans.map(({ name, data, orStart }, index) => {
    const eventId = idempotencyKey(runId, `${forwardWorkflow}[${index}]`);
    return { type: 'send', workflow, id, name, data, orStart, eventId };
  });
}

async function startForwarding(sends: readonly SendErrand[], from: number): Promise<void> {
  const { workflowId: id, runId } = workflowInfo();
  await startChild<typeof forward>(forwardWorkflow, {
    workflowId: `${forwardWorkflow}:${runId}:${from}`,
    args: [{ after: { id, runId }, sends: sends.slice(from) }],
    parentClosePolicy: ParentClosePolicy.ABANDON,
  });
}

async function forward({ after, sends }: Forwarding): Promise<void> {
  const retry = { initialInterval: '100ms', maximumInterval: '1m' } as const;
  await scheduleActivity(checkEndedActivity, [after], { startToCloseTimeout: '20s', retry });
  for (const send of sends) {
    const refusal = await runErrand(send);
    if (refusal) throw ApplicationFailure.nonRetryable(toLabel(refusal.message), refusal.name);
  }
}

function end(conclusion: Conclusion, run: DelegatedRun): Json | Promise<never> {
  if (conclusion.status === 'Completed') return conclusion.output;
  if (conclusion.status === 'Continued') {
    const { input, launch } = conclusion;
    const memo = {
      wfc: { ...run.view(), version: null, stage: null, eventIds: undefined },
      wfcOrigin: originOf(launch),
    } satisfies Memo;
    return makeContinueAsNewFunc<(input: Json, launch: Launch) => Promise<Json>>({ memo })(input, launch);
  }
  const { error } = conclusion;
  if (conclusion.status === 'Cancelled') throw new CancelledFailure(toLabel(error.message));
  throw ApplicationFailure.nonRetryable(toLabel(error.message), error.name, error);
}
