export { Askers } from './askers.js';
export { abandonAsk, ask } from './step.js';
