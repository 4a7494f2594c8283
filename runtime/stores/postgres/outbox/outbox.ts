import type { ClientBase } from 'pg';
import { loadOnce } from '../../../data/load-once.js';
import type { JoinedTransaction, Outbox } from '../../outbox.js';
import type { Changes } from '../../store.js';
import type { Shared } from '../commit.js';
import type { OutboxSigns } from './signs.js';
import type { PostgresOutboxTables } from './tables.js';
import { Turns } from './turns.js';

/** For so long after a call was seen, each batch looks for those of its instances. */
const memory = 60_000;

const loadTables = loadOnce(() => import('./tables.js'));

/** All of the outbox that is loaded before it is used. */
export class PostgresOutbox implements Outbox, OutboxSigns {
  private tables: PostgresOutboxTables | undefined;
  private usedUntil = 0;

  constructor(private readonly shared: () => Shared) {}

  get isInUse(): boolean {
    return this.usedUntil > 0 && performance.now() < this.usedUntil;
  }

  get hasHeldIds(): boolean {
    return this.tables?.heldIds.hasAny ?? false;
  }

  async checkIds(changes: Changes, hasWaited: boolean): Promise<void> {
    await (await this.open()).heldIds.check(changes, hasWaited);
  }

  notice(hasCalls: unknown): void {
    if (hasCalls) this.usedUntil = performance.now() + memory;
  }

  join<Result>(given: unknown, work: (transaction: JoinedTransaction) => Promise<Result>): Promise<Result> {
    const client = given as ClientBase;
    const setting = `wfc_calls.${this.shared().database.namespace.channel}`;
    return Turns.of(client).take(client, setting, async (origin) =>
      work(await (await this.open()).callers.enter(client, setting, origin)),
    );
  }

  async open(): Promise<PostgresOutboxTables> {
    const { PostgresOutboxTables } = await loadTables();
    this.tables ??= new PostgresOutboxTables(this.shared());
    return this.tables;
  }

  close(): void {
    this.tables?.close();
  }
}
