import type { InboxEvent, Reader, Verdict } from '../core/event-queue.js';
import type { Steps } from '../core/fiber.js';
import { Operation, type StepSite } from '../core/operation.js';
import type { Signal } from '../core/signals.js';
import type { Waiting } from '../data/status.js';
import type { Filter } from './selector.js';

export class EventWait extends Operation<InboxEvent | { readonly failure: Signal }> {
  private subscription: { remove(): void } | undefined;

  constructor(
    site: StepSite,
    readonly names: readonly string[],
    private readonly filter: Filter | undefined,
  ) {
    super(site);
  }

  waiting(): Waiting[] {
    return this.names.map((name) => this.describe('event', name));
  }

  wants(received: InboxEvent): boolean {
    return this.isInTime(received) && (this.filter?.holds(received) ?? true);
  }

  protected request(): void {
    const { site, key, names } = this;
    const { inbox, journal } = site.run;
    const reader: Reader = (received) => this.offer(received);
    const selector = this.filter?.select();
    // After `retry()`, `where` may hold for an event that it refused.
    if (this.subscription) inbox.bringIn(names, 1, (received) => this.wants(received));
    inbox.read(names, reader, 1, selector);
    if (!this.isOpen || this.subscription) return;
    journal.decide({ type: 'WaitStarted', step: site.id, key, names });
    this.subscription = inbox.subscribe(names, reader, selector);
  }

  private readUnread(): void {
    this.site.run.inbox.read(this.names, (received) => this.offer(received), 1, this.filter?.select());
  }

  protected override close(): void {
    this.subscription?.remove();
    super.close();
  }

  /** It may now take what it has passed over. */
  override goOn(): void {
    if (this.subscription) this.readUnread();
  }

  /** One that had ended before a retry ends as it did, and takes no other event unless that turns out impossible. */
  protected isInTime({ event }: InboxEvent): boolean {
    const { rerun } = this.site.run;
    if (rerun?.ahead.has(this.key) && rerun.taken.get(this.key) !== event.seq) return false;
    return event.raisedAt <= this.site.fiber.deadline;
  }

  protected take(received: InboxEvent): void {
    const { run, fiber, id } = this.site;
    const { name, event } = received;
    const taken = { type: 'EventTaken', step: id, key: this.key, name, event: event.seq } as const;
    const request = event.request?.id;
    run.journal.decide(request === undefined ? taken : { request, ...taken });
    if (request !== undefined) run.requests?.hold(fiber, name, request);
    run.recorder?.cancel(this);
    this.settle(received);
  }

  private offer(received: InboxEvent): Verdict {
    const { run, fiber } = this.site;
    if (!this.isInTime(received)) return 'leave';
    try {
      run.scheduler.current = fiber;
      if (this.filter && !this.filter.holds(received)) return 'refuse';
    } catch (thrown) {
      this.settle({ failure: run.toSignal(thrown) });
      return 'stop';
    }
    this.take(received);
    return 'take';
  }
}

export function wait(site: StepSite, names: readonly string[], filter: Filter | undefined): Steps<InboxEvent> {
  return eventOf(new EventWait(site, names, filter));
}

export function* eventOf(operation: EventWait): Steps<InboxEvent> {
  const { site, names } = operation;
  site.run.countStep(site.key);
  yield* site.run.inbox.bringInParts(`${site.key}:search`, names, 1, (received) => operation.wants(received));
  const taken = yield* operation.result();
  if ('failure' in taken) throw taken.failure;
  return taken;
}

/** All are judged before any is dropped, so that a `where` that throws drops nothing. */
export function* discard({ run, id, key }: StepSite, names: readonly string[], filter: Filter | undefined): Steps {
  const { inbox, journal } = run;
  run.countStep(key);
  if (filter) yield* inbox.bringInParts(`${key}:search`, names, 0, filter.holds);
  const selector = filter?.select();
  let judgedBelow = 0;
  yield* inbox.bringInParts(`${key}:discard`, names, Number.POSITIVE_INFINITY, filter?.holds, () => {
    const matches = new Set<InboxEvent>();
    const judge: Reader = (received) => {
      if (received.event.seq < judgedBelow || (filter && !filter.holds(received))) return 'refuse';
      matches.add(received);
      return 'leave';
    };
    inbox.read(names, judge, Number.POSITIVE_INFINITY, selector);
    inbox.read(names, (received) => (matches.has(received) ? 'take' : 'refuse'), matches.size, selector);
    const events = [...matches].map(({ event }) => event.seq);
    judgedBelow = journal.decide({ type: 'EventsDiscarded', step: id, key, events }).seq;
    return true;
  });
}
