import { bigints, texts } from '../arrays.js';
import type { Database } from '../database.js';

/** A transaction that is over sooner leaves nothing to clear. */
const delay = 10;

const add = `INSERT INTO wfc.added_ids SELECT * FROM unnest($1::text[], $2::bigint[]) AS given (id, writer)
  WHERE txid_status(writer) = 'in progress' ON CONFLICT DO NOTHING`;

/**
 * Tells every engine of the ids that open transactions have added without a lock, of which the server has too few for a
 * large one. If this is late or lost, a commit finds the id by waiting for it.
 */
export class AddedIds {
  private untold: (readonly [id: string, writer: number])[] = [];

  constructor(private readonly database: Database) {}

  /** `writer` is the number of the subtransaction that added it. */
  tell(id: string, writer: number): void {
    if (this.untold.push([id, writer]) === 1) setTimeout(() => this.write(), delay).unref();
  }

  private write(): void {
    const added = this.untold.splice(0);
    const values = [texts(added.map(([id]) => id)), bigints(added.map(([, writer]) => writer))];
    void this.database.tryQuery(add, values);
  }
}
