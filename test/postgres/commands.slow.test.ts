import { expect, onTestFinished, test } from 'vitest';
import { ask, expectRefusal } from '../cli/support.js';
import { readTree, temporaryProject, wfc } from '../support/cli.js';
import { skipPostgres, startPostgres } from '../support/postgres.js';

test.skipIf(skipPostgres)('the commands work on a postgres:// URL, and never show its password', async () => {
  const server = await startPostgres(['fsync=off']);
  onTestFinished(server.stop);
  const db = server.url.replace('postgres@', 'postgres:secret@');
  const cwd = temporaryProject({ 'definitions/ask.yaml': ask });
  const call = (...args: string[]) => wfc([...args, '--db', db], { cwd });

  expect(await call('start', 'Ask', '--input', '{"topic":"tea"}')).toMatchObject({ code: 0, stdout: 'ask-tea\n' });
  await call('raise', 'ask-tea', 'Answer', '{"text":"yes"}');
  expect(await call('run', 'Ask', '--id', 'ask-tea')).toMatchObject({ code: 0, stdout: '"yes"\n' });
  const listed = await wfc(['list', '--json'], { cwd, env: { WFC_DB: db } });
  expect(JSON.parse(listed.stdout)).toMatchObject([{ id: 'ask-tea', status: 'Completed' }]);
  expect(Object.keys(readTree(cwd)).filter((path) => path.includes('.db'))).toEqual([]);

  await call('start', 'Ask', '--input', '{"topic":"jam"}', '--schema', 'Other');
  const apart = await wfc(['list', '--json'], { cwd, env: { WFC_DB: db, WFC_SCHEMA: 'Other' } });
  expect(JSON.parse(apart.stdout)).toMatchObject([{ id: 'ask-jam' }]);
  expect(await call('list', '--schema', 'a;b')).toMatchObject({ code: 2, stderr: expect.stringContaining('letters') });

  const absent = await wfc(['describe', 'ask-tea', '--db', db.replace(/\w+$/, 'absent')], { cwd });
  expectRefusal(absent, '"absent" does not exist');
  expect(absent.stderr).not.toContain('secret');
});
