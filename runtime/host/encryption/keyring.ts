import { createHmac, randomBytes } from 'node:crypto';
import type { GuardedStore, KeyMark } from '../../stores/key-guard.js';
import type { Changes, Transaction } from '../../stores/store.js';
import { failureOf, StoreError } from '../../stores/store-error.js';
import { Opener, Sealer } from './cipher.js';
import type { Key } from './keys.js';

/** Stands for a text in an index, and tells nothing of it without the keys. */
export type Namer = (text: string) => string;

const markName = 'keys';
const namingPlace = 'naming';
const mostTries = 10;

const noChanges: Changes = {
  workers: [],
  unchanged: [],
  finishedTasks: [],
  releasedTasks: [],
  removed: [],
  clearEventIds: [],
  clearPastResults: [],
  writes: [],
  pastResults: [],
  register: [],
  dismiss: [],
  marks: [],
  definitions: [],
  instanceClaims: [],
  taskClaims: [],
};

/** A process's keys, and what the database's mark says of them. */
export class Keyring {
  readonly opener: Opener;
  readonly first: Sealer;
  private readonly sealers: readonly Sealer[];
  private naming: Buffer | undefined;

  constructor(
    private readonly store: GuardedStore,
    keys: readonly Key[],
  ) {
    this.opener = new Opener(keys);
    this.sealers = keys.map((key) => new Sealer(key));
    this.first = this.sealers[0] as Sealer;
  }

  /** Absent if the mark does not yet say that this key is needed. */
  get sealer(): Sealer | undefined {
    const { mark } = this.store.keyGuard;
    const sealer = this.sealerUnder(mark);
    return mark?.needed.includes(sealer.id) ? sealer : undefined;
  }

  /** Shuts out every process that lacks the key, before anything is written with it. The store's lock must be free. */
  async register(): Promise<Sealer> {
    for (;;) {
      const { sealer } = this;
      if (sealer) return sealer;
      await this.changeMark((mark) => this.needing(mark, this.sealerUnder(mark)));
    }
  }

  /** The mark, with this key among those that are needed. */
  needing(mark: KeyMark | undefined, sealer: Sealer): KeyMark {
    if (mark) return { ...mark, needed: [...new Set([...mark.needed, sealer.id])] };
    return { needed: [sealer.id], retired: [], naming: sealer.seal(namingPlace, randomBytes(32).toString('hex')) };
  }

  /** The mark's `naming` under the first key. */
  namingAgain(mark: KeyMark): string {
    return this.first.seal(namingPlace, this.secretIn(mark));
  }

  async changeMark(change: (mark: KeyMark | undefined) => KeyMark): Promise<KeyMark> {
    for (let tries = 1; ; tries++) {
      const transaction = await this.store.begin('locking');
      try {
        return await this.changeIn(transaction, change);
      } catch (error) {
        if (failureOf(error) !== 'conflict' || tries === mostTries) throw error;
      } finally {
        await transaction.rollback();
      }
    }
  }

  /** Absent while nothing has been written with a key. */
  async namer(): Promise<Namer | undefined> {
    return (this.store.keyGuard.mark ?? (await this.readMark())) && this.name;
  }

  async readMark(): Promise<KeyMark | undefined> {
    await this.store.poll('', []);
    return this.store.keyGuard.mark;
  }

  /** Only once there is a mark. Its secret outlasts each key, so that a new key renames nothing. */
  readonly name: Namer = (text) => {
    this.naming ??= Buffer.from(this.secretIn(this.store.keyGuard.mark as KeyMark), 'hex');
    return `#${createHmac('sha256', this.naming).update(text).digest('base64url').slice(0, 32)}`;
  };

  private async changeIn(transaction: Transaction, change: (mark: KeyMark | undefined) => KeyMark): Promise<KeyMark> {
    const { keyGuard } = this.store;
    const stored = await transaction.lockMark(markName);
    keyGuard.see(stored);
    const mark = change(stored === undefined ? undefined : JSON.parse(stored));
    const text = JSON.stringify(mark);
    await transaction.commit({ ...noChanges, marks: [[markName, text]] });
    keyGuard.see(text);
    return mark;
  }

  /** A process that still has a replaced key first must not bring it back. */
  private sealerUnder(mark: KeyMark | undefined): Sealer {
    return this.sealers.find(({ id }) => !mark?.retired.includes(id)) ?? this.first;
  }

  private secretIn({ naming }: KeyMark): string {
    const secret = this.opener.open(namingPlace, naming);
    if (secret !== undefined) return secret;
    throw new StoreError('unavailable', 'The mark "keys" in the database is damaged. Restore it from a backup.');
  }
}
