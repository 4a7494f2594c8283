import { runInNewContext } from 'node:vm';
import { afterEach, expect, it } from 'vitest';
import { judgesAsFormat1, judging } from '../../runtime/data/format-1.js';
import { recoverFromInterruption } from '../../runtime/data/interruption.js';
import { memoryOf, remembering } from '../../runtime/data/verdicts.js';

afterEach(recoverFromInterruption);

it('restores what the finally blocks of an interrupted turn would have', () => {
  const owner = {};
  const leftOver = () => [judgesAsFormat1(), remembering(() => memoryOf(owner).size)];
  const hang = () => {
    memoryOf(owner).set('value', 'verdict');
    for (;;);
  };
  const turn = () => judging(true, () => remembering(hang));
  expect(() => runInNewContext('turn()', { turn }, { timeout: 200 })).toThrow('timed out');
  expect(leftOver()).toEqual([true, 1]);
  recoverFromInterruption();
  remembering(() => memoryOf(owner).set('value', 'verdict'));
  expect(leftOver()).toEqual([false, 0]);
});
