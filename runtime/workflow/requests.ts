/** Which request a `reply` answers, and when one that can get no reply is failed. */
import type { Fiber, HeldRequests } from '../core/fiber.js';
import type { StepSite } from '../core/operation.js';
import type { OpenRequests, Run } from '../core/run.js';
import { Fault, Jump, type Signal } from '../core/signals.js';
import type { ErrorDeclaration, RequestDeclaration } from '../data/declarations.js';
import type { Json } from '../data/json.js';
import type { ErrorRecord } from '../data/status.js';
import { validated } from './editable.js';

interface Held {
  readonly name: string;
  readonly id: string;
  readonly number: number;
  /** The last that its branch has raised since. */
  error?: ErrorRecord | undefined;
  /** An error or a cancellation has ended a branch that held it. */
  wasStopped?: boolean;
}

type Routes = ReadonlyMap<string, ReadonlySet<string>>;

/** `steps` has, for each request, the steps that may be entered between a wait that takes it and a reply. */
export function answering(steps: Readonly<Record<string, readonly string[]>>): (run: Run) => OpenRequests {
  const routes = new Map(Object.entries(steps).map(([name, ids]) => [name, new Set(ids)]));
  return (run) => new RunRequests(run, routes);
}

export function reply<Output>(
  site: StepSite,
  request: RequestDeclaration<string, unknown, Output>,
  output?: NoInfer<Output>,
): void {
  const subject = `The reply to ${request.name}`;
  answer(site, request.name, { output: validated(site, 'with', request.reply.output, output, subject) });
}

export function replyWithError<Data>(
  site: StepSite,
  request: RequestDeclaration,
  { name, data: type }: ErrorDeclaration<string, Data>,
  given?: NoInfer<Data>,
): void {
  const data = validated(site, 'data', type, given, `The data of ${name}`);
  answer(site, request.name, { error: { name, message: '', step: site.id, data } });
}

function answer(
  { run, fiber, id, key }: StepSite,
  name: string,
  reply: { output: Json } | { error: ErrorRecord },
): void {
  const held = heldBy(fiber, name);
  const isOpen = held && (run.requests as RunRequests).open.delete(held);
  run.journal.decide({ type: 'RequestAnswered', step: id, key, name, ...(isOpen && { request: held.id }), ...reply });
}

/** The last that was taken, by this branch or else by the nearest around it, whether or not it is still open. */
function heldBy(fiber: Fiber | undefined, name: string): Held | undefined {
  return fiber && (requestsOf(fiber)?.last.get(name) ?? heldBy(fiber.parent.owner, name));
}

function requestsOf(fiber: Fiber): BranchRequests | undefined {
  return fiber.requests as BranchRequests | undefined;
}

class RunRequests implements OpenRequests {
  readonly open = new Set<Held>();
  count = 0;

  constructor(
    private readonly run: Run,
    private readonly routes: Routes,
  ) {}

  hold(fiber: Fiber, name: string, id: string): void {
    // One that was cut off from its reply would otherwise get the reply that is meant for this one.
    for (let around = fiber.parent.owner; around; around = around.parent.owner) {
      const earlier = requestsOf(around)?.last.get(name);
      if (earlier && troubleOf(earlier) > 0) this.fail(earlier);
    }
    const held = { name, id, number: ++this.count };
    this.open.add(held);
    this.give(fiber, held);
  }

  give(fiber: Fiber, held: Held): void {
    const requests = requestsOf(fiber) ?? new BranchRequests(this, fiber);
    const earlier = requests.last.get(held.name);
    if (earlier) this.fail(earlier);
    requests.last.set(held.name, held);
    fiber.requests = requests;
  }

  noteError(error: ErrorRecord): void {
    for (let fiber: Fiber | undefined = this.run.scheduler.current; fiber; fiber = fiber.parent.owner) {
      for (const held of requestsOf(fiber)?.last.values() ?? []) held.error = error;
    }
  }

  failSince(fiber: Fiber, count: number): void {
    for (const held of requestsOf(fiber)?.last.values() ?? []) if (held.number > count) this.fail(held);
  }

  failAll(name: string, message: string): void {
    for (const held of this.open) this.fail(held, { name, message, step: '', data: null });
  }

  /** The fiber of the handlers is neither the root nor under it, and its requests are settled as each handler ends. */
  mayReplyAfter(fiber: Fiber, { name }: Held, step: string): boolean {
    return (!fiber.parent.owner && fiber !== this.run.root) || this.routes.get(name)?.has(step) === true;
  }

  fail(held: Held, error = held.error ?? stopped): void {
    if (this.open.delete(held))
      this.run.journal.note({ type: 'RequestFailed', name: held.name, request: held.id, error });
  }
}

const stopped: ErrorRecord = {
  name: 'Cancelled',
  message: 'The steps that took the request were cancelled before they replied',
  step: '',
  data: null,
};

class BranchRequests implements HeldRequests {
  /** By name. One that has been answered stays, so that a second reply cannot reach another caller. */
  readonly last = new Map<string, Held>();

  constructor(
    private readonly all: RunRequests,
    private readonly fiber: Fiber,
  ) {}

  enter(step: string): void {
    for (const held of this.last.values()) if (!this.all.mayReplyAfter(this.fiber, held, step)) this.all.fail(held);
  }

  end(cause: Signal | undefined): boolean {
    const open = [...this.last.values()].filter((held) => this.all.open.has(held));
    if (cause !== undefined && (this.fiber.cancelled || !(cause instanceof Jump))) {
      for (const held of open) {
        held.wasStopped = true;
        held.error = cause instanceof Fault ? cause.error : undefined;
      }
    }
    return open.length > 0;
  }

  handOver(): void {
    const { all } = this;
    const { owner } = this.fiber.parent;
    for (const held of this.last.values()) {
      if (!owner || !all.open.has(held)) continue;
      const other = heldBy(owner, held.name);
      // The owner's next reply is meant for the one whose steps went as planned.
      if (other && all.open.has(other) && troubleOf(held) > troubleOf(other)) all.fail(held);
      else all.give(owner, held);
    }
  }
}

function troubleOf({ wasStopped, error }: Held): number {
  return wasStopped ? 2 : Number(error !== undefined);
}
