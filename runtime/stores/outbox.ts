/**
 * Calls that are part of a caller's own transaction. That may stay open for long, so it must lock nothing that a batch
 * waits for: it adds a new instance's rows, or else a row of the outbox, which a batch applies once it is committed.
 */
import type { CommittedCall, InstanceWrite, NewCall, Store, Transaction } from './store.js';
import { StoreError } from './store-error.js';

/** As of one moment. */
export interface Target {
  /** That of the instance with this id. */
  readonly row: { readonly key: number; readonly revision: number } | undefined;
  /** In order. */
  readonly calls: readonly CommittedCall[];
}

export interface Outbox {
  /** Whether it has lately held a call. Each read of rows or of lists of records finds that out, as does a poll. */
  readonly isInUse: boolean;
  open(): Promise<OutboxTables>;
  /**
   * Does `work` in the transaction that the client has at this very moment, once the earlier work on it is over. Throws
   * `InvalidData` if that is no transaction to join, or has ended by then.
   */
  join<Result>(client: unknown, work: (transaction: JoinedTransaction) => Promise<Result>): Promise<Result>;
}

/** Only a store on whose database callers can have transactions has one. */
export function outboxOf(store: Store): Outbox | undefined {
  return (store as { readonly outbox?: Outbox }).outbox;
}

export interface OutboxTables {
  read(targets: readonly string[]): Promise<Target[]>;
  /** The first `limit` calls after this position. */
  page(after: number, limit: number): Promise<(readonly [position: number, target: string])[]>;
  /** Those that an open transaction has added or reserved, as far as can be told without waiting. */
  held(ids: readonly string[]): Promise<string[]>;
  /** For reading only. Any number may be open, beside the host's. */
  begin(): Promise<Transaction>;
}

/** What a transaction remembers of a call that it has written. */
export type Note = readonly [group: string, text: string];

/** For one call. A write happens whole or not at all, and only if the transaction is still where it was joined. */
export interface JoinedTransaction {
  /** The notes of its earlier calls, but for those that a savepoint has taken back. */
  notes(group: string): readonly string[];
  /** False if the id is taken. It waits for another transaction that has added it. */
  addInstance(write: InstanceWrite, note: Note, onRowKey?: () => void): Promise<boolean>;
  addCall(call: NewCall, note: Note): Promise<void>;
  /**
   * From now on, only a reserved call can delete, move or revive the finished instance that has this id. False if it
   * has instead waited for another transaction that had reserved it.
   */
  reserve(id: string): Promise<boolean>;
}

/** A commit needed ids that a caller's open transaction has added or reserved. */
export class IdsHeld extends StoreError {
  constructor(
    readonly ids: readonly string[],
    /** Resolves once that transaction is over. Rejects if it takes too long. */
    readonly whenFree: (id: string) => Promise<void>,
  ) {
    super('refused', `The id ${JSON.stringify(ids[0])} is held by a transaction that is still open.`);
  }
}
