import { loadOnce } from '../../data/load-once.js';

/** Apart from `loadSettling`, since making a request uses the calls that settle one. */
export const loadAsking = loadOnce(() => import('./asking.js'));
