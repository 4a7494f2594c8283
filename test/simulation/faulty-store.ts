import { MemoryStore } from '../../runtime/stores/memory/store.js';
import { MemoryTransaction } from '../../runtime/stores/memory/transaction.js';
import type {
  Changes,
  Claimed,
  InstanceRow,
  Lease,
  Store,
  Transaction,
  TransactionMode,
} from '../../runtime/stores/store.js';
import { failureOf, StoreError, type StoreFailure } from '../../runtime/stores/store-error.js';
import type { Author } from './database.js';
import type { SimulatedProcess } from './process.js';
import type { Recording } from './recordings.js';
import type { Simulation } from './simulation.js';

export class InjectedError extends StoreError {}

export const badWrite = 'A write was too much for the database';

export function isInjected(error: unknown): boolean {
  return error instanceof InjectedError;
}

const never = (): Promise<never> => new Promise(() => {});

/** One process's connection to the database. Anything that it asks may be slow, may fail, or may be its last act. */
export class FaultyStore {
  faults = 0;
  /** Those of the batch that is under way. */
  recordings: Recording[] = [];
  /** How many commits there had been when that batch began. */
  beganAfter = 0;
  /** The workers whose leases it holds, for as long as the process runs. */
  readonly leases = new Set<string>();
  readonly inner: Store;
  private open: FaultyTransaction | undefined;

  constructor(
    readonly simulation: Simulation,
    readonly process: SimulatedProcess,
  ) {
    const memory = new MemoryStore(simulation.database, () => simulation.world.storeTime);
    this.inner = simulation.file?.connect(memory) ?? memory;
  }

  get hasLock(): boolean {
    return this.open?.hasLock === true;
  }

  async begin(mode: TransactionMode): Promise<Transaction> {
    const { process } = this;
    const { world, database } = this.simulation;
    const isMerge = this.open?.hasLostRace === true;
    if (isMerge) world.note('merge tried', process.name);
    else [this.recordings, this.beganAfter] = [[], this.simulation.ledger.commits];
    if (mode === 'locking') await database.takeWriteLock();
    const transaction = new FaultyTransaction(this, await this.inner.begin(mode), mode, isMerge);
    this.open = transaction;
    if (!process.isAlive) {
      this.disconnect();
      return never();
    }
    if (process.pausedUntil > world.now) await process.sleep(0);
    return transaction as unknown as Transaction;
  }

  lease(worker: string): Promise<Lease> {
    const { database, ledger } = this.simulation;
    const { leases } = database;
    this.process.workerId = worker;
    return this.ask(async () => {
      this.leases.add(worker);
      leases.add(worker);
      const release = async (): Promise<void> => {
        this.leases.delete(worker);
        leases.delete(worker);
        ledger.wasSilent.add(worker);
      };
      return { release };
    });
  }

  watch(onChange: () => void): () => void {
    const { world, weather } = this.simulation;
    return this.inner.watch(() => {
      if (!world.strikes(weather.lostNotice)) this.process.after(world.random.between(0, 3), onChange);
    });
  }

  close(): Promise<void> {
    return this.inner.close();
  }

  disconnect(): void {
    void this.open?.rollback();
  }

  /** The answer is read first and may then be slow to arrive, so it can be out of date. */
  ask<Answer>(read: () => Promise<Answer>): Promise<Answer> {
    const { process } = this;
    const { world, weather } = this.simulation;
    if (!process.isAlive) return never();
    if (world.strikes(weather.failedRead)) return Promise.reject(this.fault('failed read', 'unavailable'));
    const answer = read();
    if (!world.strikes(weather.slowStore) && process.pausedUntil <= world.now) return answer;
    return process.sleep(world.random.between(0, 20)).then(() => answer);
  }

  fault(what: string, failure: StoreFailure, message = what): InjectedError {
    this.faults++;
    this.simulation.world.note(what, this.process.name, failure);
    return new InjectedError(failure, message);
  }
}

class FaultyTransaction {
  readonly now: number;
  hasLock: boolean;
  /** Its commit met a conflict, and the host has not given it up. */
  hasLostRace = false;
  /** That of its commit, in the ledger. */
  private number = 0;
  /** The ids that it was asked for. */
  private readonly asked = new Set<string>();

  constructor(
    readonly store: FaultyStore,
    readonly inner: Transaction,
    private readonly mode: TransactionMode,
    private readonly isMerge: boolean,
  ) {
    this.now = inner.now;
    this.hasLock = mode === 'locking';
  }

  ask<Answer>(read: () => Promise<Answer>): Promise<Answer> {
    return this.store.ask(read);
  }

