export { requestsOf } from './batch-requests.js';
export { reopenRequests, withdrawAsks } from './recovery.js';
export { closeRequests, settleRequests } from './settle.js';
