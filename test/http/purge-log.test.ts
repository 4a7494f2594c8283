import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { sqlite } from 'wfc/sqlite';
import { generated, silent } from '../client/project.js';
import { temporaryProject } from '../support/cli.js';
import { served } from './served.js';
import { bearer, command, tokensAt } from './tokens.js';

const line = (by) => [{ instanceId: 'x', workflow: 'Approval', status: 'Terminated', by }, 'An instance was purged'];

async function ended(engine) {
  const run = await generated.createClient(engine).Approval.start({ order: 'a' }, { id: 'x' });
  await run.terminate();
  return run;
}

test.each([
  ['/api/instances/x/purge', { by: 'Grace' }, 'Grace via ada'],
  ['/api/batch', { call: 'purge', parameters: { id: 'x' } }, 'ada'],
  ['/v1.0/workflows/dapr/x/purge', undefined, 'ada'],
])("a purge at %s is in the log of the server's worker, with the token's name", async (path, body, by) => {
  const { tokensFile, add } = tokensAt();
  const headers = bearer(await add('ada', 'operator'));
  const logger = { ...silent, info: vi.fn() };
  const { engine, call } = await served({ tokensFile, logger });
  await ended(engine);
  await call('POST', path, body, headers);
  expect(logger.info.mock.calls).toEqual([line(by)]);
});

test("an engine's own logger takes a purge, and none that is refused", async () => {
  const logger = { info: vi.fn() };
  const engine = sqlite(':memory:', { logger });
  onTestFinished(() => engine.close());
  const running = await generated.createClient(engine).Echo.start(1);
  await expect(running.purge()).rejects.toThrow('Only one that has ended');
  await (await ended(engine)).purge({ by: 'ada' });
  expect(logger.info.mock.calls).toEqual([line('ada')]);
});

test('the command logs a purge of its own on standard error', async () => {
  const db = join(temporaryProject(), 'wfc.db');
  const engine = sqlite(db);
  await ended(engine).finally(() => engine.close());
  expect(await command('purge', 'x', '--db', db, '--by', 'ada')).toEqual({
    stdout: 'Purged x\n',
    stderr: expect.stringMatching(/^\S+ info An instance was purged instanceId='x' .* by='ada'\n$/),
  });
});
