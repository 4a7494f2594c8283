import { byDocumentOrder } from '../core/fiber.js';
import type { EventRaised, Input, Stamped } from '../core/history.js';
import { Operation } from '../core/operation.js';
import { Rerun } from '../core/rerun.js';
import type { Run } from '../core/run.js';
import type { TakenBack } from '../core/turns.js';
import { foldEventName } from '../data/declarations.js';
import { mayGoFirst, type OrderEntry, verdictOn } from './order.js';

type Entry = OrderEntry | Operation<unknown>;

/** What `retry()` has still to do: inputs to apply again, and operations to ask for again or to let go on. */
export class Backlog {
  /** Last first. */
  private entries: Entry[] = [];
  /** Those whose steps the run has not come to, in order, and how many of the next entries had been among them. */
  private aside: OrderEntry[] = [];
  private returned = 0;
  /** The events that have come since, and wait for those. */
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
      for (const { key } of pending) run.rerun.noteOpened(key);
      for (const name of plan.skipped) run.patches.keepSkipped(name);
      let next = 0;
      const order = plan.order.flatMap((entry): Entry[] =>
        typeof entry === 'number' ? inputs.slice(next, ++next) : [entry],
      );
      this.entries = [...pending, ...order].reverse();
      this.later = [];
      this.aside = [];
      this.returned = 0;
    } else this.entries = [...this.entries.filter(isInput).reverse(), ...inputs, ...pending].reverse();
    this.unblock();
  }

  /** Gives whether the event has to wait. */
  postpones(event: Stamped<EventRaised>): boolean {
    const waits = this.entries.length + this.later.length > 0 && this.mustWait(event, this.events);
    if (waits) this.later.push(event);
    return waits;
  }

  /** The events that have to wait, oldest first. */
  get events(): Stamped<EventRaised>[] {
    return [...this.earlierEvents, ...this.later];
  }

  private get earlierEvents(): Stamped<EventRaised>[] {
    const inputs = this.run.rerun ? this.entries.filter(isInput).reverse() : [];
    return inputs.filter((input) => input.type === 'EventRaised');
  }

  /** Stops while a send waits for its answer or work is done again, and where the turn pauses. */
  workOff(): void {
    const { scheduler, operations, rerun, recorder, kept } = this.run;
    for (let entry = this.next(); entry !== undefined; entry = this.next()) {
      if (scheduler.blockedOn !== undefined || scheduler.isPaused) return;
      const isJudged = rerun && !(entry instanceof Operation);
      const verdict = isJudged
        ? verdictOn(this.run, rerun, entry as OrderEntry, this.returned > 0 ? undefined : () => this.earlierEvents)
        : 'due';
      if (verdict === 'wait' && this.letOneGoFirst()) continue;
      if (verdict === 'wait' || (verdict === 'due' && scheduler.pauses())) return;
      this.entries.pop();
      this.returned = Math.max(this.returned - 1, 0);
      if (verdict === 'aside') {
        this.aside.push(entry as OrderEntry);
        continue;
      }
      if (entry instanceof Operation) {
        if (entry.isOpen) entry.restart();
      } else {
        recorder?.carry(isInput(entry) ? entry.seq : entry);
        if (isInput(entry)) this.receive(entry);
        else if (typeof entry === 'string' && rerun?.ahead.delete(entry)) {
          operations.get(entry)?.goOn();
          // Nothing stands from here on, so the steps that follow may as well know of them.
          if (this.later.length > 0 && !this.entries.some((next) => typeof next !== 'string' || kept.has(next)))
            for (const event of this.later.splice(0)) this.receive(event);
        }
      }
      scheduler.drain();
    }
  }

  /** For a run that is ending: its events are left unread, before the end is recorded. */
  empty(): void {
    const left = [...this.aside.splice(0), ...this.entries.splice(0).reverse(), ...this.later.splice(0)];
    this.returned = 0;
    for (const entry of left) {
      if (entry instanceof Operation) continue;
      this.run.recorder?.carry(isInput(entry) ? entry.seq : entry);
      if (isInput(entry)) this.receive(entry);
    }
  }

  private mustWait(event: EventRaised, before: readonly EventRaised[]): boolean {
    const { run } = this;
    const folded = foldEventName(event.name);
    if (!run.rerun) return false;
    return before.some(({ name }) => foldEventName(name) === folded) || !mayGoFirst(run, run.rerun, event);
  }

  /** The run may have come to a step that needs one of the later events. */
  private letOneGoFirst(): boolean {
    const names = new Set<string>();
    const index = this.later.findIndex(
      (event) => names.size < names.add(event.name).size && !this.mustWait(event, this.earlierEvents),
    );
    if (index < 0) return false;
    for (const event of this.later.splice(index, 1)) this.receive(event);
    this.run.scheduler.drain();
    return true;
  }

  private next(): Entry | undefined {
    const { rerun } = this.run;
    if (this.aside.length > 0 && rerun?.hasMovedOn) {
      this.returned += this.aside.length;
      for (const entry of this.aside.splice(0).reverse()) this.entries.push(entry);
    }
    if (rerun) rerun.hasMovedOn = false;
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
