import { InvalidStatus } from '../../data/errors.js';

/** For an instance that has moved on since it was selected, or whose id has. Only its name is ever seen, in `refused`. */
export function noLongerMatches(id: string): Error {
  return Object.assign(new InvalidStatus(`Instance ${JSON.stringify(id)} no longer matches`), {
    name: 'NoLongerMatches',
  });
}

/** For a child on which the call could do harm that only its parent knows of. */
export function leftToParent(id: string): Error {
  return Object.assign(new InvalidStatus(`Instance ${JSON.stringify(id)} is left to its parent`), {
    name: 'LeftToParent',
  });
}
