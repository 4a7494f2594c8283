import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { SqliteStore } from '../../runtime/stores/sqlite/store.js';
import { replayingEachTurn } from '../../runtime/testing/replaying-execution.js';
import { VirtualClock } from '../../runtime/testing/virtual-clock.js';
import { VirtualHost } from '../../runtime/testing/virtual-host.js';
import { build, repository } from '../support/build.js';
import { temporaryProject } from '../support/cli.js';

// Release 1 recorded no instance that had failed after its undos. This one was in the middle of them, and has lost its `catch`.
const definition = `
activities:
  work: { input: string, output: string }
workflow: Undoing
output: string
steps:
  - saga:
      - { call: work, with: a, compensate: [{ call: work, with: undo a }] }
      - { call: work, with: b, compensate: [{ call: work, with: slow undo b }] }
      - fail: refused
`;

it('does again, under new keys, the work that a run of release 1 has undone', async () => {
  const path = join(temporaryProject(), 'wfc.db');
  copyFileSync(join(repository, 'test/fixtures/release-1/wfc.db'), path);
  const { createWorker, createClient } = await build(definition);
  const clock = new VirtualClock(Date.UTC(2030, 0, 2));
  const host = new VirtualHost(new SqliteStore(path), clock, { wrapExecution: replayingEachTurn });
  onTestFinished(() => host.close());
  const logger = { debug() {}, info() {}, warn() {}, error() {} };
  await createWorker(host, { work: (input) => input }, { logger }).start();
  await host.idle();
  const run = createClient(host).Undoing.get('Undoing');
  expect(await run.describe()).toMatchObject({ status: 'Failed', actions: expect.arrayContaining(['retry']) });

  await run.retry();
  await host.idle();
  const calls = (await host.recordedHistory('Undoing')).filter(({ type }) => type === 'ActivityCompleted');
  const once = ['a', 'b', 'slow undo b', 'undo a'];
  expect(calls.map(({ output }) => output)).toEqual([...once, ...once]);
  expect(new Set(calls.map(({ key }) => key)).size).toBe(8);
  expect(await run.describe()).toMatchObject({ status: 'Failed', error: { message: 'refused' } });
});
