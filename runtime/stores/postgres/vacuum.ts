import type { Changes, Claimed } from '../store.js';
import type { Database } from './database.js';

/** So many dead entries are about a hundred pages of an index. */
const mostDeadTasks = 5000;
/** It rests this many times as long as it ran, since each run reads the whole of each index. */
const restFactor = 20;

/**
 * A task that leaves its queue leaves a dead entry at the head of it, which every claim and poll must step over until
 * the table is vacuumed. Autovacuum comes once a minute at best, so a busy store does not wait for it.
 */
export class Vacuum {
  private deadTasks = 0;
  private notBefore = 0;
  private readonly tables = new Set(['wfc.tasks']);

  constructor(private readonly database: Database) {}

  /** Comes before `notice`. */
  noticeQueues(deadEntries: number): void {
    this.deadTasks += deadEntries;
    this.tables.add('wfc.lanes').add('wfc.queue_records');
  }

  notice({ writes, takenCalls = [] }: Changes, claimed: Claimed | undefined): void {
    if (takenCalls.length > 0) this.tables.add('wfc.outbox');
    this.deadTasks += takenCalls.length;
    for (const tasks of claimed?.tasks ?? []) this.deadTasks += tasks.length;
    for (const { removedTasks } of writes) this.deadTasks += removedTasks.length;
    if (this.deadTasks >= mostDeadTasks && performance.now() >= this.notBefore) void this.run();
  }

  private async run(): Promise<void> {
    this.deadTasks = 0;
    this.notBefore = Number.POSITIVE_INFINITY;
    const started = performance.now();
    await this.database.tryCommand(`VACUUM (SKIP_LOCKED, INDEX_CLEANUP ON) ${[...this.tables].join(', ')}`);
    const ended = performance.now();
    this.notBefore = ended + (ended - started) * restFactor;
  }
}
