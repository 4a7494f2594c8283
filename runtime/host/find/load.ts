import { loadOnce } from '../../data/load-once.js';

export const loadFinding = loadOnce(() => import('./finding.js'));
