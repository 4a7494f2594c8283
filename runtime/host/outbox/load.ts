import { loadOnce } from '../../data/load-once.js';

/** The part of the host that is loaded only where callers' own transactions are used. */
export const loadOutbox = loadOnce(() => import('./index.js'));
