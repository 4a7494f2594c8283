import type { Lease, WorkerRow } from '../store.js';
import { LeaseFolder } from './lease-folder.js';

/** For how many milliseconds a worker's counter may stand still. */
const longestSilence = 10_000;
/** And for how many it may have no files, as after a restore. One that is alive makes them again within a second. */
const longestAbsence = 4000;
/** No more of the time between two looks is counted, since this process may have stood still too. */
const longestStep = 1500;

interface Observation {
  readonly counter: number | undefined;
  readonly at: number;
  readonly unchangedFor: number;
}

/**
 * Which workers are alive. The system frees a worker's lock when its process ends, so that shows at the first look. A
 * process that stands still keeps its lock, and is told by its heartbeat.
 */
export class Leases {
  /** Absent for a database in memory, which no other connection can see. */
  private readonly folder: LeaseFolder | undefined;
  private readonly held = new Map<string, (() => void) | undefined>();
  private observations = new Map<string, Observation>();

  constructor(
    database: string | undefined,
    private readonly registered: () => string[],
  ) {
    this.folder = database === undefined ? undefined : new LeaseFolder(database);
  }

  take(worker: string): Lease {
    this.sweep();
    if (!this.held.has(worker)) this.held.set(worker, this.folder?.hold(worker));
    return { release: async () => this.release(worker) };
  }

  releaseAll(): void {
    for (const worker of this.held.keys()) this.release(worker);
  }

  look(workers: readonly WorkerRow[]): (WorkerRow & { readonly isAlive: boolean })[] {
    const { folder, held, observations: earlier } = this;
    const at = performance.now();
    this.observations = new Map();
    const isAlive = (id: string): boolean => {
      if (held.has(id) || !folder) return held.has(id);
      const { lock, counter } = folder.read(id);
      if (lock === 'free') return false;
      if (lock === 'held' && counter === undefined) return true;
      const last = earlier.get(id);
      const unchangedFor =
        last && last.counter === counter ? last.unchangedFor + Math.min(at - last.at, longestStep) : 0;
      this.observations.set(id, { counter, at, unchangedFor });
      return unchangedFor < (counter === undefined ? longestAbsence : longestSilence);
    };
    return workers.map((worker) => ({ ...worker, isAlive: isAlive(worker.id) }));
  }

  /** The files of a worker that is still registered stay, to show at once that it has gone. */
  sweep(): void {
    try {
      this.folder?.keepOnly(this.registered());
    } catch {
      // They are empty, and the next sweep finds them.
    }
  }

  private release(worker: string): void {
    this.held.get(worker)?.();
    if (this.held.delete(worker)) this.sweep();
  }
}
