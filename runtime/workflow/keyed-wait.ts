import type { InboxEvent } from '../core/event-queue.js';
import type { Steps } from '../core/fiber.js';
import type { Answer, Stamped } from '../core/history.js';
import type { StepSite } from '../core/operation.js';
import type { EventDeclaration } from '../data/declarations.js';
import { InvalidData } from '../data/errors.js';
import { toJson } from '../data/json.js';
import type { Waiting } from '../data/status.js';
import { type Arrival, arrivalOf, namesOf, payloadOf } from './step.js';
import { EventWait, eventOf } from './wait.js';

/** `describe()` shows no more of a key, since it is stored at each turn. */
const longestShown = 256;

/** Takes an event that is raised on its instance, or one that is published for its key. */
class KeyedWait extends EventWait {
  private isSubscribed = false;

  constructor(
    site: StepSite,
    names: readonly string[],
    private readonly eventKey: string,
  ) {
    super(site, names, undefined);
  }

  override waiting(): Waiting[] {
    const key = this.eventKey.length > longestShown ? `${this.eventKey.slice(0, longestShown)}…` : this.eventKey;
    return super.waiting().map((waiting) => ({ ...waiting, key }));
  }

  override expects(answer: Answer): boolean {
    return answer.type === 'EventPublished' && answer.raisedAt <= this.site.fiber.deadline;
  }

  override accept(answer: Answer): void {
    if (answer.type !== 'EventPublished') return;
    const { name, data, raisedAt, seq, at } = answer as Stamped<typeof answer>;
    this.isSubscribed = false;
    this.take(this.site.run.inbox.open({ type: 'EventRaised', name, data, raisedAt, seq, at }));
  }

  /** After `retry()`, the event that it had comes first, unless it now waits for another key. */
  protected override begin(): void {
    const { kept } = this.site.run;
    const earlier = kept.get(this.key);
    if (earlier?.type === 'EventPublished' && earlier.eventKey !== this.eventKey) kept.delete(this.key);
    super.begin();
  }

  protected override isInTime(received: InboxEvent): boolean {
    return !this.site.run.kept.has(this.key) && super.isInTime(received);
  }

  protected override request(): void {
    super.request();
    if (!this.isOpen) return;
    const { site, key, names, eventKey } = this;
    const { deadline } = site.fiber;
    const limit = Number.isFinite(deadline) && { deadline: Math.floor(deadline) };
    site.run.journal.decide({ type: 'Subscribed', step: site.id, key, names, eventKey, ...limit });
    this.isSubscribed = true;
  }

  protected override close(): void {
    const { site, key, names } = this;
    if (this.isSubscribed) site.run.journal.decide({ type: 'Unsubscribed', step: site.id, key, names });
    this.isSubscribed = false;
    super.close();
  }
}

export function* waitByKey<Payload>(
  site: StepSite,
  event: EventDeclaration<string, Payload>,
  key: string,
): Steps<Payload> {
  return payloadOf(yield* eventOf(new KeyedWait(site, [event.name], checked(site, key))));
}

export function* waitAnyByKey<Event extends EventDeclaration>(
  site: StepSite,
  events: readonly Event[],
  key: string,
): Steps<Arrival<Event>> {
  return arrivalOf(yield* eventOf(new KeyedWait(site, namesOf(events), checked(site, key))));
}

/** An empty key is nearly always a field that was not filled in, and would take other instances' events. */
function checked({ run }: StepSite, key: unknown): string {
  if (typeof key !== 'string' || key === '') throw new InvalidData('The key of a wait must be a string, and not empty');
  return toJson(key, 'The key of a wait', run.limits) as string;
}
