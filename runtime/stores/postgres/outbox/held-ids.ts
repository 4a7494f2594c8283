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
  private readonly waiters = new Set<Waiter>();
  private isWatching = false;
  private pause = shortestPause;

  constructor(private readonly database: Database) {}

  /** Throws if the changes need one that is known to be held. So no commit waits for the same id twice. */
  checkKnown(changes: Changes): void {
    if (this.held.size === 0) return;
    const ids = neededIds(changes).filter((id) => this.held.has(id));
    if (ids.length > 0) throw new IdsHeld(ids, (id) => this.whenFree(id));
  }

  /** The same after asking the database. */
  async check(changes: Changes): Promise<void> {
    for (const id of await this.find(neededIds(changes)).catch(() => [])) this.held.add(id);
    this.pause = shortestPause;
    if (!this.isWatching) void this.watch();
    this.checkKnown(changes);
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
      // A look takes a millisecond for each id.
      await sleep(this.pause + this.held.size, undefined, { ref: false });
      this.pause = Math.min(this.pause * 1.5, longestPause);
      const asked = [...this.held];
      // If the database cannot say, the next commit finds out.
      const still = new Set(await this.find(asked).catch(() => []));
      for (const id of asked) if (!still.has(id)) this.held.delete(id);
      for (const waiter of this.waiters) if (!this.held.has(waiter.id)) waiter.end();
    }
    this.isWatching = false;
  }

  private async find(ids: readonly string[]): Promise<string[]> {
    if (ids.length === 0) return [];
    const text = 'SELECT id FROM unnest($1::text[]) AS given (id) WHERE wfc.is_held(id)';
    return (await this.database.query<[string]>(text, [texts(ids)])).flat();
  }
}

function neededIds(changes: Changes): string[] {
  const freed = new Set(changes.removed.map(({ id }) => id));
  for (const { before, row } of changes.writes) if (before && before.id !== row.id) freed.add(before.id);
  const added = changes.writes.filter(({ before, row }) => !before && !freed.has(row.id)).map(({ row }) => row.id);
  return [...added, ...disturbedIds(changes)];
}
