import { childId } from '../core/derive.js';
import type { Fiber, Steps } from '../core/fiber.js';
import type { Answer, ChildScheduled } from '../core/history.js';
import { Operation, type StepSite } from '../core/operation.js';
import { firstKeyOf, placeOf, renewedKey } from '../core/retry-plan.js';
import { cancellation, Fault } from '../core/signals.js';
import { fromStored, toBare } from '../core/values.js';
import { toPayload } from '../data/data-type.js';
import type { Retry, Signature } from '../data/declarations.js';
import { checkInstanceId } from '../data/instance-id.js';
import type { Json } from '../data/json.js';
import type { Waiting } from '../data/status.js';
import { editable, raisingAsRecorded } from './editable.js';
import { isSpared } from './hold.js';
import { policyOf, retryBlock } from './retry.js';
import { type Compensation, compensated } from './saga.js';
import { awaitExpiry } from './timer.js';

export interface ChildOptions<Result, Seen> {
  readonly instanceId?: string;
  /** No name is bound to it, so any version of the child will do, whatever it gives. */
  readonly ignoresOutput?: true;
  readonly retry?: Retry;
  readonly compensate?: Compensation<Result, Seen>;
}

type Child = Pick<ChildScheduled, 'workflow' | 'id' | 'input' | 'detach' | 'depth' | 'supersedes'>;

class ChildRun extends Operation<Answer> {
  private readonly mark = this.site.run.trail?.mark(this.site.fiber);

  constructor(
    site: StepSite,
    private readonly child: Child,
  ) {
    super(site);
  }

  override get input(): Json {
    return this.child.input;
  }

  override get effect(): 'child' {
    return 'child';
  }

  waiting(): Waiting[] {
    return [this.describe('child', this.child.id)];
  }

  override expects({ type }: Answer): boolean {
    return type === 'ChildFailed' || type === (this.child.detach ? 'ChildDetached' : 'ChildCompleted');
  }

  protected override accept(answer: Answer): void {
    this.settle(answer);
  }

  override restart(): void {
    const { run, fiber, id: step } = this.site;
    const { key, child } = this;
    const mayOweCleanUp = fiber.stopping && !child.detach && run.inDoubt?.has(key) && !run.kept.has(key);
    if (!mayOweCleanUp || run.journal.isFormat1) super.restart();
    else run.journal.decide({ type: 'ChildScheduled', step, key, ...child, cleansUp: true });
  }

  /** The child unwinds first, and its end wakes the fiber. One that is spared goes on, and is found again. */
  override cancel(woken: Fiber[]): void {
    const { site, key, child } = this;
    const { run } = site;
    if (isSpared(run, `${key}:child`, this.mark)) super.cancel(woken);
    else run.journal.decide({ type: 'ChildCancelRequested', step: site.id, key, id: child.id });
  }

  protected override get blocks(): boolean {
    return this.child.detach === true;
  }

  protected request(): void {
    this.site.run.journal.decide({ type: 'ChildScheduled', step: this.site.id, key: this.key, ...this.child });
  }
}

/** Gives the child's output, or with `detach` its id. */
export function* runChild<Result, Seen>(
  site: StepSite,
  signature: Signature,
  value: unknown,
  options: ChildOptions<Result, Seen> & { readonly detach?: true },
): Steps<Result> {
  const { run, fiber, id } = site;
  const { retry, compensate, detach, ignoresOutput } = options;
  const instanceId = editable(site, 'instanceId', options.instanceId);
  const policy = policyOf(site, retry);
  if (fiber.limit?.expired) yield* awaitExpiry(site);
  const input = raisingAsRecorded(site, 'input', () =>
    toPayload(signature.input, value, `The input of ${signature.name}`, run.limits, run.copies),
  );

  const request: Request = { input: input ?? null, instanceId, detach, ignoresOutput };
  const once = (): Steps<Result> => startChild({ run, fiber, id, key: run.enter(fiber, id) }, signature, request);
  const attempts = retry ? (): Steps<Result> => retryBlock(site, policy, once) : once;
  return yield* compensate ? compensated(site, compensate, attempts, true) : attempts();
}

/** What the attempts of one step share. */
interface Request {
  input: Json;
  instanceId: string | undefined;
  readonly detach: true | undefined;
  readonly ignoresOutput: true | undefined;
}

function* startChild<Result>(site: StepSite, signature: Signature, request: Request): Steps<Result> {
  const { run, fiber, id: step, key } = site;
  const id = idOf(site, signature, request);
  const { input, detach, ignoresOutput } = request;
  const lineage = run.lineage.depthOfNew(site, signature.name, !detach);
  run.countStep(key);

  const supersedes = predecessorOf(site);
  const child = {
    workflow: signature.name,
    id,
    input,
    ...(detach && { detach }),
    ...lineage,
    ...(supersedes && { supersedes }),
  };
  const answer = yield* new ChildRun(site, child).result();
  if (answer.type === 'ChildCompleted') {
    const type = ignoresOutput ? undefined : signature.output;
    return fromStored(run, type, answer.output, { step, key, subject: `output of ${signature.name}` }) as Result;
  }
  if (answer.type !== 'ChildFailed') return id as Result;
  // A cancelled child that failed instead did so in its clean-up, and that error takes the cancellation's place.
  if (fiber.stopping && answer.error.name === 'ChildStopped') throw cancellation;
  run.failedChildren = (run.failedChildren ?? new Map()).set(placeOf(key), id);
  const fault = run.fault(step, answer.error, run.origin(key));
  throw answer.isOwn && fiber.stopping ? new Fault(fault.error, fault.origin, false) : fault;
}

/** The id of the child that this step started before `retry()` had it done again, or in its last attempt. */
function predecessorOf({ run, key }: StepSite): string | undefined {
  if (!run.rerun && !run.failedChildren) return undefined;
  const first = firstKeyOf(key);
  const times = run.rerun?.renewed.get(first);
  const failed = run.failedChildren?.get(placeOf(key));
  run.failedChildren?.delete(placeOf(key));
  if (failed || !times) return failed;
  for (let before = times - 1; before >= 0; before--) {
    const earlier = run.earlierRequests?.get(renewedKey(first, before));
    if (earlier?.type === 'ChildScheduled') return earlier.id;
  }
  return undefined;
}

/** Its parent's steps would look for it under an id that follows from work which has been done again. */
function noteOtherId({ run }: StepSite, signature: Signature, request: Request, id: string): void {
  try {
    const other = request.instanceId ?? signature.instanceId?.(toBare(request.input));
    if (other !== undefined && other !== id) run.rerun?.childIds.set(other, id);
  } catch {
    // It has an id already.
  }
}

/** An `instanceId` or a type may have been edited since, and a cancel or a retry must be for the recorded child. */
function idOf(site: StepSite, signature: Signature, request: Request): string {
  const { run, key } = site;
  const recorded = run.requestOf(key);
  if (recorded?.type === 'ChildScheduled' && recorded.workflow === signature.name) {
    // After undone work it is the same child, but its input may be another.
    if (!run.rerun || recorded === run.journal.peek(key)) request.input = recorded.input;
    if (run.rerun) noteOtherId(site, signature, request, recorded.id);
    request.instanceId &&= recorded.id;
    return recorded.id;
  }
  const derived = (): string => childId(run.runId, key);
  const given = (): unknown => request.instanceId ?? signature.instanceId?.(toBare(request.input));
  return raisingAsRecorded(site, 'id', () => checkInstanceId(given() ?? derived())) ?? derived();
}
