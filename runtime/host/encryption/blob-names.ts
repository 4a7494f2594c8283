/**
 * A blob's id is a hash of its text, by which anyone could test a guess. So it is stored under a keyed hash of that id,
 * and the id itself stands only in encrypted texts. One from before encryption keeps its id until `wfc rekey`.
 */
import type { BlobChanges, Store } from '../../stores/store.js';
import type { Sealer } from './cipher.js';
import type { Keyring } from './keyring.js';
import { unreadableInput } from './tasks.js';
import { apart, openApart } from './texts.js';
import { Unreadable } from './unreadable.js';

export class BlobNames {
  /** Those that were last found only under their ids. A commit that uses one which has moved since is a conflict. */
  private readonly plain = new Set<string>();

  constructor(
    private readonly store: Store,
    private readonly keyring: Keyring,
  ) {}

  async read(ids: readonly string[]): Promise<(string | undefined)[]> {
    if (ids.includes(unreadableInput)) throw new Unreadable('The input of the call');
    const names = await this.namesOf(ids);
    const found = await this.store.blobs([...ids, ...names]);
    return ids.map((_, index) => {
      const stored = found[ids.length + index];
      if (stored === undefined) return found[index];
      return openApart(this.keyring.opener, apart.blob(names[index] as string), stored, 'A large value');
    });
  }

  /** The host asks this of all that a commit is to use. */
  async has(ids: readonly string[]): Promise<boolean[]> {
    const found = await this.store.hasBlobs([...ids, ...(await this.namesOf(ids))]);
    return ids.map((id, index) => {
      const isNamed = found[ids.length + index] === true;
      if (found[index] && !isNamed) this.plain.add(id);
      else this.plain.delete(id);
      return isNamed || found[index] === true;
    });
  }

  seal(sealer: Sealer, { released, added, uses }: BlobChanges): BlobChanges {
    const { name } = this.keyring;
    const names = new Map(added.map(({ id }) => [id, name(id)]));
    const sealed = {
      released,
      added: added.map(({ id, text }) => ({ id: name(id), text: sealer.seal(apart.blob(name(id)), text) })),
      uses: uses.map(({ owner, part, id }) => ({
        owner: names.get(owner) ?? owner,
        part,
        id: names.get(id) ?? (this.plain.has(id) ? id : name(id)),
      })),
    };
    this.plain.clear();
    return sealed;
  }

  private async namesOf(ids: readonly string[]): Promise<string[]> {
    const name = await this.keyring.namer();
    return name ? ids.map((id) => name(id)) : [];
  }
}
