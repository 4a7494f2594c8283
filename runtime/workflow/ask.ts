import { requestId } from '../core/derive.js';
import type { Fiber, Steps } from '../core/fiber.js';
import type { Answer } from '../core/history.js';
import { Operation, type StepSite } from '../core/operation.js';
import { cancellation } from '../core/signals.js';
import { fromStored } from '../core/values.js';
import type { RequestDeclaration, Retry, Signature } from '../data/declarations.js';
import type { Json } from '../data/json.js';
import type { Waiting } from '../data/status.js';
import { policyOf, retryBlock } from './retry.js';
import { type Compensation, compensated } from './saga.js';
import { type Message, messageFor, type SendOptions } from './send.js';
import { awaitExpiry } from './timer.js';

export interface AskOptions<Input, Payload, Output, Seen> extends SendOptions<Input, Payload> {
  /** No name is bound to it, so any version of the receiver will do, whatever it replies. */
  readonly ignoresOutput?: true;
  readonly retry?: Retry;
  readonly compensate?: Compensation<Output, Seen>;
}

class Asking extends Operation<Answer> {
  private readonly id: string;

  constructor(
    site: StepSite,
    private readonly message: Message,
    private readonly hasUndo: boolean,
  ) {
    super(site);
    this.id = requestId(site.run.runId, site.key);
  }

  override get input(): Json {
    return this.message.data;
  }

  override get effect(): 'message' {
    return 'message';
  }

  waiting(): Waiting[] {
    return [this.describe('request', this.message.name)];
  }

  override expects({ type }: Answer): boolean {
    return type === 'AskAnswered' || type === 'AskFailed';
  }

  protected override accept(answer: Answer): void {
    this.settle(answer);
  }

  /** With an undo, it must learn whether there is something to undo. */
  override cancel(woken: Fiber[]): void {
    this.abandon();
    if (!this.hasUndo) super.cancel(woken);
  }

  override restart(): void {
    const { run, fiber } = this.site;
    if (fiber.stopping && !run.kept.has(this.key)) this.abandon();
    else this.begin();
  }

  protected request(): void {
    const { run, fiber, id: step } = this.site;
    const { id, key, message } = this;
    const request = Number.isFinite(fiber.deadline) ? { id, until: Math.floor(fiber.deadline) } : { id };
    run.journal.decide({ type: 'AskScheduled', step, key, ...message, request });
  }

  private abandon(): void {
    const { site, key, message, id } = this;
    site.run.journal.decide({ type: 'AskAbandoned', step: site.id, key, to: message.to, request: id });
  }
}

/** The step `ask`. Each attempt is a request of its own, since it follows one that has failed. */
export function* ask<Input, Payload, Output, Seen = undefined>(
  site: StepSite,
  target: Signature<Input>,
  request: RequestDeclaration<string, Payload, Output>,
  options: AskOptions<NoInfer<Input>, NoInfer<Payload>, NoInfer<Output>, Seen>,
): Steps<Output> {
  const { run, fiber, id } = site;
  const { retry, compensate } = options;
  const policy = policyOf(site, retry);
  if (fiber.limit?.expired) yield* awaitExpiry(site);
  const once = (): Steps<Output> => askOnce({ run, fiber, id, key: run.enter(fiber, id) }, target, request, options);
  const attempts = retry ? (): Steps<Output> => retryBlock(site, policy, once) : once;
  return yield* compensate ? compensated(site, compensate, attempts, true) : attempts();
}

function* askOnce<Output, Seen>(
  site: StepSite,
  target: Signature,
  request: RequestDeclaration<string, unknown, Output>,
  options: AskOptions<unknown, unknown, Output, Seen>,
): Steps<Output> {
  const { run, fiber, id: step, key } = site;
  const message = messageFor(site, 'AskScheduled', target, request, options);
  const answer = yield* new Asking(site, message, options.compensate !== undefined).result();
  if (answer.type === 'AskAnswered') {
    const type = options.ignoresOutput ? undefined : request.reply.output;
    return fromStored(run, type, answer.output, { step, key, subject: `reply to ${request.name}` });
  }
  throw fiber.stopping || answer.type !== 'AskFailed' ? cancellation : run.fault(step, answer.error, run.origin(key));
}
