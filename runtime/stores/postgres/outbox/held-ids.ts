import { setTimeout as sleep } from 'node:timers/promises';
import { IdsHeld } from '../../outbox.js';
import type { Changes } from '../../store.js';
import { StoreError } from '../../store-error.js';
import { texts } from '../arrays.js';
import type { Database } from '../database.js';
import { disturbedIds } from './statements.js';

/** How long a call waits for an id, as for any lock. */
const longestWait = 60_000;
const [shortestPause, longestPause] = [5, 200];

interface Waiter {
  readonly id: string;
  end(error?: Error): void;
}

/** The ids on which a commit has failed because an open transaction holds them. They are watched until it is over. */
export class HeldIds {
  private readonly held = new Set<string>();
  /** Those of which their transaction gives no sign. To look at one means to wait for it. */
  private readonly silent = new Set<string>();
  private readonly waiters = new Set<Waiter>();
  private isWatching = false;
  private pause = shortestPause;

  constructor(private readonly database: Database) {}

  get hasAny(): boolean {
    return this.held.size > 0;
  }

  /** Throws if the changes need one that is held. `hasWaited` says that their commit has failed for want of a lock. */
  async check(changes: Changes, hasWaited: boolean): Promise<void> {
    const needed = neededIds(changes);
    let ids = [
      ...needed.filter((id) => this.held.has(id)),
      ...(await this.among(needed.filter((id) => !this.held.has(id)))),
    ];
    if (ids.length === 0 && hasWaited) ids = await this.probe(needed);
    if (ids.length === 0) return;
    if (this.held.size === 0) this.pause = shortestPause;
    for (const id of ids) this.held.add(id);
    if (!this.isWatching) void this.watch();
    throw new IdsHeld(ids, (id) => this.whenFree(id));
  }

  /** All at once, and without waiting. */
  among(ids: readonly string[]): Promise<string[]> {
    return this.find(ids, 'is_held');
  }

  close(): void {
    this.held.clear();
    for (const waiter of this.waiters) waiter.end(new Error('The engine is closed'));
  }

  private async whenFree(id: string): Promise<void> {
    if (!this.held.has(id)) return;
    return new Promise((resolve, reject) => {
      const waiter = {
        id,
        end: (error?: Error): void => {
          clearTimeout(timer);
          this.waiters.delete(waiter);
          if (error) reject(error);
          else resolve();
        },
      };
      const message = `The id ${JSON.stringify(id)} is held by a transaction that has not ended in ${longestWait / 1000}s.`;
      const timer = setTimeout(() => waiter.end(new StoreError('refused', message)), longestWait);
      this.waiters.add(waiter);
    });
  }

  private async watch(): Promise<void> {
    this.isWatching = true;
    while (this.held.size > 0) {
      await sleep(this.pause + this.silent.size, undefined, { ref: false });
      this.pause = Math.min(this.pause * 1.5, longestPause);
      const asked = [...this.held];
      const still = new Set(await this.among(asked));
      const unseen = asked.filter((id) => this.silent.delete(id) && !still.has(id));
      for (const id of await this.probe(unseen)) still.add(id);
      for (const id of asked) if (!still.has(id)) this.held.delete(id);
      for (const waiter of this.waiters) if (!this.held.has(waiter.id)) waiter.end();
    }
    this.isWatching = false;
  }

  private async probe(ids: readonly string[]): Promise<string[]> {
    const found = await this.find(ids, 'is_being_added');
    for (const id of found) this.silent.add(id);
    return found;
  }

  /** If the database cannot say, the next commit finds out. */
  private async find(ids: readonly string[], test: 'is_held' | 'is_being_added'): Promise<string[]> {
    if (ids.length === 0) return [];
    const text = `SELECT id FROM unnest($1::text[]) AS given (id) WHERE wfc.${test}(id)`;
    return (await this.database.query<[string]>(text, [texts(ids)]).catch(() => [])).flat();
  }
}

function neededIds(changes: Changes): string[] {
  const freed = new Set(changes.removed.map(({ id }) => id));
  for (const { before, row } of changes.writes) if (before && before.id !== row.id) freed.add(before.id);
  const added = changes.writes.filter(({ before, row }) => !before && !freed.has(row.id)).map(({ row }) => row.id);
  return [...added, ...disturbedIds(changes)];
}
