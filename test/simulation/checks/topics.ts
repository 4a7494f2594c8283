import type { Published } from '../../../runtime/client/engine.js';
import type { RecordedEvent, Subscribed } from '../../../runtime/core/history.js';
import type { Commit } from '../database.js';
import { baseId } from '../derived.js';
import { endings, type RunRecord } from '../run-record.js';
import type { Simulation } from '../simulation.js';

/** A little less than the host remembers an `eventId`. */
const receiptLifetime = 29 * 24 * 3_600_000;

/** One attempt of a caller's. */
export interface Publication {
  /** The `id` in its payload. */
  readonly id: string;
  /** The same for each repeat. */
  readonly token: string;
  readonly workflow: string;
  readonly name: string;
  readonly key: string;
  /** By the store's clock, it is kept at least until then. */
  keptUntil: number;
  /** None before it is durable. */
  place?: 'kept' | 'given' | 'taken' | 'expired';
  /** The wait that it was given to last. */
  wait?: Wait | undefined;
  /** Each instance that it has been given to, and `null` if it has been kept. */
  readonly receivers: Set<string | null>;
}

interface Wait {
  readonly run: RunRecord;
  readonly event: Subscribed;
  readonly commit: number;
  /** How many commits there had been when its batch began. */
  readonly after: number;
}

/** After each commit, finds every published event in exactly one place, and every wait by key served in its turn. */
export class Topics {
  private readonly publications = new Map<string, Publication>();
  /** Those that history has as open, oldest first, by their run and key. */
  private readonly waits = new Map<string, Wait>();
  /** What the commit's turns took. */
  private taken: [id: string, wait: Wait][] = [];
  private hasNews = false;

  constructor(private readonly simulation: Simulation) {}

  add(given: Omit<Publication, 'receivers'>): Publication {
    this.publications.set(given.id, { ...given, receivers: new Set() });
    return this.publications.get(given.id);
  }

  acknowledged(own: Publication, { deliveredTo }: Published): void {
    const { world } = this.simulation;
    world.note(deliveredTo === null ? 'published and kept' : 'published and delivered', own.id, deliveredTo);
    world.check(this.durable(own.token).length > 0, 'promise 1', 'what was acknowledged is durable', own.id);
    // A repeat is told where the event was at that point of a batch, which no commit need show.
    const isRight = !own.place || own.receivers.has(deliveredTo && baseId(deliveredTo));
    world.check(isRight, 'keys', 'deliveredTo names an instance that was given the event', shown(own), deliveredTo);
  }

  /** Whether a wait has been given an event, and must take it. With a deadline, its timer may come first. */
  isOwed(event: Subscribed): boolean {
    const isGiven = ({ place, wait }: Publication): boolean => place === 'given' && wait?.event === event;
    return event.deadline === undefined && [...this.publications.values()].some(isGiven);
  }

  /** As `expiredEvents()` should give them, in any order. */
  get expired(): Set<string> {
    const counts = new Map<string, number>();
    for (const { place, workflow, name } of this.publications.values())
      if (place === 'expired') counts.set(`${workflow} ${name}`, (counts.get(`${workflow} ${name}`) ?? 0) + 1);
    return new Set([...counts].map((entry) => entry.join(' ')));
  }

  recorded({ beganAfter }: Commit, run: RunRecord, event: RecordedEvent): void {
    const { waits } = this;
    const name = `${run.runId} ${event.key}`;
    const before = waits.size;
    if (event.type === 'EventPublished') this.taken.push([event.data.id, waits.get(name)]);
    // One that the wait cannot read is kept only to be counted as expired.
    if (event.type === 'EventRefused') this.publications.get(this.taken.pop()[0]).keptUntil = 0;
    if (event.type === 'EventPublished' || event.type === 'Unsubscribed') waits.delete(name);
    else if (event.type === 'Subscribed')
      waits.set(name, { run, event, commit: this.simulation.ledger.commits, after: beganAfter });
    else if (endings.has(event.type)) for (const [each, wait] of waits) if (wait.run === run) waits.delete(each);
    this.hasNews ||= waits.size !== before;
  }

