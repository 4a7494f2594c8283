import type { InboxEvent, Reader } from '../core/event-queue.js';
import type { Steps } from '../core/fiber.js';
import type { Answer, Stamped } from '../core/history.js';
import type { StepSite } from '../core/operation.js';
import { fitToType } from '../data/data-type.js';
import { type EventDeclaration, findEvent } from '../data/declarations.js';
import { InvalidData } from '../data/errors.js';
import { type Json, toJson } from '../data/json.js';
import type { Waiting } from '../data/status.js';
import { type Arrival, arrivalOf, namesOf, payloadOf } from './step.js';
import { EventWait, eventOf } from './wait.js';

/** `describe()` shows no more of a key, since it is stored at each turn. */
const longestShown = 256;

/** Takes an event that is raised on its instance, or one that is published for its key: whichever is the oldest. */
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
    const isAwaited = this.site.run.scheduler.blockedOn === this.key;
    if (answer.type !== 'EventPublished') return isAwaited && answer.type === 'NothingKept';
    return isAwaited || answer.raisedAt <= this.site.fiber.deadline;
  }

  protected override accept(answer: Answer): void {
    const { scheduler, inbox } = this.site.run;
    if (scheduler.blockedOn === this.key) scheduler.blockedOn = undefined;
    if (answer.type === 'NothingKept') super.request();
    if (answer.type !== 'EventPublished') return;
    const { name, data, raisedAt, seq, at } = answer as Stamped<typeof answer>;
    this.isSubscribed = false;
    if (this.refuses(name, data)) this.begin();
    else this.take(inbox.open({ type: 'EventRaised', name, data, raisedAt, seq, at }));
  }

  /** No other branch goes on before it is known whether an event was kept, as none would before an unread one was taken. */
  protected override get blocks(): boolean {
    return true;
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
    const { site, key, names, eventKey } = this;
    const { deadline } = site.fiber;
    const limit = Number.isFinite(deadline) && { deadline: Math.floor(deadline) };
    const unreadSince = this.oldestUnread();
    const unread = unreadSince !== undefined && { unreadSince };
    site.run.journal.decide({ type: 'Subscribed', step: site.id, key, names, eventKey, ...limit, ...unread });
    this.isSubscribed = true;
  }

  protected override close(): void {
    const { site, key, names } = this;
    if (this.isSubscribed) site.run.journal.decide({ type: 'Unsubscribed', step: site.id, key, names });
    this.isSubscribed = false;
    super.close();
  }

  private oldestUnread(): number | undefined {
    let raisedAt: number | undefined;
    const look: Reader = (received) => {
      if (!this.isInTime(received)) return 'leave';
      raisedAt = received.event.raisedAt;
      return 'stop';
    };
    this.site.run.inbox.read(this.names, look, 1);
    return raisedAt;
  }

  /** One that was published for another version may not fit this one. It would stall each instance that it came to. */
  private refuses(name: string, data: Json): boolean {
    const { site, key } = this;
    const { journal, signature, kept } = site.run;
    const fitted = fitToType(findEvent(signature, name)?.payload, data);
    const problem = 'problem' in fitted ? fitted.problem : '';
    if (journal.replaying ? journal.peek(key)?.type !== 'EventRefused' : problem === '') return false;
    journal.decide({ type: 'EventRefused', step: site.id, key, name, problem });
    kept.delete(key);
    return true;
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
