import type { InstanceRow } from '../stores/store.js';
import type { Execution } from '../workflow/execution.js';
import type { Workflow } from '../workflow/program.js';
import type { Details } from './details.js';
import { longHistory } from './history-chunks.js';

/** A run whose generators are alive, so that its next turn needs no replay. */
export interface LiveRun {
  readonly workflow: Workflow;
  readonly execution: Execution;
  /** How long its history was when it was last built by replay. */
  readonly replayedAt: number;
  /** The state that the store has, to tell by identity whether it must be written. */
  storedState: unknown;
  /** The length of its history as JSON, which stands in for the memory that it holds. */
  size: number;
}

export interface CacheEntry {
  readonly run: LiveRun;
  /** As last committed. */
  readonly row: InstanceRow;
  readonly details: Details;
  readonly usedAt: number;
}

const mostRuns = 2000;
const mostWeight = 32 * 1024 * 1024;

/** A long history seldom holds memory to match, so several must fit however long they are. */
const heaviestRun = mostWeight / 16;

const minute = 60_000;

/** The runs that a worker used last. Long ones are kept apart, so that a stream of short ones cannot push them out. */
export class RunCache {
  private readonly short = new Shelf(minute);
  private readonly long = new Shelf(10 * minute);

  /** A run that `isBusy` has activities in this worker, and is kept whatever its age. */
  constructor(private readonly isBusy: (id: string) => boolean) {}

  peek(id: string): CacheEntry | undefined {
    return this.short.peek(id) ?? this.long.peek(id);
  }

  /** A tick takes the run out, and puts it back only after its commit. So a failed tick leaves nothing stale. */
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

class Shelf {
  /**
   * The least recently used first. A busy map's discarded tables keep what they held until the next full garbage
   * collection, so each entry stands in a box that is emptied when it leaves.
   */
  private readonly boxes = new Map<string, { entry: CacheEntry | undefined }>();
  private weight = 0;

  constructor(private readonly longestUnused: number) {}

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
    return entry;
  }

  put(entry: CacheEntry): void {
    this.boxes.set(entry.row.id, { entry });
    this.weight += weightOf(entry);
  }

  trim(now: number, isBusy: (id: string) => boolean): void {
    for (const [id, { entry }] of this.boxes) {
      const isFresh = entry !== undefined && now - entry.usedAt <= this.longestUnused;
      if (isFresh && this.boxes.size <= mostRuns && this.weight <= mostWeight) return;
      if (!isBusy(id)) this.take(id);
    }
  }
}

function weightOf({ run }: CacheEntry): number {
  return Math.min(run.size, heaviestRun);
}
