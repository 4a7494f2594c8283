// The suites that the other engines must pass, on the engine that they are measured by.
import { describeClientCalls, describeHistoryAndOrStart } from './support/client-calls.js';
import { describeDeployments } from './support/deployments.js';
import { describeNothingLost } from './support/nothing-lost.js';
import { describeRunaway } from './support/runaway.js';
import { startSqlite } from './support/sqlite-backend.js';

describeClientCalls(startSqlite, { lists: true });
describeHistoryAndOrStart(startSqlite);
describeDeployments(startSqlite, { patchesMidRun: true, storesHistory: true });
describeNothingLost(startSqlite, { storesHistory: true });
describeRunaway(startSqlite);
