import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { MemoryDatabase } from '../../runtime/stores/memory/database.js';
import type { MemoryStore } from '../../runtime/stores/memory/store.js';
import { SqliteStore } from '../../runtime/stores/sqlite/store.js';
import type { Changes, InstanceRow, Store } from '../../runtime/stores/store.js';
import type { World } from './world.js';

/**
 * A real SQLite file for the hosts to run on. Each commit is mirrored in memory, where the checks read it. The mirror
 * also queues the writers and tells the watchers, which SQLite would do by the real clock.
 */
export class MirroredFile {
  private readonly folder = mkdtempSync(join(tmpdir(), 'wfc-simulation-'));
  private readonly connections: Store[] = [];

  constructor(
    private readonly world: World,
    private readonly database: MemoryDatabase,
  ) {}

  connect(mirror: MemoryStore): Store {
    const store = this.open();
    const begin = store.begin.bind(store);
    store.watch = (onChange) => mirror.watch(onChange);
    store.begin = async () => {
      const mirrored = await mirror.begin();
      const transaction = await begin();
      const [commit, rollback] = [transaction.commit.bind(transaction), transaction.rollback.bind(transaction)];
      return Object.assign(transaction, {
        commit: (changes: Changes) => Promise.all([commit(changes), mirrored.commit(this.withMirrorKeys(changes))]),
        rollback: () => Promise.all([rollback(), mirrored.rollback()]),
      });
    };
    return store;
  }

  /** Reads the file through a new connection, as after a restart. */
  async check(): Promise<void> {
    const { world, database } = this;
    const store = this.open();
    const all = Number.MAX_SAFE_INTEGER;
    const rows = await store.list({}, undefined, all);
    world.check(rows.length === database.byId.size, 'promise 1', 'the file has every instance, and no other', rows);
    for (const { id, key } of rows) {
      const { row, ...payloads } = await store.read(id);
      const found = {
        row: { ...row, key: database.byId.get(id)?.row.key },
        payloads: new Map(Object.entries(payloads).filter(([, json]) => json !== undefined)),
        history: await store.history(key, 1, all),
        inbox: await store.inbox(key, all),
      };
      const committed = database.byId.get(id);
      const isSame = isDeepStrictEqual({ ...committed, ...found }, committed);
      world.check(isSame, 'promise 1', 'the file holds what was committed', found, committed);
    }
  }

  async remove(): Promise<void> {
    await Promise.all(this.connections.map((store) => store.close()));
    rmSync(this.folder, { recursive: true });
  }

  private open(): Store {
    const store = new SqliteStore(join(this.folder, 'wfc.db'), { now: () => this.world.storeTime });
    this.connections.push(store);
    return store;
  }

  /** Each store numbers its rows in its own way. */
  private withMirrorKeys(changes: Changes): Changes {
    const copy = (row: InstanceRow, { id } = row): InstanceRow => ({
      ...row,
      key: this.database.byId.get(id)?.row.key ?? 0,
    });
    const writes = changes.writes.map((write) => ({ ...write, row: copy(write.row, write.before) }));
    return { ...changes, removed: changes.removed.map((row) => copy(row)), writes };
  }
}
