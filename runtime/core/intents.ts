import type { Json } from '../data/json.js';
import { fnv, spell } from './checksum.js';
import type { Input, Stamped } from './history.js';
import { Stall } from './stall.js';

const problems = {
  u: 'does not arm an undo that the run armed',
  r: 'does not come to the `return` or `continueAsNew` that the run came to, with the same value,',
  e: 'does not raise an error that the run raised',
};

type Kind = keyof typeof problems;

/**
 * What a turn has settled that takes effect only later, and that no decision tells. Its input holds a letter and a
 * checksum for each, and other code must settle the same.
 */
export class Intents {
  private ofTurn: [Kind, Json][] | undefined;
  private armed: Set<string> | undefined;

  begin(): void {
    this.ofTurn = undefined;
  }

  /** Once for each step, however often it runs. */
  armUndo(step: string): void {
    if (this.armed?.has(step)) return;
    this.armed ??= new Set();
    this.armed.add(step);
    this.add('u', step);
  }

  end(how: 'return' | 'continueAsNew', value: Json): void {
    this.add('r', [how, value]);
  }

  raise(name: string): void {
    this.add('e', name);
  }

  record(input: Stamped<Input>): void {
    if (this.ofTurn) input.intents = [...this.checksums()].join('');
  }

  check({ intents, seq, step = '' }: Stamped<Input>): void {
    const made = intents ? this.checksums() : undefined;
    const missed = intents?.match(/.{6}/g)?.find((checksum) => !made?.has(checksum));
    if (missed) throw new Stall(step, `The code ${problems[missed.charAt(0) as Kind]} at event ${seq} of the history`);
  }

  private add(kind: Kind, value: Json): void {
    this.ofTurn ??= [];
    this.ofTurn.push([kind, value]);
  }

  private checksums(): Set<string> {
    return new Set(this.ofTurn?.map(([kind, value]) => kind + spell(fnv(JSON.stringify(value)))));
  }
}
