export { expiredEvents } from './expired.js';
export { publishJob } from './publish.js';
export { endSubscriptions, followSubscriptions } from './subscriptions.js';
