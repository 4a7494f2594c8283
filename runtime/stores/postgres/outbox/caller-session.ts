import type { ClientBase, Connection } from 'pg';
import { InvalidData } from '../../../data/errors.js';
import type { Note } from '../../outbox.js';

/**
 * The calls that one transaction has written to one schema. Each sets a setting of the transaction to its mark, so the
 * server says which are left after a savepoint. Reading the tables for that would make serializable callers fail each other.
 */
export class Journal {
  private readonly entries: { readonly mark: string; readonly group: string; readonly isReserved: boolean }[] = [];
  private readonly groups = new Map<string, string[]>();
  /** How many of its calls have reserved an id. */
  reserved = 0;

  get length(): number {
    return this.entries.length;
  }

  notes(group: string): readonly string[] {
    return this.groups.get(group) ?? [];
  }

  add(mark: string, [group, text]: Note, isReserved: boolean): void {
    this.entries.push({ mark, group, isReserved });
    if (isReserved) this.reserved++;
    if (!this.groups.get(group)?.push(text)) this.groups.set(group, [text]);
  }

  /** Forgets all that came after this mark. */
  returnTo(mark: string): void {
    const last = mark === '' ? -1 : this.entries.findLastIndex((entry) => entry.mark === mark);
    if (last < 0 && mark !== '') {
      throw new InvalidData('All calls in one transaction must be given the same client, and use the same copy of wfc');
    }
    for (const { group, isReserved } of this.entries.splice(last + 1)) {
      this.groups.get(group)?.pop();
      if (isReserved) this.reserved--;
    }
    if (last < 0) this.groups.clear();
  }
}

const sessions = new WeakMap<object, CallerSession>();

/** What is kept for a caller's connection, whichever engines it is given to. */
export class CallerSession {
  private readonly journals = new Map<string, Journal>();
  private readonly onEnd = new Set<() => void>();

  static of(client: ClientBase): CallerSession {
    const { connection } = Object(client);
    const isWatchable = typeof connection?.on === 'function' && typeof connection.sync === 'function';
    const key = isWatchable ? connection : client;
    const session = sessions.get(key) ?? new CallerSession(isWatchable ? connection : undefined);
    sessions.set(key, session);
    return session;
  }

  private constructor(private readonly connection: Connection | undefined) {}

  /** A client that only passes queries on does not show when its transaction ends. */
  get showsEnd(): boolean {
    return this.connection !== undefined;
  }

  journalOf(schema: string): Journal {
    const journal = this.journals.get(schema) ?? new Journal();
    this.journals.set(schema, journal);
    return journal;
  }

  /** Calls back once, however often it is given the same function. Its listener goes with the transaction. */
  afterEnd(callback: () => void): void {
    if (this.onEnd.size === 0) this.connection?.on('readyForQuery', this.listen);
    if (this.connection) this.onEnd.add(callback);
  }

  private readonly listen = ({ status }: { status: string }): void => {
    if (status !== 'I') return;
    this.connection?.off('readyForQuery', this.listen);
    this.journals.clear();
    for (const callback of this.onEnd) callback();
    this.onEnd.clear();
  };
}
