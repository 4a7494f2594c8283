/** The types of `context.db`. They follow those of `pg`, so that a project needs no `@types/pg`. */
import type { ActivityContext } from '../client/worker.js';

// biome-ignore lint/suspicious/noExplicitAny: as in `pg`, a row has no type unless the caller names one
type Untyped = any;

interface Field {
  name: string;
  tableID: number;
  columnID: number;
  dataTypeID: number;
  dataTypeSize: number;
  dataTypeModifier: number;
  format: string;
}

interface QueryResult<Row> {
  rows: Row[];
  rowCount: number | null;
  command: string;
  oid: number;
  fields: Field[];
}

interface QueryConfig {
  readonly text: string;
  readonly values?: readonly unknown[] | undefined;
  readonly name?: string | undefined;
  readonly rowMode?: 'array' | undefined;
  readonly types?: unknown;
}

type Callback = (error: Error, result: QueryResult<Untyped>) => void;

/** The `query` of a `pg` client, inside the transaction of one attempt. */
export interface TransactionClient {
  /** A cursor or a stream. */
  query<Query extends { submit(connection: never): void }>(query: Query): Query;
  query<Row = Untyped>(query: string | QueryConfig, values?: readonly unknown[]): Promise<QueryResult<Row>>;
  query(query: string | QueryConfig, callback: Callback): void;
  query(query: string | QueryConfig, values: readonly unknown[], callback: Callback): void;
}

/** The context of an activity with `transactional: true`. */
export interface TransactionContext extends ActivityContext {
  /** Its writes are committed with the function's result, and rolled back if there is none. */
  readonly db: TransactionClient;
}
