/** Moves all that is stored to the first key, while workers run. Each step stands by itself, so it can be begun again. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { GuardedStore, KeyMark } from '../../stores/key-guard.js';
import { StoreError } from '../../stores/store-error.js';
import type { Field, RenamedBlob, Rewrite, StoredText, StoredTexts, TextColumn } from '../../stores/stored-texts.js';
import { isSealed } from './cipher.js';
import { Keyring } from './keyring.js';
import type { Key } from './keys.js';
import { type Resealers, resealers } from './reseal.js';
import { apart } from './texts.js';

const mostNamed = 20;

export interface RekeyOptions {
  /** Files that are larger are not compacted, since writers wait for that. */
  readonly mostCompacted: number;
  /** After each step, with how many texts it has written so far. */
  onStep?(table: string, written: number): void | Promise<void>;
  onWait?(whom: string): void;
}

export interface Rekeyed {
  readonly written: number;
  /** How many texts do not decrypt, and where the first few are. While there are any, no key is let go. */
  readonly unreadable: { readonly count: number; readonly places: readonly string[] };
  /** The ids of the keys that the database needs now. */
  readonly needed: readonly string[];
  /** The files or tables that may still hold texts as they were before. */
  readonly notCompacted: readonly string[];
}

export function rekey(
  store: GuardedStore,
  texts: StoredTexts,
  keys: readonly Key[],
  options: RekeyOptions,
): Promise<Rekeyed> {
  return new Rekeying(new Keyring(store, keys), texts, options).run();
}

class Rekeying {
  private readonly resealers: Resealers;
  private readonly unreadable = { count: 0, places: [] as string[] };
  private written = 0;
  /** The mark as this run has set it. */
  private begun: KeyMark | undefined;

  constructor(
    private readonly keyring: Keyring,
    private readonly texts: StoredTexts,
    private readonly options: RekeyOptions,
  ) {
    this.resealers = resealers(keyring.first, keyring.opener, keyring.name);
  }

  async run(): Promise<Rekeyed> {
    const { keyring, texts, options, unreadable } = this;
    const onWait = (whom: string): void => options.onWait?.(whom);
    const begun = await keyring.changeMark((mark) => this.retireOthers(mark));
    this.begun = begun;
    // From here on nothing can be written with those, or with none, behind the walk.
    await texts.outlastTransactions(onWait);
    for (const column of texts.columns) {
      for (let after = await this.step(column, undefined); after; ) after = await this.step(column, after);
    }
    const { needed } = unreadable.count > 0 ? begun : await keyring.changeMark((mark) => this.letGo(mark));
    // An older snapshot would keep the old rows in the new files.
    await texts.outlastTransactions(onWait);
    return { written: this.written, unreadable, needed, notCompacted: await texts.compact(options.mostCompacted) };
  }

  private retireOthers(found: KeyMark | undefined): KeyMark {
    const { first } = this.keyring;
    const mark = this.keyring.needing(found, first);
    const [target, turn] = mark.target ?? ['', 0];
    return {
      ...mark,
      retired: [...new Set([...mark.retired, ...mark.needed])].filter((id) => id !== first.id),
      naming: this.keyring.namingAgain(mark),
      target: [first.id, target === first.id ? turn : turn + 1],
    };
  }

  private letGo(found: KeyMark | undefined): KeyMark {
    const mark = this.ifStillOwn(found);
    return { ...mark, needed: mark.needed.filter((id) => !this.begun?.retired.includes(id)) };
  }

  private ifStillOwn(mark: KeyMark | undefined): KeyMark {
    if (mark && String(mark.target) === String(this.begun?.target)) return mark;
    throw new StoreError('refused', 'Another "wfc rekey" has begun meanwhile, with another key first. This one stops.');
  }

  /** Does one page, and gives where it ends. */
  private async step(column: TextColumn, after: readonly Field[] | undefined): Promise<readonly Field[] | undefined> {
    const { texts, keyring } = this;
    for (;;) {
      const page = await texts.page(column, after, `\x01${keyring.first.id}`);
      const { rewrites, renamed, unreadable } = this.sort(column, page);
      let count = rewrites.length > 0 ? await texts.rewrite(column, rewrites, keyring.first.id) : 0;
      if (renamed.length > 0) count += await texts.renameBlobs(renamed, keyring.first.id);
      this.written += count;
      await this.options.onStep?.(column.table, this.written);
      if (count === rewrites.length + renamed.length) {
        for (const text of unreadable) await this.noteUnreadable(column, text);
        return page.at(-1)?.at;
      }
      this.ifStillOwn(await keyring.readMark());
      // A worker had some of them. It may have left them as they were.
      await sleep(10);
    }
  }

  private sort({ kind }: TextColumn, page: readonly StoredText[]) {
    const { first, name } = this.keyring;
    const [rewrites, renamed, unreadable]: [Rewrite[], RenamedBlob[], StoredText[]] = [[], [], []];
    for (const stored of page) {
      const { at, place, text: before } = stored;
      if (before === null) continue;
      if (kind === 'blob' && !isSealed(before)) {
        const id = String(place[0]);
        renamed.push({ id, name: name(id), text: first.seal(apart.blob(name(id)), before) });
        continue;
      }
      const text = this.resealers[kind](before, place as never);
      if (text === undefined) unreadable.push(stored);
      else if (text !== before) rewrites.push({ at, before, text });
    }
    return { rewrites, renamed, unreadable };
  }

  private async noteUnreadable({ table }: TextColumn, { at, place: [owner] }: StoredText): Promise<void> {
    if (++this.unreadable.count > mostNamed) return;
    const id = typeof owner === 'number' ? await this.texts.instanceId(owner) : undefined;
    const whose = id === undefined ? '' : `, of instance ${JSON.stringify(id)}`;
    this.unreadable.places.push(`${table} ${JSON.stringify(at)}${whose}`);
  }
}
