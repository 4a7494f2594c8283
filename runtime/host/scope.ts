import { isFinal, statuses } from '../data/status.js';
import type { Claim, Claimant, InstanceRow, ListPosition, Outlook, Store } from '../stores/store.js';
import { type Details, firstRunIdOf } from './details.js';
import { recordedEvents } from './reads.js';
import { readRows } from './row-pages.js';
import type { Tick } from './tick.js';

/** What other processes did to its instances is found by reading this many of them in turn, with each look. */
const readsPerLook = 100;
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

  async outlook({ worker }: Claimant): Promise<Outlook> {
    const ids = new Set([this.root]);
    for (const id of this.rows.keys()) if (ids.add(id).size === readsPerLook) break;
    const reading = [...ids].map(async (id) => {
      const row = await this.store.find(id);
      this.rows.delete(id);
      this.see(id, row);
    });
    const [{ now }] = await Promise.all([this.store.outlook({ worker, workflows: [] }), ...reading]);
    const rows = this.freeFor(worker);
    const wakeAt = rows.reduce((earliest, row) => Math.min(earliest, row.wakeAt ?? earliest), Number.POSITIVE_INFINITY);
    return { now, wakeAt: Number.isFinite(wakeAt) ? wakeAt : null, ready: rows.some((row) => row.readyAt !== null) };
  }

  async claim(tick: Tick, { worker, due, ready }: Claim): Promise<InstanceRow[]> {
    // Locking nothing reads the store's time.
    await tick.lock([]);
    const rows = this.freeFor(worker);
    const ids = [
      ...rows.filter((row) => (row.wakeAt ?? Number.NaN) <= tick.now).slice(0, due),
      ...rows.filter((row) => row.readyAt !== null).slice(0, ready),
    ].map(({ id }) => id);
    await tick.load(ids);
    for (const id of ids) this.see(id, tick.get(id)?.before);
    return ids.flatMap((id) => tick.get(id)?.before ?? []);
  }

  private add(id: string, reachesOthers: boolean): void {
    this.members.set(id, reachesOthers || this.members.get(id) === true);
    if (!this.rows.has(id)) this.rows.set(id, undefined);
  }

  private freeFor(worker: string): InstanceRow[] {
    return [...this.rows.values()].flatMap((row) => (row && (row.owner ?? worker) === worker ? row : []));
  }

  private async findReceiversOf(id: string): Promise<void> {
    const events = await recordedEvents(this.store, { id });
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
