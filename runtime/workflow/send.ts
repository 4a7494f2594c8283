import type { Steps } from '../core/fiber.js';
import type { Answer, SendScheduled } from '../core/history.js';
import { Operation, type StepSite } from '../core/operation.js';
import { toPayload } from '../data/data-type.js';
import type { EventDeclaration, Signature } from '../data/declarations.js';
import { checkInstanceId } from '../data/instance-id.js';
import type { Waiting } from '../data/status.js';
import { raisingAsRecorded } from './editable.js';
import { awaitExpiry } from './timer.js';

export interface SendOptions<Input, Payload> {
  readonly to: string;
  readonly with?: Payload;
  /** Its presence counts: for a workflow with no input, it is `null`. */
  readonly orStart?: Input | null;
}

export type Message = Omit<SendScheduled, 'type' | 'step' | 'key'>;

class Sending extends Operation<Answer> {
  constructor(
    site: StepSite,
    private readonly message: Message,
  ) {
    super(site);
  }

  override get effect(): 'message' {
    return 'message';
  }

  override get input(): unknown {
    return this.message.data;
  }

  waiting(): Waiting[] {
    return [];
  }

  override expects({ type }: Answer): boolean {
    return type === 'EventSent' || type === 'SendFailed';
  }

  protected override accept(answer: Answer): void {
    this.settle(answer);
  }

  protected override get blocks(): boolean {
    return true;
  }

  protected request(): void {
    this.site.run.journal.decide({ type: 'SendScheduled', step: this.site.id, key: this.key, ...this.message });
  }
}

export function* send(
  site: StepSite,
  target: Signature,
  event: EventDeclaration,
  options: SendOptions<unknown, unknown>,
): Steps {
  const { run, fiber } = site;
  if (fiber.limit?.expired) yield* awaitExpiry(site);
  const message = messageFor(site, 'SendScheduled', target, event, options);
  const answer = yield* new Sending(site, message).result();
  if (answer.type === 'SendFailed') throw run.fault(site.id, answer.error, run.origin(site.key));
}

/** Counts the step, and gives what it sends: as history has it, if it does. */
export function messageFor(
  site: StepSite,
  type: 'SendScheduled' | 'AskScheduled',
  target: Signature,
  event: EventDeclaration,
  options: SendOptions<unknown, unknown>,
): Message {
  const { run } = site;
  const recorded = run.requestOf(site.key);
  const message =
    recorded?.type === type ? recorded : raisingAsRecorded(site, 'input', () => messageOf(run, target, event, options));
  const { to = options.to, data = null, orStart: start } = message ?? {};
  const lineage = 'orStart' in options ? run.lineage.depthOfNew(site, target.name, false) : undefined;
  const orStart = start && { input: start.input, ...lineage };
  run.countStep(site.key);
  return { workflow: target.name, to, name: event.name, data, ...(orStart && { orStart }) };
}

function messageOf(
  { limits, copies, rerun }: StepSite['run'],
  target: Signature,
  event: EventDeclaration,
  options: SendOptions<unknown, unknown>,
): Pick<Message, 'to' | 'data' | 'orStart'> {
  return {
    to: checkInstanceId(rerun?.childIds.get(options.to) ?? options.to),
    data: toPayload(event.payload, options.with, `The payload of ${event.name}`, limits, copies),
    ...('orStart' in options && {
      orStart: { input: toPayload(target.input, options.orStart, `The input of ${target.name}`, limits, copies) },
    }),
  };
}
