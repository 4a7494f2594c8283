import { childId } from '../core/derive.js';
import type { Steps } from '../core/fiber.js';
import type { Answer, ChildScheduled } from '../core/history.js';
import { Operation, type StepSite } from '../core/operation.js';
import { cancellation } from '../core/signals.js';
import { fromStored, toBare } from '../core/values.js';
import { toPayload } from '../data/data-type.js';
import type { RetryPolicy, Signature } from '../data/declarations.js';
import { checkInstanceId } from '../data/instance-id.js';
import type { Json } from '../data/json.js';
import type { Waiting } from '../data/status.js';
import { retryBlock } from './retry.js';
import { type Compensation, compensated } from './saga.js';
import { awaitExpiry } from './timer.js';

export interface ChildOptions<Result, Seen> {
  readonly instanceId?: string;
  readonly retry?: RetryPolicy;
  readonly compensate?: Compensation<Result, Seen>;
}

type Child = Pick<ChildScheduled, 'workflow' | 'id' | 'input' | 'detach'>;

class ChildRun extends Operation<Answer> {
  constructor(
    site: StepSite,
    private readonly child: Child,
  ) {
    super(site);
  }

  waiting(): Waiting[] {
    return [this.describe('child', this.child.id)];
  }

  override expects({ type }: Answer): boolean {
    return type === 'ChildFailed' || type === (this.child.detach ? 'ChildDetached' : 'ChildCompleted');
  }

  override accept(answer: Answer): void {
    this.settle(answer);
  }

  /** The child unwinds first, and its end wakes the fiber. */
  override cancel(): void {
    const { site, key, child } = this;
    site.run.journal.decide({ type: 'ChildCancelRequested', step: site.id, key, id: child.id });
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
  if (fiber.limit?.expired) yield* awaitExpiry(site);
  const input = toPayload(signature.input, value, `The input of ${signature.name}`, run.limits);

  const once = (): Steps<Result> => startChild({ run, fiber, id, key: id + fiber.path }, signature, input, options);
  const { retry, compensate } = options;
  const attempts = retry ? (): Steps<Result> => retryBlock(site, retry, once) : once;
  return yield* compensate ? compensated(site, compensate, attempts, true) : attempts();
}

function* startChild<Result>(
  site: StepSite,
  signature: Signature,
  input: Json,
  { instanceId, detach }: { readonly instanceId?: string; readonly detach?: true },
): Steps<Result> {
  const { run, fiber, key } = site;
  // The child's own `instanceId` may have changed since, and it is the recorded child that a cancel must reach.
  const recorded = run.journal.peek(key);
  const id =
    recorded?.type === 'ChildScheduled'
      ? recorded.id
      : checkInstanceId(instanceId ?? signature.instanceId?.(toBare(input)) ?? childId(run.runId, key));
  run.countStep(key);

  const answer = yield* new ChildRun(site, { workflow: signature.name, id, input, ...(detach && { detach }) }).result();
  if (answer.type === 'ChildCompleted') {
    return fromStored(signature.output, answer.output, site.id, `output of ${signature.name}`) as Result;
  }
  if (answer.type !== 'ChildFailed') return id as Result;
  // A cancelled child that failed instead did so in its clean-up, and that error takes the cancellation's place.
  if (fiber.stopping && answer.error.name === 'ChildStopped') throw cancellation;
  throw run.fault(site.id, answer.error, run.origin(true));
}
