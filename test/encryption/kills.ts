/** `wfc rekey` as a command, killed again and again while a worker runs. It needs dist. */
import { expect, it } from 'vitest';
import { clientOf, Go, recordingLogger, startWorker, work, workflow } from '../host/support.js';
import { launchWfc, temporaryProject, wfc } from '../support/cli.js';
import { newKey, oldKey, until } from './support.js';

const Twice = workflow('Twice', function* ($, input) {
  const first = yield* $.step('first').call(work, input);
  yield* $.step('Go').wait(Go);
  return yield* $.step('second').call(work, first);
});

const inputOf = (n) => `secret ${n} `.repeat(n % 20 === 0 ? 2000 : 1);

export function describeKills(create) {
  it('repeats a rekey that was killed, while a worker runs', async () => {
    const database = await create();
    const count = 1500;
    const plain = database.open();
    const first = await startWorker(plain, [Twice]);
    const start = (engine, n) => clientOf(engine, Twice).start(inputOf(n), { id: `${n}` });
    await Promise.all(Array.from({ length: count }, (_, n) => start(plain, n)));
    await first.stop();
    await plain.close();

    const [engine, logger] = [database.open([oldKey, newKey]), recordingLogger()];
    await startWorker(engine, [Twice], {}, { logger });
    const finish = async (on, n) => {
      const run = clientOf(on, Twice).get(`${n}`);
      await run.raise('Go', null);
      expect(await run.result()).toBe(inputOf(n));
    };
    let [finished, isBusy] = [0, true];
    const busy = (async () => {
      for (; isBusy; finished++) {
        await start(engine, count + finished);
        await finish(engine, finished);
      }
    })();

    const args = ['rekey', '--db', database.place];
    const options = { cwd: temporaryProject(), env: { WFC_KEYS: `${newKey},${oldKey}` } };
    const plainChunks = async () =>
      Number((await database.query("SELECT count(*) AS n FROM history WHERE events LIKE '[%'"))[0].n);
    for (let kills = 0; kills < 2; kills++) {
      const before = await plainChunks();
      const { process, finished } = launchWfc(args, options);
      await until(async () => expect(await plainChunks()).toBeLessThan(before));
      process.kill('SIGKILL');
      expect((await finished).code).toBe(null);
    }
    await expect(async () => database.open([newKey]).count()).rejects.toThrow('this process lacks');
    const last = await wfc(args, options);
    expect(last).toMatchObject({
      stderr: expect.not.stringContaining('error'),
      code: 0,
      stdout: expect.stringMatching(/Key 2 \(id \w+\) is no longer needed/),
    });
    isBusy = false;
    await busy;
    expect(logger.lines).toEqual([]);
    expect(await database.filesWith('secret 1')).toEqual([]);
    await engine.close();

    const ahead = database.open([newKey]);
    await startWorker(ahead, [Twice]);
    await Promise.all(Array.from({ length: count }, (_, n) => finish(ahead, finished + n)));
    const without = await wfc(['list', '--db', database.place], { cwd: options.cwd });
    expect(without).toMatchObject({ code: 1, stderr: expect.stringContaining('Add it to WFC_KEYS') });
  });
}
