import { join } from 'node:path';
import { remote } from 'wfc/remote';
import { sqlite } from 'wfc/sqlite';
import { listen } from '../../runtime/http/server.js';
import { temporaryProject } from '../support/cli.js';
import { generated } from './project.js';
import { clientSuite } from './suite.js';

clientSuite(async (options) => {
  const workerEngine = sqlite(join(temporaryProject(), 'wfc.db'), options);
  const server = await listen(workerEngine, generated.api, { host: '127.0.0.1', port: 0, token: 'secret' });
  // The client keeps the default limits, so the refusals are the server's.
  return { engine: remote(server.url, { token: 'secret' }), workerEngine, cleanUp: server.close };
});
