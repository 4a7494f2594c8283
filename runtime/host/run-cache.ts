import type { Execution } from '../core/execution.js';
import type { InstanceRow } from '../stores/store.js';
import type { Workflow } from '../workflow/program.js';
import type { Details } from './details.js';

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
const mostWeight = 64 * 1024 * 1024;

/** A long history is dear to replay, and seldom holds memory to match, so several of them must fit. */
const heaviestRun = mostWeight / 16;

/** The runs that a worker used last. */
export class RunCache {
  /** The least recently used first. */
  private readonly entries = new Map<string, CacheEntry>();
  private weight = 0;

  /** A run that `isBusy` has activities in this worker, and is kept whatever its age. */
  constructor(private readonly isBusy: (id: string) => boolean) {}

  peek(id: string): CacheEntry | undefined {
    return this.entries.get(id);
  }

  /** A tick takes the run out, and puts it back only after its commit. So a failed tick leaves nothing stale. */
  take(id: string): CacheEntry | undefined {
    const entry = this.entries.get(id);
    if (!entry) return undefined;
    this.entries.delete(id);
    this.weight -= weightOf(entry);
    return entry;
  }

  put(entry: CacheEntry): void {
    this.take(entry.row.id);
    this.entries.set(entry.row.id, entry);
    this.weight += weightOf(entry);
  }

  /** Drops what is over the bounds, and what has not been used since `unusedSince`. */
  trim(unusedSince = Number.NEGATIVE_INFINITY): void {
    for (const [id, { usedAt }] of this.entries) {
      if (this.entries.size <= mostRuns && this.weight <= mostWeight && usedAt >= unusedSince) return;
      if (!this.isBusy(id)) this.take(id);
    }
  }
}

function weightOf({ run }: CacheEntry): number {
  return Math.min(run.size, heaviestRun);
}
