/**
 * The input of each turn that assigns to `state` carries a hash of each field assigned, by which other code can show
 * that it gives the same `state` at every turn. A hash is one character for the name, and five for name and value.
 */
import type { Json } from '../data/json.js';
import type { Input, Stamped } from './history.js';
import { Stall } from './stall.js';

type State = Readonly<Record<string, Json>>;

const digits = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_';
const hashLength = 6;

export function hashesOf(state: State, fields: Iterable<string>): string {
  let hashes = '';
  for (const field of fields) hashes += hashOf(field, state[field]);
  return hashes;
}

/** Holds a replay against the recorded hashes. A field counts from the turn that first has one of it. */
export class StateCheck {
  private readonly recorded = new Map<string, string>();

  /** `assigned` are the fields that the code assigned to in the turn. */
  after(input: Stamped<Input>, state: State, assigned: Iterable<string>): void {
    const hashes = input.state?.match(new RegExp(`.{${hashLength}}`, 'g')) ?? [];
    const unmatched = new Set(hashes);
    const hinted = Object.keys(state).filter((field) => hashes.some((hash) => hash.startsWith(initialOf(field))));
    const differing: string[] = [];
    const suspects: string[] = [];
    for (const field of new Set([...assigned, ...hinted])) {
      const hash = hashOf(field, state[field]);
      if (unmatched.delete(hash)) this.recorded.set(field, hash);
      else if (hash !== (this.recorded.get(field) ?? hash)) differing.push(field);
      else suspects.push(field);
    }
    if (differing.length + unmatched.size === 0) return;

    const missed = suspects.filter((field) => [...unmatched].some((hash) => hash.startsWith(initialOf(field))));
    const names = [...differing, ...missed].map((field) => `state.${field}`).join(', ');
    const turn = `event ${input.seq} of the history (${input.type}${'name' in input ? ` ${input.name}` : ''})`;
    const problem = names ? `gives ${names} another value than it had` : 'lacks a field that state had';
    throw new Stall(input.step ?? '', `The code ${problem} after ${turn}`);
  }
}

function hashOf(field: string, value: Json | undefined): string {
  const hash = fnv(JSON.stringify(value) ?? '', fnv(field));
  let text = initialOf(field);
  for (let shift = 2; text.length < hashLength; shift += 6) text += digits[(hash >>> shift) & 63];
  return text;
}

function initialOf(field: string): string {
  return digits.charAt(fnv(field) & 63);
}

/** FNV-1a, folded at each step. It runs in every such turn, where SHA-256 would cost more than the turn itself. */
function fnv(text: string, seed = 0x811c9dc5): number {
  let hash = seed;
  for (let index = 0; index < text.length; index++) {
    hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
    hash ^= hash >>> 15;
  }
  return hash;
}
