import { join } from 'node:path';
import { sqlite } from 'wfc/sqlite';
import { temporaryProject } from '../support/cli.js';
import { clientSuite } from './suite.js';

clientSuite((options) => ({ engine: sqlite(join(temporaryProject(), 'wfc.db'), options) }));
