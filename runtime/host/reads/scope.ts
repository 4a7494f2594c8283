import { isFinal, statuses } from '../../data/status.js';
import type { InstanceRow, ListPosition, Store } from '../../stores/store.js';
import { type Details, firstRunIdOf } from '../instance/details.js';
import { eventsWithoutValues } from './reads.js';
import { readRows } from './row-pages.js';

/** What other processes did to its instances is found by reading this many of them in turn, with each poll. */
const readsPerPoll = 100;
const pageSize = 1000;
const unfinished = statuses.filter((status) => !isFinal(status));

/**
 * The only instances that an engine's workers may advance: one, those that it starts, and those that these send to.
 * It finds their work in place of the store, whose indexes know only workflows.
 */
export class Scope {
  /** Whether those that each sends to belong too. They do not for one that others had started, or for its children. */
  private readonly members = new Map<string, boolean>();
  /** The members that may be unfinished, as last seen. The one that was read longest ago is first. */
  private readonly rows = new Map<string, InstanceRow | undefined>();
  private rootRunId: string | undefined;

  constructor(
    private readonly store: Store,
    private readonly root: string,
  ) {
    this.add(root, true);
  }

  /** An instance that takes the id of the first is somebody else's. */
  has(row: InstanceRow, details: Details): boolean {
    return this.members.has(row.id) && (row.id !== this.root || firstRunIdOf(row, details) === this.rootRunId);
  }

  /** Adds what the instance had started or sent to before this engine took it up. */
  async findEarlierMembers(): Promise<void> {
    for (const [id, reachesOthers] of this.members) {
      const row = await this.store.find(id);
      if (row && id === this.root) this.rootRunId = firstRunIdOf(row, JSON.parse(row.details));
      this.see(id, row);
      if (!row) continue;
      for (const child of await this.childrenOf(id)) this.started(id, child);
      if (reachesOthers) await this.findReceiversOf(id);
    }
  }

  started(by: string, id: string): void {
    this.add(id, this.members.get(by) === true);
  }

  sent(by: string, to: string): void {
    if (this.members.get(by)) this.add(to, false);
  }

  /** Takes the row as it now stands. */
  see(id: string, row: InstanceRow | undefined): void {
    const isMember = row && (id === this.root ? this.has(row, JSON.parse(row.details)) : this.members.has(id));
    if (row && isMember && !isFinal(row.status)) this.rows.set(id, row);
    else this.rows.delete(id);
  }

  /** The members that are not finished, and that no other worker owns. */
  async poll(worker: string): Promise<InstanceRow[]> {
    const ids = new Set([this.root]);
    for (const id of this.rows.keys()) if (ids.add(id).size === readsPerPoll) break;
    const reading = [...ids].map(async (id) => {
      const row = await this.store.find(id);
      this.rows.delete(id);
      this.see(id, row);
    });
    await Promise.all(reading);
    return [...this.rows.values()].flatMap((row) => (row && (row.owner ?? worker) === worker ? row : []));
  }

  private add(id: string, reachesOthers: boolean): void {
    this.members.set(id, reachesOthers || this.members.get(id) === true);
    if (!this.rows.has(id)) this.rows.set(id, undefined);
  }

  private async findReceiversOf(id: string): Promise<void> {
    const events = await eventsWithoutValues(this.store, { id });
    const delivered = new Set(events.flatMap((event) => (event.type === 'EventSent' ? event.key : [])));
    for (const event of events) {
      if (event.type !== 'SendScheduled' || !delivered.has(event.key) || this.members.has(event.to)) continue;
      const isNew = event.orStart && ((await this.store.find(event.to))?.createdAt ?? 0) >= event.at;
      this.add(event.to, isNew === true);
    }
  }

  private async childrenOf(parentId: string): Promise<string[]> {
    const ids: string[] = [];
    let after: ListPosition | undefined;
    do {
      const { rows, next } = await readRows(this.store, { parentId, status: unfinished }, after, pageSize);
      ids.push(...rows.map(({ id }) => id));
      after = next;
    } while (after);
    return ids;
  }
}
