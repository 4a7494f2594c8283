import type { InstanceCount } from '../../client/engine.js';
import { countChanges } from '../count-changes.js';
import {
  type Changes,
  type DefinitionRow,
  type HistoryChunk,
  type InstanceRow,
  type InstanceWrite,
  type PastResult,
  type PayloadName,
  pastResultLifetime,
  type WorkerRow,
} from '../store.js';

/** A row, and all that is kept for it. */
export interface Entry {
  row: InstanceRow;
  history: HistoryChunk[];
  inbox: string[];
  readonly payloads: Map<PayloadName, string>;
}

/** The data behind one or more `MemoryStore`s, as a file is behind connections. */
export class MemoryDatabase {
  readonly byId = new Map<string, Entry>();
  readonly byKey = new Map<number, Entry>();
  /** The entries that have a `wakeAt` or a `readyAt`. */
  readonly waking = new Set<Entry>();
  /** By the instance's id. */
  readonly eventIds = new Map<string, Set<string>>();
  /** The oldest first. */
  readonly pastResults = new Set<PastResult & { readonly savedAt: number }>();
  readonly counts = new Map<string, InstanceCount>();
  readonly workers = new Map<string, WorkerRow>();
  readonly marks = new Map<string, string>();
  readonly definitions = new Map<string, { readonly row: DefinitionRow; readonly content: string }>();
  readonly watchers = new Set<{ readonly connection: object; readonly onChange: () => void }>();
  private lastKey = 0;
  private lastInLine: Promise<void> = Promise.resolve();

  /** Waits for the one write lock, and gives the function that releases it. */
  lock(): Promise<() => void> {
    const before = this.lastInLine;
    return new Promise((locked) => {
      this.lastInLine = new Promise((release) => void before.then(() => locked(release)));
    });
  }

  rows(matches: (row: InstanceRow) => boolean, entries: Iterable<Entry> = this.byKey.values()): InstanceRow[] {
    const rows: InstanceRow[] = [];
    for (const { row } of entries) if (matches(row)) rows.push(row);
    return rows;
  }

  apply(changes: Changes, now: number): void {
    for (const { id, key } of changes.removed) {
      const entry = this.byKey.get(key);
      if (entry) this.waking.delete(entry);
      this.byId.delete(id);
      this.byKey.delete(key);
    }
    for (const id of changes.clearEventIds) this.eventIds.delete(id);
    for (const { before, row } of changes.writes) if (before && before.id !== row.id) this.byId.delete(before.id);
    for (const write of changes.writes) this.write(write);
    this.writePastResults(changes, now);
    for (const change of countChanges(changes)) {
      const group = `${change.workflow} ${change.version} ${change.status}`;
      this.counts.set(group, { ...change, count: (this.counts.get(group)?.count ?? 0) + change.count });
    }
    for (const { id, process, running = this.workers.get(id)?.running ?? '[]' } of changes.renew) {
      this.workers.set(id, { id, process, seenAt: now, running });
    }
    for (const id of changes.dismiss) this.dismiss(id);
    for (const [name, value] of changes.marks) this.marks.set(name, value);
    for (const { content, ...row } of changes.definitions) {
      if (this.definitions.has(row.fingerprint)) continue;
      this.definitions.set(row.fingerprint, { row: { ...row, savedAt: now }, content });
    }
  }

  private write(write: InstanceWrite): void {
    const { row } = write;
    if (!write.before) row.key = ++this.lastKey;
    const entry: Entry = this.byKey.get(row.key) ?? {
      row,
      history: [],
      inbox: [],
      payloads: new Map(),
    };
    this.byKey.set(row.key, entry);
    this.byId.set(row.id, entry);
    this.setRow(entry, { ...row });
    if (write.clearHistory) entry.history = [];
    for (const chunk of write.history) entry.history.push(chunk);
    if (write.clearInbox) entry.inbox = [];
    for (const message of write.inbox) entry.inbox.push(message);
    for (const id of write.eventIds)
      this.eventIds.set(row.id, (this.eventIds.get(row.id) ?? new Set<string>()).add(id));
    for (const [name, json] of write.payloads) {
      if (json === null) entry.payloads.delete(name);
      else entry.payloads.set(name, json);
    }
  }

  private writePastResults({ clearPastResults, pastResults }: Changes, now: number): void {
    const cleared = new Set(clearPastResults);
    for (const past of this.pastResults) {
      const isExpired = pastResults.length > 0 && past.savedAt < now - pastResultLifetime;
      if (isExpired || cleared.has(past.id)) this.pastResults.delete(past);
      else if (cleared.size === 0) break;
    }
    for (const past of pastResults) this.pastResults.add({ ...past, savedAt: now });
  }

  private dismiss(worker: string): void {
    this.workers.delete(worker);
    for (const entry of this.byKey.values()) {
      const { row } = entry;
      if (row.owner !== worker) continue;
      this.setRow(entry, { ...row, owner: null, readyAt: row.updatedAt, revision: row.revision + 1 });
    }
  }

  private setRow(entry: Entry, row: InstanceRow): void {
    entry.row = row;
    if (row.wakeAt === null && row.readyAt === null) this.waking.delete(entry);
    else this.waking.add(entry);
  }
}
