export { expiredEvents } from './expired.js';
export { publishJob } from './publish.js';
export { endSubscriptions, followSubscriptions, subscribe } from './subscriptions.js';
