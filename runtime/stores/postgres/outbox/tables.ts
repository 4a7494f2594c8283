import type { OutboxTables, Target } from '../../outbox.js';
import type { CommittedCall, Transaction } from '../../store.js';
import { texts } from '../arrays.js';
import type { Shared } from '../commit.js';
import { PostgresTransaction } from '../transaction.js';
import { Callers } from './callers.js';
import { HeldIds } from './held-ids.js';

const readTargets = `SELECT n, i.key, i.revision, o.position, o.at, o.is_reserved, o.content
  FROM unnest($1::text[]) WITH ORDINALITY AS given (target, n)
  LEFT JOIN LATERAL (SELECT key, revision FROM wfc.instances WHERE id = given.target OFFSET 0) AS i ON true
  LEFT JOIN LATERAL (SELECT * FROM wfc.outbox WHERE target = given.target ORDER BY position OFFSET 0) AS o ON true`;

export class PostgresOutboxTables implements OutboxTables {
  readonly heldIds: HeldIds;
  readonly callers: Callers;

  constructor(private readonly shared: Shared) {
    this.heldIds = new HeldIds(shared.database);
    this.callers = new Callers(shared);
  }

  async read(targets: readonly string[]): Promise<Target[]> {
    type Row = [number, number | null, number, number | null, number, boolean, string];
    const found: { row: Target['row']; calls: CommittedCall[] }[] = [];
    const rows = await this.shared.database.query<Row>(readTargets, [texts(targets)]);
    for (const [n, key, revision, position, at, isReserved, content] of rows) {
      const target = found[n - 1] ?? { row: key === null ? undefined : { key, revision }, calls: [] };
      found[n - 1] = target;
      if (position !== null) target.calls.push({ position, at, isReserved, content, target: targets[n - 1] as string });
      this.shared.outbox.notice(position);
    }
    return found;
  }

  async page(after: number, limit: number): Promise<[number, string][]> {
    const text = 'SELECT position, target FROM wfc.outbox WHERE position > $1 ORDER BY position LIMIT $2';
    const rows = await this.shared.database.query<[number, string]>(text, [after, limit]);
    this.shared.outbox.notice(rows.length);
    return rows;
  }

  held(ids: readonly string[]): Promise<string[]> {
    return this.heldIds.among(ids);
  }

  async begin(): Promise<Transaction> {
    return new PostgresTransaction(this.shared, 'optimistic', await this.shared.clock.now(), true);
  }

  close(): void {
    this.heldIds.close();
    this.callers.close();
  }
}