  check(commit: Commit): void {
    const { world, database } = this.simulation;
    if (!this.hasNews && !commit.changes.records) return;
    this.hasNews = false;
    const places = this.taken.splice(0).map(([id, wait]) => ({ id, place: 'taken', wait }));
    for (const { content } of database.recordsOf('kept')) places.push({ id: content.data.id, place: 'kept' });
    for (const { content } of database.recordsOf('wait')) {
      const wait = this.waits.get(`${content.runId} ${content.key}`);
      world.check(wait, 'keys', "a wait's record goes when the wait ends", content);
      if (content.event) places.push({ id: content.event.data.id, place: 'given', wait });
    }
    if (world.violation) return;

    const served = new Set(places.map(({ wait }) => wait));
    const idle = [...this.waits.values()].filter(
      (wait) => !served.has(wait) && wait.event.unreadSince === undefined && !this.mayBePast(wait.event.deadline),
    );
    for (const publication of this.publications.values()) {
      const found = places.filter(({ id }) => id === publication.id);
      const isOver = publication.place === 'taken' || publication.place === 'expired';
      const claim = 'a published event reaches one wait';
      world.check(found.length <= (isOver ? 0 : 1), 'keys', claim, shown(publication), ...found.map(shown));
      const others = idle.filter((wait) => fits(wait, publication));
      if (found[0]) this.move(commit, publication, found[0], others);
      else if (publication.place && !isOver) this.expire(publication);
    }
    const counted = database.recordsOf('expired').map(({ content }) => Object.values(content).join(' '));
    const { expired } = this;
    const isCounted = counted.length === expired.size && counted.every((count) => expired.has(count));
    world.check(isCounted, 'keys', 'an event that expires is counted once', counted, expired);
  }

  /** `idle` are the waits for its key that have no event. */
  private move(commit: Commit, publication: Publication, { place, wait }, idle: readonly Wait[]): void {
    const { world } = this.simulation;
    const [was, isNewWait] = [publication.place, wait && wait !== publication.wait];
    if (was === 'given' && wait !== publication.wait) world.note('event passed on', publication.id);
    if (was === 'kept' && wait) world.note('kept event drawn', publication.id);
    Object.assign(publication, { place, wait });
    publication.receivers.add(wait ? baseId(wait.run.id) : null);
    const mayBeForgotten = world.hasSteppedFar || world.now >= receiptLifetime;
    const isOnce = was || mayBeForgotten || this.durable(publication.token).length === 1;
    world.check(isOnce, 'keys', 'an eventId is published once', shown(publication));
    if (place === 'kept') {
      const isMissed = idle.length > 0 && !this.mayBePast(publication.keptUntil - 1);
      const claim = 'no wait stays open while an event for its key is kept';
      world.check(!isMissed, 'keys', claim, shown(publication), shown({ wait: idle[0] }));
    }
    if (!isNewWait) return;
    world.check(fits(wait, publication), 'keys', 'an event goes to a wait for its key', shown(publication));
    if (world.hasStepped || idle.length === 0) return;
    world.note('longest wait checked');
    // Of two that began in batches which overlapped, either may count as the first.
    const longer = idle.find(
      (other) =>
        other.commit <= Math.min(wait.after, commit.beganAfter) ||
        (other.commit === wait.commit && other.run === wait.run && other.event.seq < wait.event.seq),
    );
    world.check(!longer, 'keys', 'the longest wait gets the event', shown(publication), shown({ wait: longer }));
  }

  private expire(publication: Publication): void {
    const { world } = this.simulation;
    world.note('event expired', publication.id);
    const isDue = publication.place === 'kept' && this.mayBePast(publication.keptUntil - 1);
    world.check(isDue, 'keys', 'a published event is kept until it is taken or expires', shown(publication));
    publication.place = 'expired';
  }

  /** By any clock that a host may have gone by. */
  private mayBePast(time = Number.POSITIVE_INFINITY): boolean {
    return time < this.simulation.world.latestTime;
  }

  private durable(token: string): Publication[] {
    return [...this.publications.values()].filter((other) => other.token === token && other.place);
  }
}

function fits({ run, event }: Wait, { workflow, name, key }: Publication): boolean {
  return run.workflow === workflow && event.names.includes(name) && event.eventKey === key;
}

function shown({ wait, ...rest }: { wait?: Wait | undefined }): object {
  return { ...rest, wait: wait && [wait.run.id, wait.event] };
}
