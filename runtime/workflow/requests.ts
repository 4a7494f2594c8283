/** Which request a `reply` answers, and when one that can get no reply is failed. */
import type { Fiber, HeldRequests, Parent } from '../core/fiber.js';
import type { StepSite } from '../core/operation.js';
import type { OpenRequests, Run } from '../core/run.js';
import { Fault, Jump, type Signal } from '../core/signals.js';
import type { ErrorDeclaration, RequestDeclaration } from '../data/declarations.js';
import type { Json } from '../data/json.js';
import type { ErrorRecord } from '../data/status.js';
import { validated } from './editable.js';
import { Route, type RouteTable } from './request-route.js';

interface Held {
  readonly name: string;
  readonly id: string;
  readonly number: number;
  readonly route: Route;
  /** The last that its branch has raised since. */
  error?: ErrorRecord | undefined;
  /** An error or a cancellation has ended a branch that held it. */
  wasStopped?: boolean;
  /** Steps that might have replied have been cancelled. */
  metCancellation?: boolean;
  /** By their block, the running branches under its holder from which no reply can follow. */
  lost?: Map<Parent, Set<Fiber>>;
}

export function answering(tables: Readonly<Record<string, RouteTable>>): (run: Run) => OpenRequests {
  const routes = new Map(Object.entries(tables).map(([name, table]) => [name, new Route(table)]));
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
  const answered = { type: 'RequestAnswered', step: id, key, name, ...reply } as const;
  run.journal.decide(isOpen ? { request: held.id, ...answered } : answered);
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
    readonly run: Run,
    private readonly routes: ReadonlyMap<string, Route>,
  ) {}

  hold(fiber: Fiber, name: string, id: string): void {
    // One that was cut off from its reply would otherwise get the reply that is meant for this one.
    for (const earlier of requestsOf(fiber)?.inReach() ?? []) {
      if (earlier.name === name && (troubleOf(earlier) > 0 || earlier.metCancellation)) this.fail(earlier);
    }
    const held = { name, id, number: ++this.count, route: this.routes.get(name) ?? new Route([]) };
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

  noteError(step: string, error: ErrorRecord): void {
    requestsOf(this.run.scheduler.current)?.raised(step, error);
  }

  failSince(fiber: Fiber, count: number): void {
    for (const held of requestsOf(fiber)?.last.values() ?? []) if (held.number > count) this.fail(held);
  }

  failAll(name: string, message: string): void {
    for (const held of this.open) this.fail(held, { name, message, step: '', data: null });
  }

  fail(held: Held, error = this.reasonFor(held)): void {
    if (this.open.delete(held))
      this.run.journal.note({ type: 'RequestFailed', name: held.name, request: held.id, error });
  }

  private reasonFor({ error, wasStopped, metCancellation }: Held): ErrorRecord {
    return error ?? this.run.handlerFault?.error ?? (wasStopped || metCancellation ? cancelled : unanswered);
  }
}

const cancelled: ErrorRecord = {
  name: 'Cancelled',
  message: 'The steps that took the request were cancelled before they replied',
  step: '',
  data: null,
};

const unanswered: ErrorRecord = {
  name: 'NoReply',
  message: 'The workflow took the request, and went past every step that could have replied to it',
  step: '',
  data: null,
};

/** Every branch under one that has taken a request has this too, since its steps decide what becomes of that. */
class BranchRequests implements HeldRequests {
  /** By name. One that has been answered stays, so that a second reply cannot reach another caller. */
  readonly last = new Map<string, Held>();

  constructor(
    private readonly all: RunRequests,
    private readonly fiber: Fiber,
  ) {}

  forBranch(fiber: Fiber): HeldRequests {
    return new BranchRequests(this.all, fiber);
  }

  /** The open ones of this branch and of those around it. */
  inReach(): Held[] {
    const found: Held[] = [];
    for (let fiber: Fiber | undefined = this.fiber; fiber && this.all.open.size > 0; fiber = fiber.parent.owner) {
      for (const held of requestsOf(fiber)?.last.values() ?? []) if (this.all.open.has(held)) found.push(held);
    }
    return found;
  }

  enter(step: string): void {
    for (const held of this.inReach()) if (!held.route.steps.has(step)) this.giveUp(held);
  }

  raised(step: string, error: ErrorRecord): void {
    for (const held of this.inReach()) {
      const { route } = held;
      held.error = error;
      // The error of a cancelled step may yet be forgotten. What is raised outside all steps has no row in the table.
      const mayReply = this.fiber.isUnderCancellation ? route.survivesCancellation(step) : route.survives(step, error);
      if (!mayReply && step !== '') this.giveUp(held);
    }
  }

  cancelled(): void {
    for (const held of this.inReach()) if (!held.route.survivesCancellation(this.fiber.step)) this.giveUp(held);
  }

  end(cause: Signal | undefined): boolean {
    const { fiber } = this;
    const { parent } = fiber;
    const owner = parent.owner as Fiber;
    const wasStopped = cause !== undefined && (fiber.cancelled || !(cause instanceof Jump));
    for (const held of this.inReach()) {
      if (isHeldBy(fiber, held)) {
        if (!wasStopped) continue;
        held.wasStopped = true;
        held.error = cause instanceof Fault ? cause.error : undefined;
        // Its siblings may take long to end.
        if (fiber.cancelled && parent.unfinished && !held.route.survivesCancellation(fiber.step)) this.all.fail(held);
      } else {
        held.metCancellation ||= fiber.cancelled && (fiber.limit !== owner.limit || held.route.shared.has(owner.step));
        const lost = held.lost?.get(parent);
        lost?.delete(fiber);
        if (lost?.size === 0) held.lost?.delete(parent);
        else if (lost && lost.size === parent.unfinished) this.giveUp(held, owner);
      }
    }
    return [...this.last.values()].some((held) => this.all.open.has(held));
  }

  handOver(): void {
    const { all } = this;
    const owner = this.fiber.parent.owner as Fiber;
    for (const held of this.last.values()) {
      if (!all.open.has(held)) continue;
      const other = heldBy(owner, held.name);
      // The owner's next reply is meant for the one whose steps went as planned.
      if (other && all.open.has(other) && troubleOf(held) > troubleOf(other)) all.fail(held);
      else all.give(owner, held);
    }
  }

  /** No reply can follow from this branch. The request fails unless one beside it may still reply. */
  private giveUp(held: Held, from = this.fiber): void {
    held.metCancellation ||= from.isUnderCancellation;
    let fiber = from;
    while (!isHeldBy(fiber, held)) {
      const { parent } = fiber;
      const owner = parent.owner as Fiber;
      if (held.route.shared.has(owner.step)) {
        held.lost ??= new Map();
        const lost = (held.lost.get(parent) ?? new Set()).add(fiber);
        held.lost.set(parent, lost);
        if (lost.size !== parent.unfinished) return;
      }
      fiber = owner;
    }
    // The fiber of the handlers is neither the root nor under it, and its requests are settled as each handler ends.
    if (fiber.parent.owner || fiber === this.all.run.root) this.all.fail(held);
  }
}

function isHeldBy(fiber: Fiber, held: Held): boolean {
  return requestsOf(fiber)?.last.get(held.name) === held;
}

function troubleOf({ wasStopped, error }: Held): number {
  return wasStopped ? 2 : Number(error !== undefined);
}
