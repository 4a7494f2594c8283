/** The parts of the host that only a project with requests or published events loads. */
import { loadOnce } from '../../data/load-once.js';

export const loadSettling = loadOnce(() => import('../requests/settling.js'));

export const loadTopics = loadOnce(() => import('../topics/index.js'));

export const loadExpiry = loadOnce(() => import('./expiry.js'));
