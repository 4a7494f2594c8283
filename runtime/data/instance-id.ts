import { InvalidData } from './errors.js';

export const longestId = 256;

/** Gives `id` back if an instance may have it, and throws `InvalidData` otherwise. */
export function checkInstanceId(id: unknown): string {
  if (typeof id !== 'string') throw new InvalidData(`An instance id must be a string, not ${typeof id}`);
  if (id === '' || (id.length > longestId && (id.length > 2 * longestId || [...id].length > longestId))) {
    throw new InvalidData(`An instance id has 1 to ${longestId} characters`);
  }
  // Half of a surrogate pair is no character, and a database would store it as another id.
  if (/[\p{Cc}\p{Cs}]/u.test(id)) {
    throw new InvalidData(`An instance id holds no control character or lone surrogate: ${JSON.stringify(id)}`);
  }
  return id;
}
