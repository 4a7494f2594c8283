import type {
  Changes,
  Claimed,
  InstanceRow,
  PayloadName,
  Transaction,
  TransactionMode,
  WorkerRow,
} from '../../stores/store.js';
import { StoreError } from '../../stores/store-error.js';
import type { BlobNames } from './blob-names.js';
import { sealChanges } from './changes.js';
import type { Sealer } from './cipher.js';
import { openRow } from './details.js';
import type { Keyring } from './keyring.js';
import { openTask } from './tasks.js';
import { openHistory, openMessages, openPayload } from './texts.js';

export class EncryptedTransaction implements Transaction {
  constructor(
    private readonly inner: Transaction,
    private readonly mode: TransactionMode,
    private readonly keyring: Keyring,
    private readonly blobs: BlobNames,
  ) {}

  get now(): number {
    return this.inner.now;
  }

  async rows(ids: readonly string[], known?: (id: string) => InstanceRow | undefined): Promise<InstanceRow[]> {
    return this.open(await this.inner.rows(ids, known));
  }

  async children(parentId: string): Promise<InstanceRow[]> {
    return this.open(await this.inner.children(parentId));
  }

  async lockEnded(workflows: readonly string[], endedBy: number, limit: number): Promise<InstanceRow[]> {
    return this.open(await this.inner.lockEnded(workflows, endedBy, limit));
  }

  async histories(keys: readonly number[]): Promise<string[][]> {
    const found = await this.inner.histories(keys);
    return keys.map((key, index) => openHistory(this.keyring.opener, key, found[index] ?? []));
  }

  async inboxes(keys: readonly number[]): Promise<string[][]> {
    const found = await this.inner.inboxes(keys);
    return keys.map((key, index) => openMessages(this.keyring.opener, key, found[index] ?? []));
  }

  async payloads(keys: readonly number[], name: PayloadName): Promise<(string | undefined)[]> {
    const found = await this.inner.payloads(keys, name);
    return keys.map((key, index) => openPayload(this.keyring.opener, key, name, found[index]));
  }

  hasEventIds(events: readonly (readonly [id: string, eventId: string])[]): Promise<boolean[]> {
    return this.inner.hasEventIds(events);
  }

  lockWorker(id: string): Promise<WorkerRow | undefined> {
    return this.inner.lockWorker(id);
  }

  lockMark(name: string): Promise<string | undefined> {
    return this.inner.lockMark(name);
  }

  async commit(changes: Changes): Promise<Claimed | undefined> {
    let sealed: Changes;
    try {
      sealed = sealChanges(this.keyring.sealer ?? (await this.register()), this.keyring, this.blobs, changes);
    } catch (error) {
      await this.rollback();
      throw error;
    }
    const claimed = await this.inner.commit(sealed);
    if (!claimed) return undefined;
    return {
      ...claimed,
      instances: claimed.instances.map((rows) => this.open(rows)),
      tasks: claimed.tasks.map((tasks) => tasks.map((task) => openTask(this.keyring.opener, task))),
    };
  }

  rollback(): Promise<void> {
    return this.inner.rollback();
  }

  /** Not before the first commit, so that a process which only reads shuts nobody out. */
  private async register(): Promise<Sealer> {
    if (this.mode === 'optimistic') return this.keyring.register();
    await this.rollback();
    await this.keyring.register();
    throw new StoreError('conflict', 'Another transaction came first: the key had to be registered.');
  }

  private open(rows: readonly InstanceRow[]): InstanceRow[] {
    return rows.map((row) => openRow(this.keyring.opener, row));
  }
}
