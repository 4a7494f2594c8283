import { describe } from 'vitest';
import { describeQueuedActivities } from './activities.js';
import { describeProgress } from './progress.js';
import { describeQueuedWorkflows } from './workflows.js';

describe.each(['memory', 'sqlite'])('on %s', (database) => {
  describe('a queue of activities', () => describeQueuedActivities(database));
  describe('a workflow with a queue', () => describeQueuedWorkflows(database));
  describe('progress', () => describeProgress(database));
});
