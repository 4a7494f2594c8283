export { committedJobs } from './apply.js';
export { applyAll, applyTo } from './drain.js';
export { callInTransaction } from './join.js';
export { Parking } from './parking.js';
