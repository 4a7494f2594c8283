export { Askers } from './askers.js';
export { clearRequests } from './record.js';
export { closeRequests, settleRequests } from './settle.js';
export { abandonAsk, ask } from './step.js';
