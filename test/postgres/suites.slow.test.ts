import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { postgres } from 'wfc/postgres';
import { PostgresStore } from '../../runtime/stores/postgres/store.js';
import { clientSuite } from '../client/suite.js';
import { describeFinding } from '../find/finding.js';
import { describeQueuedActivities } from '../queues/activities.js';
import { describeProgress } from '../queues/progress.js';
import { describeQueuedWorkflows } from '../queues/workflows.js';
import { describeAskStep } from '../requests/ask-step.js';
import { describePublishing } from '../requests/publishing.js';
import { describeRequests } from '../requests/requests.js';
import { describeHolds } from '../rescue/holds.js';
import { describeRetryAfterUndos } from '../rescue/undone.js';
import { describeStore } from '../stores/conformance.js';
import { runCases } from '../support/build.js';
import { type PostgresServer, skipPostgres, sql, startPostgres } from '../support/postgres.js';
import { loadScenarios } from '../support/scenarios.js';

const tables = [
  'instances',
  'payloads',
  'history',
  'inbox',
  'event_ids',
  'past_results',
  'counts',
  'workers',
  'tasks',
  'marks',
  'definitions',
  'queues',
  'queue_records',
  'lanes',
  'reports',
  'records',
  'terms',
];

describe.skipIf(skipPostgres)('PostgreSQL', () => {
  let server: PostgresServer;
  beforeAll(async () => {
    server = await startPostgres(['fsync=off']);
    const store = new PostgresStore(server.url);
    await store.count();
    await store.close();
  });
  afterAll(() => server?.stop());

  /** Far quicker than a new database for each of some hundred tests. */
  async function emptied() {
    await sql(server.url, tables.map((table) => `DELETE FROM wfc.${table}`).join('; '));
    return server.url;
  }

  describeStore('PostgreSQL', async () => {
    const url = await emptied();
    return () => new PostgresStore(url);
  });

  describe('under the client', () => {
    clientSuite(async (options) => ({ engine: postgres(await emptied(), options) }));
  });

  describe('on several hosts', () => {
    beforeEach(async () => void (await emptied()));
    const database = () => {
      const stores = [];
      // A worker that was killed closes nothing, and the server would run out of connections.
      onTestFinished(async () => {
        await Promise.allSettled(stores.map((store) => store.close()));
      });
      return () => stores[stores.push(new PostgresStore(server.url)) - 1];
    };
    describe('a queue of activities', () => describeQueuedActivities(database));
    describe('a workflow with a queue', () => describeQueuedWorkflows(database));
    describe('progress', () => describeProgress(database));
    describe('finding', () => describeFinding(database));
    describe('a request', () => describeRequests(database));
    describe('the step ask', () => describeAskStep(database));
    describe('a published event', () => describePublishing(database));
    describe('a held step', () => describeHolds(database));
    describe('retry() after undos', () => describeRetryAfterUndos(database));
  });

  test.each(runCases)('passes %s on an injected clock', async (name) => {
    const run = await loadScenarios(name);
    expect((await run(async () => new PostgresStore(await emptied()))).join('\n\n')).toBe('');
  });
});
