/**
 * Checksums of `state`, by which other code can show that it gives a run the same `state` after every turn. They stand
 * on the turn's input. Each is six base-64 digits: the first hints at the fields concerned, and the rest is 30 bits.
 *
 * - `sums` has one for each field, where the fields may be new: at the start, under another definition, at a retry.
 * - `sum` has one for all those fields together, in each later turn that assigns to any.
 */
import type { Json } from '../data/json.js';
import { digits, fnv, spell } from './checksum.js';
import type { Input, Stamped } from './history.js';
import { Stall } from './stall.js';

type State = Readonly<Record<string, Json>>;

const length = 6;

export class StateChecksums {
  /** Of each field that counts, as of the last turn. Empty until a turn needs it. */
  private readonly hashes = new Map<string, number>();

  /** For a live turn, which assigned to those fields. `before` has the fields that count so far. */
  record(input: Stamped<Input>, before: State | null, state: State, assigned: Iterable<string>): void {
    const fields = Object.keys(state);
    const listsFields = before === null || Object.keys(before).length < fields.length;
    for (const field of this.hashes.size < fields.length ? fields : assigned)
      this.hashes.set(field, hashOf(field, state));
    if (listsFields)
      input.sums = fields.map((field) => withHint(hintOf([field]), this.hashes.get(field) ?? 0)).join('');
    else input.sum = withHint(hintOf(assigned), this.total());
  }

  /** For a replayed turn. A field that the run did not have then does not count. */
  check(input: Stamped<Input>, state: State, assigned: Iterable<string>): void {
    const differing =
      input.sums === undefined ? this.checkSum(input, state, assigned) : this.checkEach(input.sums, state);
    if (!differing) return;
    const names = differing.map((field) => `state.${field}`).join(' or ');
    const turn = `event ${input.seq} of the history (${input.type}${'name' in input ? ` ${input.name}` : ''})`;
    const problem = names ? `gives ${names} another value than it had` : 'lacks a field that state had';
    throw new Stall(input.step ?? '', `The code ${problem} after ${turn}`);
  }

  private checkEach(sums: string, state: State): string[] | undefined {
    const unmatched = new Set(sums.match(new RegExp(`.{${length}}`, 'g')));
    this.hashes.clear();
    for (const field of Object.keys(state)) {
      const hash = hashOf(field, state);
      if (unmatched.delete(withHint(hintOf([field]), hash))) this.hashes.set(field, hash);
    }
    if (unmatched.size === 0) return undefined;
    const hints = [...unmatched].map((sum) => digits.indexOf(sum.charAt(0)));
    return Object.keys(state).filter((field) => !this.hashes.has(field) && hints.includes(hintOf([field])));
  }

  private checkSum({ sum }: Stamped<Input>, state: State, assigned: Iterable<string>): string[] | undefined {
    const counted = [...assigned].filter((field) => this.hashes.has(field));
    const changed = counted.filter((field) => this.hashes.get(field) !== hashOf(field, state));
    for (const field of changed) this.hashes.set(field, hashOf(field, state));
    if (sum === undefined) return changed.length > 0 ? changed : undefined;
    const hint = digits.indexOf(sum.charAt(0));
    if (sum === withHint(hint, this.total())) return undefined;

    // Most likely it is a field that only the history or only the code assigned to.
    const lopsided = hint ^ hintOf(counted);
    const suspects = [...this.hashes.keys()].filter((field) => hintOf([field]) & (lopsided || hint));
    return suspects.length > 0 ? suspects : counted;
  }

  private total(): number {
    let total = 0;
    for (const hash of this.hashes.values()) total = (total + hash) | 0;
    return total;
  }
}

function hashOf(field: string, state: State): number {
  return fnv(JSON.stringify(state[field]), fnv(field));
}

/** One of six bits for each field. */
function hintOf(fields: Iterable<string>): number {
  let hint = 0;
  for (const field of fields) hint |= 1 << ((fnv(field) >>> 0) % 6);
  return hint;
}

function withHint(hint: number, hash: number): string {
  return digits.charAt(hint) + spell(hash);
}
