import type { ResultRef, Sighting } from '../../client/engine.js';
import { Newest } from '../../client/newest.js';
import { isNamedBy, notFound } from '../../client/refusals.js';
import { isLast } from '../../client/sightings.js';
import type { Changes } from '../../stores/store.js';
import type { Source } from '../blobs/blobs.js';
import type { Platform } from '../platform.js';
import { mayPass, StorePoll } from './store-poll.js';
import { changedAmong, readSeen, type Seen } from './watch-reads.js';

interface Watcher {
  /** It has a `run` from its first view on. */
  ref: ResultRef;
  /** As JSON, so that each reader has a copy of its own. */
  readonly sightings: Newest<string>;
}

interface Watched {
  readonly watchers: Set<Watcher>;
  /** Absent until a read has got through. */
  seen?: Seen | undefined;
}

/** Leaves the database's other connections to the work. */
const mostReadsAtOnce = 4;

/** The callers of `watch()`. One shared read finds the instances that have changed, and only those are read whole. */
export class Watchers {
  private readonly watched = new Map<string, Watched>();
  private readonly stale = new Set<string>();
  private readonly poll: StorePoll;
  private pollSoon: (() => void) | undefined;
  private isPollDue = false;
  private isReading = false;

  constructor(
    private readonly source: Source,
    private readonly platform: Platform,
  ) {
    const listen = (onChange: () => void): (() => void) => {
      this.pollSoon = onChange;
      return source.store.watch(onChange, 'all');
    };
    // While others commit all the time, this is a poll in 10 ms for one instance, and in 110 ms for 1,000.
    const weight = (): number => 200 + 2 * this.watched.size;
    this.poll = new StorePoll(platform, listen, weight, () => {
      this.isPollDue = true;
      this.readSoon();
    });
  }

  async *watch(ref: ResultRef, signal: AbortSignal | undefined): AsyncGenerator<Sighting> {
    signal?.throwIfAborted();
    const watcher: Watcher = { ref, sightings: new Newest() };
    const abort = (): void => this.end(watcher, { error: signal?.reason });
    signal?.addEventListener('abort', abort);
    const watched = this.watched.get(ref.id) ?? { watchers: new Set() };
    watched.watchers.add(watcher);
    this.watched.set(ref.id, watched);
    try {
      this.poll.start();
      this.readAgain(ref.id);
      for await (const text of watcher.sightings) yield JSON.parse(text);
    } finally {
      signal?.removeEventListener('abort', abort);
      this.end(watcher);
    }
  }

  /** For a commit of this engine, of which the store tells only the others. */
  notice({ writes, removed, reports, queues }: Changes): void {
    if (this.watched.size === 0) return;
    for (const { id } of removed) this.readAgain(id);
    for (const { before, row } of writes) this.readAgain(before?.id ?? row.id);
    if (reports?.length || queues) this.pollSoon?.();
  }

  rejectAll(error: Error): void {
    for (const { watchers } of this.watched.values()) for (const watcher of watchers) this.end(watcher, { error });
  }

  private end(watcher: Watcher, failure?: { readonly error: unknown }): void {
    watcher.sightings.end(failure);
    const { id } = watcher.ref;
    const watchers = this.watched.get(id)?.watchers;
    if (!watchers?.delete(watcher) || watchers.size > 0) return;
    this.watched.delete(id);
    if (this.watched.size === 0) this.poll.stop();
  }

  private readAgain(id: string): void {
    if (!this.watched.has(id)) return;
    this.stale.add(id);
    this.readSoon();
  }

  private readSoon(): void {
    if (this.isReading) return;
    this.isReading = true;
    this.platform.defer(() => void this.read());
  }

  private async read(): Promise<void> {
    if (this.isPollDue && this.watched.size > 0) await this.findStale();
    const ids = [...this.stale].values();
    this.stale.clear();
    const readEach = async (): Promise<void> => {
      for (const id of ids) await this.refresh(id);
    };
    await Promise.all(Array.from({ length: mostReadsAtOnce }, readEach));
    this.isReading = false;
    if (this.stale.size > 0 || (this.isPollDue && this.watched.size > 0)) this.readSoon();
  }

  private async findStale(): Promise<void> {
    this.isPollDue = false;
    const known: Seen[] = [];
    for (const [id, { seen }] of this.watched) {
      if (seen) known.push(seen);
      else this.stale.add(id);
    }
    try {
      for (const id of await changedAmong(this.source.store, known)) this.stale.add(id);
    } catch (error) {
      if (!mayPass(error)) this.rejectAll(error as Error);
    }
  }

  private async refresh(id: string): Promise<void> {
    const watched = this.watched.get(id);
    if (!watched) return;
    // One who comes during the read may have changed the instance, and must not get the old view.
    const watchers = [...watched.watchers];
    try {
      const found = await readSeen(this.source, id);
      const text = found && JSON.stringify(found.sighting);
      for (const watcher of watchers) {
        const { ref, sightings } = watcher;
        const { run } = found?.sighting ?? {};
        if (found && text && isNamedBy(found.seen.row, ref) && run === (ref.run ?? run)) {
          watcher.ref = { ...ref, run };
          sightings.put(text);
          if (isLast(found.sighting)) this.end(watcher);
        } else await this.endReplaced(watcher);
      }
      watched.seen = found?.seen;
    } catch (error) {
      watched.seen = undefined;
      // The first view is of now, and so does not wait out an outage.
      for (const watcher of watchers) if (!mayPass(error) || !watcher.ref.run) this.end(watcher, { error });
    }
  }

  private async endReplaced(watcher: Watcher): Promise<void> {
    const { id, run } = watcher.ref;
    const { store, blobs } = this.source;
    const past = run === undefined ? undefined : await store.pastResult(id, run);
    if (past !== undefined) watcher.sightings.put(JSON.stringify({ run, result: await blobs.read(past) }));
    this.end(watcher, past === undefined ? { error: notFound(watcher.ref) } : undefined);
  }
}
