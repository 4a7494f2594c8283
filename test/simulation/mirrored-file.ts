import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { MemoryStore } from '../../runtime/stores/memory/store.js';
import { SqliteStore } from '../../runtime/stores/sqlite/store.js';
import type { Changes, Claimed, InstanceRow, Store, TaskId } from '../../runtime/stores/store.js';
import type { WatchedDatabase } from './database.js';
import { RecordedStep } from './recorded-step.js';
import type { World } from './world.js';

/**
 * A real SQLite file for the hosts to run on. Each commit is mirrored in memory, where the checks read it. The mirror
 * also says which workers are alive and tells the watchers, which SQLite would do by the real clock.
 */
export class MirroredFile {
  private readonly folder = mkdtempSync(join(tmpdir(), 'wfc-simulation-'));
  private readonly connections: Store[] = [];
  /** Each store numbers its rows in its own way. */
  private readonly keys = new Map<number, number>();
  /** Of every record that a commit has tried to add. */
  private readonly recordIds = new Set<string>();
  private readonly mirrorKey = (key: number): number => this.keys.get(key) ?? 0;

  constructor(
    private readonly world: World,
    private readonly database: WatchedDatabase,
  ) {}

  connect(mirror: MemoryStore): Store {
    const store = this.open();
    const [begin, workers] = [store.begin.bind(store), store.workers.bind(store)];
    store.watch = (onChange) => mirror.watch(onChange);
    store.workers = async () => (await workers()).map((row) => ({ ...row, isAlive: this.database.leases.has(row.id) }));
    store.begin = async (mode) => {
      const transaction = await begin(mode);
      const commit = transaction.commit.bind(transaction);
      transaction.commit = async (changes) => {
        const mirrored = await mirror.begin('locking');
        const copy = this.withMirrorKeys(changes);
        for (const { id } of changes.records?.added ?? []) this.recordIds.add(id);
        const learnKeys = (): void => {
          for (const [index, { row }] of changes.writes.entries()) this.keys.set(row.key, copy.writes[index].row.key);
        };
        const step = changes.queues && new RecordedStep(this.world, changes.queues, this.mirrorKey);
        const committed = commit(step ? { ...changes, queues: step.record } : changes);
        if (step) {
          await committed.catch(() => {});
          copy.queues = this.database.watched((tables) => {
            learnKeys();
            return step.replay(tables);
          });
        }
        const [found, expected] = await Promise.allSettled([committed, mirrored.commit(copy)]);
        if (found.status === 'fulfilled') learnKeys();
        const outcomes = [this.outcomeOf(found, this.mirrorKey), this.outcomeOf(expected, (key) => key)];
        this.world.check(isDeepStrictEqual(...outcomes), 'fault', 'both stores answer a commit alike', ...outcomes);
        return committed;
      };
      return transaction;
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
    const records = [...database.records.byId.values()];
    const inFile = await store.records({ ids: [...this.recordIds] });
    world.check(
      isDeepStrictEqual(new Set(inFile), new Set(records)),
      'promise 1',
      'the file has the records',
      inFile,
      records,
    );
    const leased = (await Promise.all([...database.workers.keys()].map((worker) => store.leasedTasks(worker)))).flat();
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
      const tasks = leased.filter(({ instance }) => instance === key).map(this.withMirrorKey);
      const expected = [...(committed?.tasks.values() ?? [])]
        .filter(({ worker }) => worker !== null)
        .map(({ place, ...task }) => (place ? { ...task, isQueued: true } : task));
      world.check(isDeepStrictEqual(new Set(tasks), new Set(expected)), 'promise 2', 'the file has the leases', tasks);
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

  private readonly withMirrorKey = <Task extends TaskId>(task: Task): Task => ({
    ...task,
    instance: this.mirrorKey(task.instance),
  });

  private withMirrorKeys(changes: Changes): Changes {
    const copy = (row: InstanceRow): InstanceRow => ({ ...row, key: this.mirrorKey(row.key) });
    return {
      ...changes,
      unchanged: changes.unchanged.map(copy),
      removed: changes.removed.map(copy),
      writes: changes.writes.map((write) => ({
        ...write,
        row: copy(write.row),
        before: write.before && copy(write.before),
      })),
      reports: changes.reports.map(this.withMirrorKey),
      finishedTasks: changes.finishedTasks.map(this.withMirrorKey),
      releasedTasks: changes.releasedTasks.map(this.withMirrorKey),
    };
  }

  private outcomeOf(settled: PromiseSettledResult<Claimed | undefined>, keyOf: (key: number) => number): unknown {
    if (settled.status === 'rejected') return settled.reason.failure ?? settled.reason;
    const { instances, tasks } = settled.value;
    return [
      instances.map((rows) => new Set(rows.map((row) => ({ ...row, key: keyOf(row.key) })))),
      tasks.map((rows) => rows.map((task) => ({ ...task, instance: keyOf(task.instance) }))),
    ];
  }
}
