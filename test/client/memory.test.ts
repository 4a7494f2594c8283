import { memory } from 'wfc/testing';
import { clientSuite } from './suite.js';

clientSuite((options) => ({ engine: memory(options) }));
