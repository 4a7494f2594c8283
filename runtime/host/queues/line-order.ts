import { type LaneRow, read, type Steps, type TaskKind } from '../../stores/queue-tables.js';
import type { Line } from './line.js';
import type { LockedQueue } from './locked-queue.js';

export interface Rank {
  readonly priority: number;
  readonly turn: number;
}

/** What `LineOrder` asks of whoever takes from it. A line's rank may fall, and never rises. */
export interface Taker {
  /** `undefined` if nothing more is wanted of it. */
  rankOf(line: Line): Rank | undefined;
  /** Whether a lane like this one, or one behind it, may be wanted. */
  wants(lane: LaneRow): boolean;
  /** How many more tasks it may take. */
  readonly wanted: number;
}

/** A step reads no more lanes than this, however many turn out to be empty. */
const mostRead = 2000;

function isBefore(one: Rank, other: Rank): boolean {
  return one.priority > other.priority || (one.priority === other.priority && one.turn < other.turn);
}

/** The lines of a queue in the order in which they are served. It reads no more of them than are needed. */
export class LineOrder {
  /** It has stopped before the end. */
  isCutShort = false;
  /** The first is last. */
  private readonly ranked: (Rank & { readonly line: Line })[] = [];
  private readonly seen = new Set<Line>();
  /** For each kind, how many of its stored lanes have been read, and the first that has not. */
  private readonly pages: { readonly kind: TaskKind; count: number; next: LaneRow | undefined }[];

  constructor(
    private readonly queue: LockedQueue,
    private readonly taker: Taker,
  ) {
    this.pages = (queue.status?.heads ?? []).map((head) => ({ kind: head, count: 0, next: head }));
  }

  /** Those that are now first, in order. */
  first(count: number): Line[] {
    return this.ranked
      .slice(-count)
      .reverse()
      .map(({ line }) => line);
  }

  /** It stays first until its rank falls. */
  *next(): Steps<Line | undefined> {
    for (;;) {
      const first = this.settleFirst();
      const ahead = this.pages.filter(
        ({ next }) => next && this.taker.wants(next) && !(first && isBefore(first, next)),
      );
      if (ahead.length === 0) return first?.line;
      this.isCutShort = this.pages.reduce((sum, { count }) => sum + count, 0) >= mostRead;
      if (this.isCutShort) return undefined;
      yield* this.read(ahead);
    }
  }

  private settleFirst(): (Rank & { readonly line: Line }) | undefined {
    const { queue, ranked, seen } = this;
    if (seen.size < queue.lines.size) {
      for (const line of queue.lines.values()) {
        const rank = seen.has(line) ? undefined : this.taker.rankOf(line);
        if (rank) ranked.push({ line, ...rank });
        seen.add(line);
      }
      ranked.sort((one, other) => (isBefore(one, other) ? 1 : -1));
    }
    for (let first = ranked.at(-1); first; first = ranked.at(-1)) {
      const rank = this.taker.rankOf(first.line);
      if (rank && !isBefore(first, rank)) return first;
      ranked.pop();
      if (rank) this.insert(first.line, rank);
    }
    return undefined;
  }

  private insert(line: Line, rank: Rank): void {
    const index = this.ranked.findIndex((other) => isBefore(other, rank));
    this.ranked.splice(index < 0 ? this.ranked.length : index, 0, { line, ...rank });
  }

  private *read(pages: LineOrder['pages']): Steps {
    const { queue } = this;
    const before = Math.max(...pages.map(({ count }) => count));
    const count = before + Math.max(Math.ceil(this.taker.wanted / pages.length), before);
    const kinds = pages.map(({ kind }) => kind);
    const found = yield* read(queue.tables.lanes(queue.name, kinds, count + 1));
    for (const [index, page] of pages.entries()) {
      page.count = Math.min(count, found[index]?.length ?? 0);
      page.next = found[index]?.[count];
    }
    yield* queue.load(found.flatMap((rows) => rows.slice(0, count).map(({ record }) => record)));
  }
}
