import type { KnownRow } from '../batch/batch.js';
import { longHistory } from '../instance/history-chunks.js';
import type { LiveRun } from './live-run.js';

/** A row as this worker last committed or claimed it, and the run, which may be some turns behind that. */
export interface CacheEntry extends KnownRow {
  readonly run: LiveRun | undefined;
  readonly usedAt: number;
  /** Other processes write to it too, so the row is not to be trusted. */
  readonly isContended: boolean;
}

const mostRuns = 2000;
const mostWeight = 32 * 1024 * 1024;

/** A long history seldom holds memory to match, so several must fit however long they are. */
const heaviestRun = mostWeight / 16;

const minute = 60_000;

/** The runs that a worker used last. Long ones are kept apart, so that a stream of short ones cannot push them out. */
export class RunCache {
  private readonly short: Tier;
  private readonly long: Tier;

  /** A run that `isBusy` has activities in this worker, and is kept whatever its age. */
  constructor(
    private readonly isBusy: (id: string) => boolean,
    mostHeld: number,
  ) {
    this.short = new Tier(minute, mostHeld / 2);
    this.long = new Tier(10 * minute, mostHeld / 2);
  }

  peek(id: string): CacheEntry | undefined {
    return this.short.peek(id) ?? this.long.peek(id);
  }

  /** A batch takes the run out, and puts it back only after its commit. So a failed batch leaves nothing stale. */
  take(id: string): CacheEntry | undefined {
    return this.short.take(id) ?? this.long.take(id);
  }

  put(entry: CacheEntry): void {
    this.take(entry.row.id);
    (entry.row.historyLength < longHistory ? this.short : this.long).put(entry);
  }

  trim(now: number): void {
    this.short.trim(now, this.isBusy);
    this.long.trim(now, this.isBusy);
  }
}

/** Not a literal, which V8 would soon allocate in the old generation, and with it what each box holds. */
class Box {
  constructor(public entry: CacheEntry | undefined) {}
}

class Tier {
  /**
   * The least recently used first. A busy map's discarded tables keep what they held until the next full garbage
   * collection, so each entry stands in a box that is emptied when it leaves.
   */
  private readonly boxes = new Map<string, Box>();
  private weight = 0;
  /** What its runs are known to hold. A run's own count changes only while a batch has it. */
  private held = 0;

  constructor(
    private readonly longestUnused: number,
    private readonly mostHeld: number,
  ) {}

  peek(id: string): CacheEntry | undefined {
    return this.boxes.get(id)?.entry;
  }

  take(id: string): CacheEntry | undefined {
    const box = this.boxes.get(id);
    if (!box?.entry) return undefined;
    const { entry } = box;
    box.entry = undefined;
    this.boxes.delete(id);
    this.weight -= weightOf(entry);
    this.held -= entry.run?.held ?? 0;
    return entry;
  }

  put(entry: CacheEntry): void {
    this.boxes.set(entry.row.id, new Box(entry));
    this.weight += weightOf(entry);
    this.held += entry.run?.held ?? 0;
  }

  trim(now: number, isBusy: (id: string) => boolean): void {
    for (const [id, { entry }] of this.boxes) {
      const isFresh = entry !== undefined && now - entry.usedAt <= this.longestUnused;
      const hasRoom = this.weight <= mostWeight && (this.held <= this.mostHeld || this.boxes.size === 1);
      if (isFresh && this.boxes.size <= mostRuns && hasRoom) return;
      if (!isBusy(id)) this.take(id);
    }
  }
}

function weightOf({ run }: CacheEntry): number {
  return Math.min(run?.size ?? 0, heaviestRun);
}
