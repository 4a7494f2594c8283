import type { Link } from '../core/chain.js';
import type { Steps } from '../core/fiber.js';
import type { InboxEvent, Queue, Reader } from '../core/inbox.js';
import { Operation, type StepSite } from '../core/operation.js';
import type { Signal } from '../core/signals.js';
import type { Waiting } from '../data/status.js';

type Filter = ((received: InboxEvent) => boolean) | undefined;

class EventWait extends Operation<InboxEvent | { readonly failure: Signal }> implements Reader {
  private places: (readonly [Queue, Link<Reader>])[] = [];

  constructor(
    site: StepSite,
    private readonly names: readonly string[],
    private readonly where: Filter,
  ) {
    super(site);
  }

  waiting(): Waiting[] {
    return this.names.map((name) => this.describe('event', name));
  }

  offer(received: InboxEvent): boolean {
    const { run, fiber, id } = this.site;
    if (!this.isOpen || received.event.raisedAt > fiber.deadline) return false;
    try {
      run.scheduler.current = fiber;
      if (this.where && !this.where(received)) return false;
    } catch (thrown) {
      this.settle({ failure: run.toSignal(thrown) });
      return false;
    }
    run.journal.decide({ type: 'EventTaken', step: id, key: this.key, name: received.name, event: received.event.seq });
    this.settle(received);
    return true;
  }

  protected request(): void {
    const { site, key, names } = this;
    const { inbox, journal } = site.run;
    inbox.read(names, this, 1);
    if (!this.isOpen || this.places.length > 0) return;
    journal.decide({ type: 'WaitStarted', step: site.id, key, names });
    this.places = [...new Set(names.map((name) => inbox.queue(name)))].map((queue) => [
      queue,
      queue.readers.append(this),
    ]);
  }

  protected override close(): void {
    for (const [queue, link] of this.places) queue.readers.remove(link);
    super.close();
  }
}

export function* wait(site: StepSite, names: readonly string[], where: Filter): Steps<InboxEvent> {
  site.run.countStep(site.key);
  const taken = yield* new EventWait(site, names, where).result();
  if ('failure' in taken) throw taken.failure;
  return taken;
}

export function discard({ run, id, key }: StepSite, names: readonly string[], where: Filter): void {
  run.countStep(key);
  // All are judged before any is dropped, so that a `where` that throws drops nothing.
  const matches = new Set<InboxEvent>();
  const judge = (received: InboxEvent): boolean => {
    if (!where || where(received)) matches.add(received);
    return false;
  };
  run.inbox.read(names, { offer: judge }, Number.POSITIVE_INFINITY);
  run.inbox.read(names, { offer: (received) => matches.has(received) }, matches.size);
  run.journal.decide({ type: 'EventsDiscarded', step: id, key, events: [...matches].map(({ event }) => event.seq) });
}
