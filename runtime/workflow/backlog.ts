import { byDocumentOrder } from '../core/fiber.js';
import type { EventRaised, Input, Stamped } from '../core/history.js';
import { Operation } from '../core/operation.js';
import { Rerun } from '../core/rerun.js';
import type { PlanEntry } from '../core/retry-plan.js';
import type { Run } from '../core/run.js';
import type { TakenBack } from '../core/turns.js';

type Entry = Stamped<Input> | Operation<unknown> | Exclude<PlanEntry, number>;

/** What `retry()` has still to do: inputs to apply again, and operations to ask for again or to let go on. */
export class Backlog {
  /** Last first. */
  private entries: Entry[] = [];
  /** The events that have come since, which must not overtake those. */
  private later: Stamped<EventRaised>[] = [];

  constructor(
    private readonly run: Run,
    private readonly receive: (input: Stamped<Input>) => void,
  ) {}

  add({ results, requests, inDoubt, inputs, fromBacklog, plan }: TakenBack): void {
    const { run } = this;
    if (plan) run.kept.clear();
    for (const result of results) if ('key' in result) run.kept.set(result.key, result);
    run.inDoubt = inDoubt;
    run.inbox.keepOlder(fromBacklog);
    // With a plan, a call gets the input that it has now. A child must still be found under its id.
    const earlier = [...(run.earlierRequests ?? [])];
    run.earlierRequests = new Map(plan ? earlier.filter(([, { type }]) => type === 'ChildScheduled') : earlier);
    for (const request of requests) run.earlierRequests.set(request.key, request);
    const pending = [...run.pending].sort((one, other) => byDocumentOrder(one.site.fiber, other.site.fiber));
    if (plan) {
      run.rerun = new Rerun(plan);
      for (const name of plan.skipped) run.patches.keepSkipped(name);
      let next = 0;
      const order = plan.order.flatMap((entry): Entry[] =>
        typeof entry === 'number' ? inputs.slice(next, ++next) : [entry],
      );
      this.entries = [...pending, ...order].reverse();
      this.later = [];
    } else this.entries = [...this.entries.filter(isInput).reverse(), ...inputs, ...pending].reverse();
    this.unblock();
  }

  /** Gives whether the event has to wait. */
  postpones(event: Stamped<EventRaised>): boolean {
    const waits = this.run.rerun !== undefined && this.entries.length + this.later.length > 0;
    if (waits) this.later.push(event);
    return waits;
  }

  /** The events that have to wait, oldest first. */
  get events(): Stamped<EventRaised>[] {
    const earlier = this.run.rerun ? this.entries.filter(isInput).reverse() : [];
    return [...earlier.filter((input) => input.type === 'EventRaised'), ...this.later];
  }

  /** Stops while a send waits for its answer or work is done again, and where the turn pauses. */
  workOff(hasEnded: () => boolean): void {
    const { scheduler, operations, rerun, recorder } = this.run;
    for (let entry = this.next(); entry !== undefined; entry = this.next()) {
      if (scheduler.blockedOn !== undefined || scheduler.isPaused || (isAwaited(entry) && rerun?.isUnderWay(entry[0])))
        return;
      if (!hasEnded() && scheduler.pauses()) return;
      this.entries.pop();
      if (entry instanceof Operation) {
        if (entry.isOpen) entry.restart();
      } else {
        recorder?.carry(isInput(entry) ? entry.seq : entry);
        if (isInput(entry)) this.receive(entry);
        else if (typeof entry === 'string' && rerun?.ahead.delete(entry)) operations.get(entry)?.goOn();
      }
      scheduler.drain();
    }
  }

  private next(): Entry | undefined {
    if (this.entries.length === 0 && this.later.length > 0) this.entries = this.later.splice(0).reverse();
    return this.entries.at(-1);
  }

  /** A run that stopped at a send takes nothing before that send's answer, be it kept or asked for again. */
  private unblock(): void {
    const { scheduler, operations } = this.run;
    const blocker = scheduler.blockedOn === undefined ? undefined : operations.get(scheduler.blockedOn);
    if (!blocker) return;
    this.entries = this.entries.filter((entry) => entry !== blocker);
    const next = this.entries.at(-1);
    if (next && isInput(next) && 'key' in next && next.key === blocker.key) {
      this.entries.pop();
      this.receive(next);
    } else blocker.restart();
  }
}

function isInput(entry: Entry): entry is Stamped<Input> {
  return typeof entry === 'object' && 'type' in entry;
}

function isAwaited(entry: Entry): entry is readonly [string] {
  return Array.isArray(entry);
}
