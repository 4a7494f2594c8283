import { InvalidStatus } from '../../data/errors.js';

/** For an instance that has moved on since it was selected, or whose id has. Only its name is ever seen, in `refused`. */
export function noLongerMatches(id: string): Error {
  return Object.assign(new InvalidStatus(`Instance ${JSON.stringify(id)} no longer matches`), {
    name: 'NoLongerMatches',
  });
}
