/**
 * Checksums of `state`, by which other code can show that it gives a run the same `state` after every turn. They stand
 * on the turn's input. Each is six base-64 digits: the first hints at the fields concerned, and the rest is 30 bits.
 *
 * - `sums` has one for each field, where the fields may be new: at the start, under another definition, at a retry.
 * - `sum` has one for all those fields together, in each later turn that assigns to any.
 */
import { digits, spell } from './checksum.js';
import type { Input, Stamped } from './history.js';
import { Stall } from './stall.js';
import type { StateField } from './state-field.js';

export class StateChecksums {
  /** Those that have a value. */
  readonly fields: StateField[] = [];
  /** Of the fields that this turn has assigned to. */
  private hint = 0;
  private hasNewField = false;

  begin(): void {
    this.hint = 0;
    this.hasNewField = false;
  }

  add(field: StateField): void {
    this.fields.push(field);
    this.hasNewField = true;
  }

  assign(field: StateField): void {
    this.hint |= field.hint;
  }

  /** For a live turn. With `mayBeNew`, history may not have all the fields yet. */
  record(input: Stamped<Input>, mayBeNew: boolean): void {
    const { fields } = this;
    if (fields.length === 0) return;
    if (mayBeNew || this.hasNewField) input.sums = fields.map(({ hint, hash }) => withHint(hint, hash)).join('');
    else if (this.hint !== 0) input.sum = withHint(this.hint, totalOf(fields));
  }

  /** For a replayed turn. A field that the run did not have then does not count. */
  check(input: Stamped<Input>): void {
    const differing = input.sums === undefined ? this.checkSum(input.sum) : this.checkEach(input.sums);
    if (!differing) return;
    const names = differing.map(({ name }) => `state.${name}`).join(' or ');
    const turn = `event ${input.seq} of the history (${input.type}${'name' in input ? ` ${input.name}` : ''})`;
    const problem = names ? `gives ${names} another value than it had` : 'lacks a field that state had';
    throw new Stall(input.step ?? '', `The code ${problem} after ${turn}`);
  }

  private checkEach(sums: string): StateField[] | undefined {
    const unmatched = new Set(sums.match(/.{6}/g));
    for (const field of this.fields) {
      field.recorded = unmatched.delete(withHint(field.hint, field.hash)) ? field.hash : undefined;
    }
    if (unmatched.size === 0) return undefined;
    const hints = [...unmatched].map(hintIn);
    return this.fields.filter(({ recorded, hint }) => recorded === undefined && hints.includes(hint));
  }

  private checkSum(sum: string | undefined): StateField[] | undefined {
    const counted = this.fields.filter(({ recorded }) => recorded !== undefined);
    const changed = counted.filter(({ recorded, hash }) => recorded !== hash);
    for (const field of changed) field.recorded = field.hash;
    if (sum === undefined) return changed.length > 0 ? changed : undefined;
    const hint = hintIn(sum);
    if (sum === withHint(hint, totalOf(counted))) return undefined;

    // Most likely it is a field that only the history or only the code assigned to.
    const suspects = counted.filter((field) => field.hint & (hint ^ this.hint));
    return suspects.length > 0 ? suspects : counted.filter((field) => field.hint & hint);
  }
}

function totalOf(fields: readonly StateField[]): number {
  let total = 0;
  for (const field of fields) total = (total + field.hash) | 0;
  return total;
}

function withHint(hint: number, hash: number): string {
  return digits.charAt(hint) + spell(hash);
}

function hintIn(sum: string): number {
  return digits.indexOf(sum.charAt(0));
}
