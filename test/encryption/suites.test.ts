import { describe } from 'vitest';
import { describeFinding } from '../find/finding.js';
import { describeQueuedActivities } from '../queues/activities.js';
import { describeProgress } from '../queues/progress.js';
import { describeAskStep } from '../requests/ask-step.js';
import { describePublishing } from '../requests/publishing.js';
import { commit } from '../stores/changes.js';
import { describeStore } from '../stores/conformance.js';
import { encryptedSqlite } from './support.js';

describeStore('encrypted SQLite', async () => {
  const connect = encryptedSqlite();
  const first = connect();
  await commit(first, {});
  await first.close();
  return connect;
});

describe('with keys', () => {
  describe('a queue of activities', () => describeQueuedActivities(encryptedSqlite));
  describe('finding', () => describeFinding(encryptedSqlite));
  describe('progress', () => describeProgress(encryptedSqlite));
  describe('the step ask', () => describeAskStep(encryptedSqlite));
  describe('a published event', () => describePublishing(encryptedSqlite));
});
