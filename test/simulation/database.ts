import type { Message } from '../../runtime/host/instance/inbox.js';
import { type Entry, MemoryDatabase } from '../../runtime/stores/memory/database.js';
import type { StoredTask } from '../../runtime/stores/memory/queue.js';
import type { QueueStep } from '../../runtime/stores/queue-tables.js';
import type { RecordRow } from '../../runtime/stores/records.js';
import type { Changes, Claimed, InstanceRow, PayloadName, TaskRow } from '../../runtime/stores/store.js';
import type { SimulatedProcess } from './process.js';
import type { Recording } from './recordings.js';

/** Who is committing, and what its batch decided. */
export interface Author {
  readonly process: SimulatedProcess;
  readonly worker: string | undefined;
  readonly recordings: readonly Recording[];
  /** How many commits there had been when its batch began. */
  readonly beganAfter: number;
}

/** An instance as a commit found it. */
export interface Found {
  readonly row: InstanceRow;
  readonly inbox: readonly Message[];
  readonly tasks: ReadonlyMap<number, TaskRow>;
}

export interface Commit extends Author {
  readonly changes: Changes;
  readonly claimed: Claimed;
  /** The tasks of named queues that it leased. */
  readonly granted: readonly StoredTask[];
  /** By run id, the instances that it may have changed. */
  readonly found: ReadonlyMap<string, Found>;
  readonly wasRegistered: boolean;
}

/** Tells of each commit at the very moment that it happens. */
export class WatchedDatabase extends MemoryDatabase {
  /** Set by whoever holds the write lock. */
  author: Author;
  onCommit: (commit: Commit) => void;
  /** A commit that is whole once its `QueueStep` has run. */
  private unfinished: Commit | undefined;
  private isLocked = false;
  private readonly line: (() => void)[] = [];

  /** The lock that processes wait for. The store's own is then always free. */
  takeWriteLock(): Promise<void> | undefined {
    if (this.isLocked) return new Promise((resolve) => this.line.push(resolve));
    this.isLocked = true;
    return undefined;
  }

  freeWriteLock(): void {
    this.isLocked = this.line.length > 0;
    this.line.shift()?.();
  }

  /** Stored text as JSON, worked out apart from the runtime. A blob that is missing counts as `null`. */
  whole(text: string): string {
    if (!text.includes('\t') && !text.includes('\n')) return text;
    return text.replace(/[\t\n](.{39})/g, (_, id) => this.whole(this.blobs.byId.get(id)?.text ?? 'null'));
  }

  payloadOf({ payloads }: Entry, name: PayloadName): string {
    return this.whole(payloads.get(name) ?? 'null');
  }

  /** The records whose id begins so, with their content parsed. */
  recordsOf(kind: string) {
    const rows: RecordRow[] = [...this.records.byId.values()];
    return rows.filter(({ id }) => id.startsWith(kind)).map((row) => ({ ...row, content: JSON.parse(row.content) }));
  }

  messagesOf({ row, inbox }: Entry): Message[] {
    const ended = Number(/"endedMessages":(\d+)/.exec(row.details)?.[1] ?? 0);
    const stored = inbox
      .map((text) => JSON.parse(this.whole(text)))
      .filter(({ input }, index) => index >= ended || (input.type === 'EventRaised' && !input.orStart));
    return row.details.includes('"firstMessages"') ? [...JSON.parse(row.details).firstMessages, ...stored] : stored;
  }

  override apply(changes: Changes, now: number): Claimed {
    const { writes, removed, finishedTasks, dismiss } = changes;
    const { author } = this;
    const found = new Map<string, Found>();
    const remember = (key: number | undefined): void => {
      const entry = this.byKey.get(key);
      if (!entry || found.has(entry.row.runId)) return;
      found.set(entry.row.runId, { row: entry.row, inbox: this.messagesOf(entry), tasks: new Map(entry.tasks) });
    };
    for (const { before } of writes) remember(before?.key);
    for (const { key } of removed) remember(key);
    for (const { instance } of [...finishedTasks, ...changes.reports]) remember(instance);
    if (dismiss.length > 0) for (const key of this.byKey.keys()) remember(key);
    const wasRegistered = this.workers.has(author.worker);
    const claimed = super.apply(changes, now);
    const commit = { ...author, changes, claimed, granted: [], found, wasRegistered };
    if (changes.queues) this.unfinished = commit;
    else this.onCommit(commit);
    return claimed;
  }

  /** Each `QueueStep` that runs on this database must be passed through here. */
  watched(step: QueueStep): QueueStep {
    const leased = (): StoredTask[] =>
      [...this.byKey.values()].flatMap(({ tasks }) => [...tasks.values()].filter(({ worker }) => worker !== null));
    const tell = (granted: StoredTask[]): void => this.onCommit({ ...this.unfinished, granted });
    return function* (tables) {
      const before = new Set(leased());
      yield* step(tables);
      tell(leased().filter((task) => !before.has(task)));
    };
  }
}
