export { clearRequests } from './record.js';
export { reopenRequests, withdrawAsks } from './recovery.js';
export { closeRequests, settleRequests } from './settle.js';
