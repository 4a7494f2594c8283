import { describe } from 'vitest';
import { describeFinding } from './finding.js';

describe.each(['memory', 'sqlite'])('on %s', (database) => describeFinding(database));
