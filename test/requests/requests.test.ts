import { describe } from 'vitest';
import { describeAskStep } from './ask-step.js';
import { describePublishing } from './publishing.js';
import { describeRequests } from './requests.js';

describe.each(['memory', 'sqlite'])('on %s', (database) => {
  describe('a request', () => describeRequests(database));
  describe('the step ask', () => describeAskStep(database));
  describe('a published event', () => describePublishing(database));
});
