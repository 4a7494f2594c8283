import type { Execution } from '../core/execution.js';
import type { InstanceRow } from '../stores/store.js';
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
    return this.short.entries.get(id) ?? this.long.entries.get(id);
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
  /** The least recently used first. */
  readonly entries = new Map<string, CacheEntry>();
  private weight = 0;

  constructor(private readonly longestUnused: number) {}

  take(id: string): CacheEntry | undefined {
    const entry = this.entries.get(id);
    if (!entry) return undefined;
    this.entries.delete(id);
    this.weight -= weightOf(entry);
    return entry;
  }

  put(entry: CacheEntry): void {
    this.entries.set(entry.row.id, entry);
    this.weight += weightOf(entry);
  }

  trim(now: number, isBusy: (id: string) => boolean): void {
    for (const [id, { usedAt }] of this.entries) {
      if (this.entries.size <= mostRuns && this.weight <= mostWeight && now - usedAt <= this.longestUnused) return;
      if (!isBusy(id)) this.take(id);
    }
  }
}

function weightOf({ run }: CacheEntry): number {
  return Math.min(run.size, heaviestRun);
}