  /** Gives back the rows that the host knows, as the stores on disk do. */
  rows(ids: readonly string[], known?: (id: string) => InstanceRow | undefined): Promise<InstanceRow[]> {
    for (const id of ids) this.asked.add(id);
    return this.ask(async () =>
      (await this.inner.rows(ids, known)).map((row) => {
        const last = known?.(row.id);
        return last?.key === row.key && last.runId === row.runId && last.revision === row.revision ? last : row;
      }),
    );
  }

  async commit(changes: Changes): Promise<Claimed | undefined> {
    const { store, mode } = this;
    const { process, recordings, beganAfter, simulation } = store;
    const { world, weather, callers } = simulation;
    const author = { process, worker: process.workerId, recordings, beganAfter };
    let claimed: Claimed | undefined;
    try {
      if (mode === 'optimistic' && callers.interfere(process, changes)) await process.sleep(5);
      await this.brink('before a commit');
      this.refuse(changes, author);
      claimed = await this.apply(changes, author);
    } catch (error) {
      this.hasLostRace = mode === 'optimistic' && failureOf(error) === 'conflict';
      if (!isInjected(error)) world.note('conflict', process.name, mode, error.message);
      if (!process.isAlive) await never();
      throw error;
    } finally {
      this.unlock();
    }
    process.knowsOf = this.number;
    if (this.isMerge) world.note('merged', process.name);
    else if (
      changes.writes.some(({ before }) => before && before.owner === author.worker && !this.asked.has(before.id))
    )
      world.note('trusted row', process.name);
    await this.brink('after a commit');
    const isLost = world.strikes(weather.lostAnswer);
    if (!isLost && !world.strikes(weather.lostAnswer / 3)) return claimed;
    simulation.ledger.unanswered.add(this.number);
    if (isLost) throw store.fault('lost answer', 'unavailable');
    world.note('lost claims', process.name);
    return undefined;
  }

  async rollback(): Promise<void> {
    this.hasLostRace = false;
    this.unlock();
  }

  private refuse(changes: Changes, author: Author): void {
    const { store } = this;
    const { simulation } = store;
    const { world, weather, cursed, file } = simulation;
    if (world.isStormy && cursed !== undefined && changes.writes.some(({ row }) => row.id === cursed)) {
      throw store.fault('bad write', 'refused', badWrite);
    }
    if (!world.strikes(weather.failedCommit)) return;
    if (this.mode === 'locking' || file || world.random.chance(0.8)) {
      throw store.fault('failed commit', world.random.pick(['conflict', 'refused', 'unavailable']));
    }
    // The connection was given up, and the server has yet to get to what it sent.
    simulation.lateCommits++;
    const late = new FaultyTransaction(store, this.inner, this.mode, false);
    world.after(world.random.pick([1, 30, 1200]), async () => {
      await late.apply(changes, author).then(
        () => {
          world.note('late commit', store.process.name);
          simulation.ledger.unanswered.add(late.number);
        },
        (error) => world.check(failureOf(error) === 'conflict', 'fault', 'a late commit is sound', error),
      );
      simulation.lateCommits--;
    });
    throw store.fault('failed commit', 'unavailable');
  }

  private async apply(changes: Changes, author: Author): Promise<Claimed | undefined> {
    const { database, ledger, file } = this.store.simulation;
    if (this.mode === 'optimistic') await database.takeWriteLock();
    // From here on a crash does not take the commit back.
    this.hasLock = false;
    database.author = author;
    try {
      const { queues } = changes;
      return await this.inner.commit(queues && !file ? { ...changes, queues: database.watched(queues) } : changes);
    } finally {
      this.number = ledger.commits;
      database.freeWriteLock();
    }
  }

  private unlock(): void {
    if (!this.hasLock) return;
    this.hasLock = false;
    void this.inner.rollback();
    this.store.simulation.database.freeWriteLock();
  }

  private brink(moment: string): Promise<void> | undefined {
    const { process, simulation } = this.store;
    const { world, weather } = simulation;
    if (world.strikes(weather.crashAtCommit)) process.crash(moment);
    else if (world.strikes(weather.pauseAtCommit)) process.pauseAtRandom();
    if (!process.isAlive) return never();
    const isSlow = world.strikes(weather.slowStore);
    return isSlow || process.pausedUntil > world.now ? process.sleep(world.random.between(0, 30)) : undefined;
  }
}

/** All else that the store in memory offers is a read. */
function passReadsOn(from: object, to: object): void {
  for (const name of Object.getOwnPropertyNames(from)) {
    to[name] ??= function (...given: unknown[]) {
      return this.ask(() => this.inner[name](...given));
    };
  }
}

passReadsOn(MemoryStore.prototype, FaultyStore.prototype);
passReadsOn(MemoryTransaction.prototype, FaultyTransaction.prototype);
