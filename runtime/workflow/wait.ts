import type { InboxEvent, Reader, Verdict } from '../core/event-queue.js';
import type { Steps } from '../core/fiber.js';
import { Operation, type StepSite } from '../core/operation.js';
import type { Signal } from '../core/signals.js';
import type { Waiting } from '../data/status.js';
import type { Filter } from './selector.js';

class EventWait extends Operation<InboxEvent | { readonly failure: Signal }> {
  private subscription: { remove(): void } | undefined;

  constructor(
    site: StepSite,
    private readonly names: readonly string[],
    private readonly filter: Filter | undefined,
  ) {
    super(site);
  }

  waiting(): Waiting[] {
    return this.names.map((name) => this.describe('event', name));
  }

  protected request(): void {
    const { site, key, names } = this;
    const { inbox, journal } = site.run;
    const reader: Reader = (received) => this.offer(received);
    const selector = this.filter?.select();
    if (inbox.backlog)
      inbox.bringIn(names, 1, (received) => this.isInTime(received) && (this.filter?.holds(received) ?? true));
    inbox.read(names, reader, 1, selector);
    if (!this.isOpen || this.subscription) return;
    journal.decide({ type: 'WaitStarted', step: site.id, key, names });
    this.subscription = inbox.subscribe(names, reader, selector);
  }

  protected override close(): void {
    this.subscription?.remove();
    super.close();
  }

  private isInTime({ event }: InboxEvent): boolean {
    return event.raisedAt <= this.site.fiber.deadline;
  }

  private offer(received: InboxEvent): Verdict {
    const { run, fiber, id } = this.site;
    if (!this.isInTime(received)) return 'leave';
    try {
      run.scheduler.current = fiber;
      if (this.filter && !this.filter.holds(received)) return 'refuse';
    } catch (thrown) {
      this.settle({ failure: run.toSignal(thrown) });
      return 'stop';
    }
    run.journal.decide({ type: 'EventTaken', step: id, key: this.key, name: received.name, event: received.event.seq });
    this.settle(received);
    return 'take';
  }
}

export function* wait(site: StepSite, names: readonly string[], filter: Filter | undefined): Steps<InboxEvent> {
  site.run.countStep(site.key);
  const taken = yield* new EventWait(site, names, filter).result();
  if ('failure' in taken) throw taken.failure;
  return taken;
}

export function discard({ run, id, key }: StepSite, names: readonly string[], filter: Filter | undefined): void {
  run.countStep(key);
  // All are judged before any is dropped, so that a `where` that throws drops nothing.
  const matches = new Set<InboxEvent>();
  const judge: Reader = (received) => {
    if (filter && !filter.holds(received)) return 'refuse';
    matches.add(received);
    return 'leave';
  };
  const selector = filter?.select();
  run.inbox.bringIn(names, Number.POSITIVE_INFINITY, filter?.holds);
  run.inbox.read(names, judge, Number.POSITIVE_INFINITY, selector);
  run.inbox.read(names, (received) => (matches.has(received) ? 'take' : 'refuse'), matches.size, selector);
  run.journal.decide({ type: 'EventsDiscarded', step: id, key, events: [...matches].map(({ event }) => event.seq) });
}
