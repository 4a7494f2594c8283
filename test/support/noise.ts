import { createHash } from 'node:crypto';

/** Text that a store can neither compress nor share with that of another seed. */
export function noise(length, seed = '') {
  return createHash('shake256', { outputLength: length }).update(`${seed}`).digest('base64').slice(0, length);
}
