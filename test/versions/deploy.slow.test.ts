import { readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { launchWfc, readTree, temporaryProject, wfc, writeProjectFiles } from '../support/cli.js';
import { type PostgresServer, skipPostgres, startPostgres } from '../support/postgres.js';
import { edit } from './support.js';

const trip = `
workflow: Trip
events: { Go: }
activities: { flight: , hotel: , car: , insure: }
steps:
  - call: flight
  - call: hotel
  - wait: Go
  - call: car
`;
const reordered = edit(trip, 'call: flight\n  - call: hotel', 'call: hotel\n  - call: flight');

const activities = `
import { appendFileSync } from 'node:fs';
const note = (name) => (_, { instanceId }) => appendFileSync(instanceId + '.calls', name + ' ');
export default Object.fromEntries(['flight', 'hotel', 'car', 'insure'].map((name) => [name, note(name)]));
`;

const frozen = 'definitions/released/Trip.v1.yaml';

function project(db = 'wfc.db') {
  const cwd = temporaryProject({ 'definitions/trip.yaml': trip, 'definitions/activities.ts': activities });
  const options = { cwd, env: { WFC_DB: db } };
  const attempt = (...args: string[]) => wfc(args, options);
  const run = async (...args: string[]) => {
    const finished = await attempt(...args);
    expect(finished.code, finished.stderr).toBe(0);
    return finished.stdout;
  };
  return {
    cwd,
    attempt,
    run,
    json: async (...args: string[]) => JSON.parse(await run(...args, '--json')),
    write: (text: string) => writeProjectFiles(cwd, { 'definitions/trip.yaml': text }),
    calls: (id: string) => readFileSync(join(cwd, `${id}.calls`), 'utf8').trim(),
    finish: (id: string) => run('run', 'Trip', '--id', id, '--event', 'Go'),
    /** Starts an instance, and stops the worker while it waits. */
    async park(id: string) {
      const worker = launchWfc(['run', 'Trip', '--id', id], options);
      await worker.printed(/\bGo\b/);
      worker.process.kill('SIGTERM');
      await worker.finished;
    },
  };
}

let server: PostgresServer | undefined;
afterAll(() => server?.stop());

describe.for(['SQLite', 'PostgreSQL'])('on %s', (engine) => {
  test.skipIf(engine === 'PostgreSQL' && skipPostgres)(
    'an instance finishes on the version that it began on',
    async () => {
      if (engine === 'PostgreSQL') server = await startPostgres();
      const { cwd, attempt, run, json, write, calls, park, finish } = project(server?.url);
      expect(await run('release')).toBe(`Released Trip version 1: ${frozen}\n`);
      await park('old');

      write(`version: 2${reordered}`);
      await finish('new');
      expect(calls('new')).toBe('hotel flight car');
      expect(await json('versions')).toEqual([
        { workflow: 'Trip', version: 1, unfinished: 1, failed: 0, definition: 'frozen', file: frozen },
        { workflow: 'Trip', version: 2, unfinished: 0, failed: 0, definition: 'current', file: null },
      ]);

      renameSync(join(cwd, frozen), join(cwd, 'aside'));
      expect(await attempt('replay')).toMatchObject({
        code: 1,
        stdout: expect.stringMatching(/^old .*no version 1 of Trip/),
      });
      expect(await attempt('run', 'Trip', '--id', 'old', '--event', 'Go')).toMatchObject({ code: 1 });
      const error = { message: expect.stringMatching(/version 1.*released\//s) };
      expect(await json('describe', 'old')).toMatchObject({ status: 'Stalled', error });

      renameSync(join(cwd, 'aside'), join(cwd, frozen));
      await run('run', 'Trip', '--id', 'old');
      expect(calls('old')).toBe('flight hotel car');
      expect(await run('versions')).toContain(`${frozen} can be deleted`);
    },
  );
});

test('a patch reaches an instance only where it has not yet been', async () => {
  const { cwd, attempt, run, write, calls, park, finish } = project();
  await run('release');
  await park('old');

  write(
    edit(
      trip,
      ...['  - call: flight\n', "  - { if: patched('swap'), call: hotel }\n  - call: flight\n"],
      ...['  - call: hotel\n', `  - { if: "!patched('swap')", call: hotel }\n`],
      ...['  - call: car\n', "  - { if: patched('insurance'), call: insure }\n  - call: car\n"],
    ),
  );
  expect(await attempt('build', '--check')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining(`${frozen} is stale`),
  });
  await finish('old');
  await finish('new');
  expect([calls('old'), calls('new')]).toEqual(['flight hotel insure car', 'hotel flight insure car']);
  expect(readFileSync(join(cwd, frozen), 'utf8')).toContain("patched('insurance')");
  await run('build', '--check');
});

test('replay finds an edit to a workflow that was never released, and writes nothing', async () => {
  const { cwd, attempt, json, write, park } = project();
  await park('old');
  expect(await json('replay')).toEqual({ replayed: 1, stalled: [] });

  write(reordered);
  const before = readTree(cwd);
  const { code, stdout } = await attempt('replay', '--json');
  expect(code).toBe(1);
  expect(JSON.parse(stdout).stalled).toMatchObject([
    { id: 'old', version: 1, step: expect.stringMatching(/flight|hotel/) },
  ]);
  expect(readTree(cwd)).toEqual(before);
});

test('release takes names, can be repeated, and never writes over a released version', async () => {
  const { cwd, attempt, run, write } = project();
  writeProjectFiles(cwd, { 'definitions/nap.yaml': 'workflow: Nap\nsteps: [{ sleep: 1h }]' });
  await run('release', 'Trip');
  const released = readTree(join(cwd, 'definitions/released'));
  expect(Object.keys(released)).toEqual(['Trip.v1.yaml']);
  expect(await run('release', 'Trip')).toContain('Nothing to release');

  write(reordered);
  expect(await attempt('release')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('released-version-changed'),
  });
  expect(readTree(join(cwd, 'definitions/released'))).toEqual(released);
});
