import { loadOnce } from '../../data/load-once.js';

export const loadQueues = loadOnce(() => import('./queues.js'));
