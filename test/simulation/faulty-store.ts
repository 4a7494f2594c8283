import type { RecordedEvent } from '../../runtime/core/history.js';
import { Tick } from '../../runtime/host/batch/batch.js';
import { MemoryStore } from '../../runtime/stores/memory/store.js';
import type { Changes, Store, Transaction } from '../../runtime/stores/store.js';
import { StoreError, type StoreFailure } from '../../runtime/stores/store-error.js';
import type { SimulatedProcess } from './process.js';
import type { Simulation } from './simulation.js';

/** Events that a transaction gave to one run. `life` is the id of its instance's first run. */
export interface Recording {
  readonly id: string;
  readonly startedAs: string;
  readonly workflow: string;
  readonly life: string;
  readonly runId: string;
  readonly events: RecordedEvent[];
}

export class InjectedError extends StoreError {}

export const badWrite = 'A write was too much for the database';

export function isInjected(error: unknown): boolean {
  return error instanceof InjectedError;
}

// The last turns of a run that continues as new, or is replaced at once, are never stored, and must be checked too.
const { record } = Tick.prototype;
Tick.prototype.record = function (instance, events) {
  const { id, workflow, runId } = instance.row;
  const { startedAs, firstRunId: life } = instance;
  const recording = { id, startedAs, workflow, runId, life, events: JSON.parse(JSON.stringify(events)) };
  (this.transaction as Transaction & { recordings: Recording[] }).recordings.push(recording);
  return record.call(this, instance, events);
};

const never = (): Promise<never> => new Promise(() => {});
const storeReads = [
  'outlook',
  'find',
  'read',
  'results',
  'pastResult',
  'history',
  'inbox',
  'list',
  'count',
  'workers',
  'owned',
  'definitions',
];
const transactionReads = [
  'lock',
  'claim',
  'lockChildren',
  'claimEnded',
  'lockWorker',
  'lockMark',
  'histories',
  'inboxes',
  'payloads',
  'hasEventIds',
];

/** One process's connection to the database. Anything that it asks may be slow, may fail, or may be its last act. */
export class FaultyStore {
  faults = 0;
  private readonly store: Store;
  private open: Transaction | undefined;

  constructor(
    private readonly simulation: Simulation,
    private readonly process: SimulatedProcess,
  ) {
    const memory = new MemoryStore(simulation.database, () => simulation.world.storeTime);
    this.store = simulation.file?.connect(memory) ?? memory;
    Object.assign(this, this.disturbed(this.store, storeReads));
  }

  async begin(): Promise<Transaction> {
    const { process, simulation } = this;
    const transaction = await this.store.begin();
    this.open = transaction;
    if (!process.isAlive) {
      this.disconnect();
      return never();
    }
    if (process.pausedUntil > simulation.world.now) await process.sleep(0);
    const recordings: Recording[] = [];
    const commit = transaction.commit.bind(transaction);
    return Object.assign(transaction, this.disturbed(transaction, transactionReads), {
      recordings,
      commit: (changes: Changes) => this.commit(changes, recordings, () => commit(changes)),
    });
  }

  watch(onChange: () => void): () => void {
    const { world, weather } = this.simulation;
    return this.store.watch(() => {
      if (!world.strikes(weather.lostNotice)) this.process.after(world.random.between(0, 3), onChange);
    });
  }

  close(): Promise<void> {
    return this.store.close();
  }

  disconnect(): void {
    void this.open?.rollback();
  }

  private async commit(changes: Changes, recordings: Recording[], apply: () => Promise<void>): Promise<void> {
    const { world, weather, ledger, cursed } = this.simulation;
    await this.brink('before a commit');
    if (world.isStormy && changes.writes.some(({ row }) => row.id === cursed)) {
      throw this.fault('bad write', 'refused', badWrite);
    }
    if (world.strikes(weather.failedCommit)) {
      throw this.fault('failed commit', world.random.pick(['conflict', 'refused', 'unavailable']));
    }
    const applied = apply();
    try {
      ledger.committed(this.process, changes, recordings);
    } catch (error) {
      world.check(false, 'fault', 'the checks can read what was committed', error);
    }
    await applied;
    await this.brink('after a commit');
    if (world.strikes(weather.lostAnswer)) throw this.fault('lost answer', 'unavailable');
  }

  private async brink(moment: string): Promise<void> {
    const { process } = this;
    const { world, weather } = this.simulation;
    if (world.strikes(weather.crashAtCommit)) process.crash(moment);
    else if (world.strikes(weather.pauseAtCommit)) process.pause(world.random.pick([300, 5000, 17_000]));
    const isSlow = world.strikes(weather.slowStore);
    if (isSlow || process.pausedUntil > world.now) await process.sleep(world.random.between(0, 30));
    if (!process.isAlive) await never();
  }

  /** The answer is read first and may then be slow to arrive, so it can be out of date. */
  private disturbed(target: object, methods: readonly string[]): object {
    const { process } = this;
    const { world, weather } = this.simulation;
    const reads = {};
    for (const method of methods) {
      const read = target[method];
      reads[method] = (...given: unknown[]) => {
        if (!process.isAlive) return never();
        if (world.strikes(weather.failedRead)) return Promise.reject(this.fault('failed read', 'unavailable'));
        const answer = read.apply(target, given);
        return world.strikes(weather.slowStore)
          ? process.sleep(world.random.between(0, 20)).then(() => answer)
          : answer;
      };
    }
    return reads;
  }

  private fault(what: string, failure: StoreFailure, message = what): InjectedError {
    this.faults++;
    this.simulation.world.note(what, this.process.name, failure);
    return new InjectedError(failure, message);
  }
}
