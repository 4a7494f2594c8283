/** Keeps a process away from a database that has been written with a key which it lacks. */
import type { Store } from './store.js';
import { DatabaseLost } from './store-error.js';

/** The mark `keys`. Keys are known by their ids. This shape is stored. */
export interface KeyMark {
  /** Those with which something may be encrypted. */
  readonly needed: readonly string[];
  /** Those that `wfc rekey` has replaced, and with which nothing may be written. */
  readonly retired: readonly string[];
  /** The secret that names large values and stages, encrypted. */
  readonly naming: string;
  /** The key of the last `wfc rekey`, and a number that rises whenever that is another. */
  readonly target?: readonly [id: string, turn: number];
}

/** An encrypted text begins with U+0001, which no other text holds, and the id of its key. For any other this is empty. */
export function keyIdIn(text: string): string {
  return text[0] === '\x01' ? text.slice(1, 9) : '';
}

/** Each of its commits, and each write that passes by those, is refused unless the mark allows it. */
export interface GuardedStore extends Store {
  readonly keyGuard: KeyGuard;
}

export class KeyGuard {
  /** As last seen. */
  mark: KeyMark | undefined;
  loss: DatabaseLost | undefined;
  private text: string | undefined;

  constructor(
    private readonly database: string,
    /** The ids of this process's keys. */
    readonly held: readonly string[],
    /** Gives up the store's leases, so that workers with the key take over. */
    private readonly onLoss: () => void,
  ) {}

  /** Takes the mark as it is stored. Once that has needed a key which is not held, this always throws. */
  see(text: string | null | undefined): void {
    if (!this.loss && text && text !== this.text) {
      const mark: KeyMark = JSON.parse(text);
      const lacking = mark.needed.filter((id) => !this.held.includes(id));
      this.mark = mark;
      this.text = text;
      if (lacking.length > 0) {
        this.loss = new DatabaseLost(this.database, 'it is encrypted with a key that this process lacks');
        this.loss.message = `${this.database} is encrypted with a key that this process lacks (id ${lacking.join(', ')}). Add it to WFC_KEYS or to the option keys, and start again.`;
        this.onLoss();
      }
    }
    if (this.loss) throw this.loss;
  }
}
