import { expect, onTestFinished, test } from 'vitest';
import { launchWfc, temporaryProject, wfc } from '../support/cli.js';
import { skipPostgres, sql, startPostgres } from '../support/postgres.js';

test.skipIf(skipPostgres)(
  'wfc run and wfc serve run a transactional activity on PostgreSQL, and refuse it on SQLite',
  async () => {
    const server = await startPostgres(['fsync=off']);
    onTestFinished(() => server.stop());
    await sql(server.url, 'CREATE TABLE notes (n serial)');
    const cwd = temporaryProject({
      'definitions/all.yaml': `
activities: { note: { output: integer, transactional: true } }
---
{ workflow: Note, output: integer, steps: [{ call: note, as: n }, { return: '\${ n }' }] }
---
{ workflow: Plain, output: integer, steps: [return: 7] }`,
      'definitions/activities.ts': `export default {
      note: async (_, { db }) => (await db.query('INSERT INTO notes DEFAULT VALUES RETURNING n')).rows[0].n,
    };`,
    });
    const call = (...args: string[]) => wfc(args, { cwd });
    const refusal = {
      code: 1,
      stderr: expect.stringMatching(/^[^\n]*SQLite cannot run the transactional activity note[^\n]*\n$/),
    };

    expect(await call('run', 'Plain')).toMatchObject({ code: 0, stdout: '7\n' });
    expect(await call('run', 'Note')).toMatchObject(refusal);
    expect(await call('serve', '--port', '0')).toMatchObject(refusal);
    expect(await call('run', 'Note', '--db', server.url)).toMatchObject({ code: 0, stdout: '1\n' });
    const serving = launchWfc(['serve', '--port', '0', '--db', server.url], { cwd });
    const [url] = await serving.printed(/http:\/\/127\.0\.0\.1:\d+(?=\D)/);
    await call('start', 'Note', '--url', url);
    await expect.poll(() => sql(server.url, 'SELECT n FROM notes'), { timeout: 60_000 }).toEqual([{ n: 1 }, { n: 2 }]);
  },
);
