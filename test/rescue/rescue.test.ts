import { describe } from 'vitest';
import { describeHolds } from './holds.js';
import { describeRetryAfterUndos } from './undone.js';

describe.each(['memory', 'sqlite'])('on %s', (database) => {
  describe('a held step', () => describeHolds(database));
  describe('retry() after undos', () => describeRetryAfterUndos(database));
});
