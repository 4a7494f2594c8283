import { execFileSync, spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import Database from 'better-sqlite3';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { sqlite } from '../../runtime/sqlite.js';
import { FileGuard } from '../../runtime/stores/sqlite/file-guard.js';
import { clientOf, FanOut, heldActivity, Once, recordingLogger, startWorker, temporaryFile } from '../host/support.js';
import { closing, healthOf, idsIn, served } from './support.js';

const three = ['', '-wal', '-shm'];
const start = (engine, id, input = 1) => clientOf(engine, Once).start(input, { id });

/** In another process, since to close a file in this one would drop SQLite's locks on it. */
const copy = (from, to) => execFileSync('cp', [from, to]);
const cut = (path, size) => execFileSync('truncate', ['-s', String(size), path]);
const checksums = (paths) => execFileSync('cksum', paths, { encoding: 'utf8' });

function inAnotherProcess(path, sql) {
  const script = "new (require('better-sqlite3'))(process.argv[1]).exec(process.argv[2]).close()";
  execFileSync(process.execPath, ['-e', script, path, sql]);
}

/** As `.restore` does in the `sqlite3` command. */
async function restoreInto(path, backup) {
  const source = new Database(backup);
  await source.backup(path).finally(() => source.close());
}

async function idsAt(path) {
  const engine = sqlite(path);
  const ids = await idsIn(engine).finally(() => engine.close());
  const database = new Database(path);
  expect(database.pragma('integrity_check', { simple: true })).toBe('ok');
  database.close();
  return ids;
}

/** An open database that holds `old`, `first` and `last`, of which the last is only in the log, and backups of `old`. */
async function inUse() {
  const elsewhere = dirname(temporaryFile());
  const path = join(dirname(temporaryFile()), 'data', 'wfc.db');
  const backups = Object.fromEntries(['cp', 'VACUUM INTO', '.backup'].map((way, n) => [way, join(elsewhere, `${n}`)]));
  const earlier = sqlite(path);
  await start(earlier, 'old');
  await earlier.close();
  fs.copyFileSync(path, backups.cp);
  const database = new Database(path).exec(`VACUUM INTO '${backups['VACUUM INTO']}'`);
  await database.backup(backups['.backup']);
  database.close();

  const engine = closing(sqlite(path));
  await start(engine, 'first');
  await start(engine, 'last', 'x'.repeat(50_000));
  return { path, engine, backups, moved: join(elsewhere, 'moved') };
}

const everything = ['first', 'last', 'old'];
const remove = (path, suffixes) => {
  for (const suffix of suffixes) fs.rmSync(path + suffix);
};

async function expectLost(engine, reason) {
  const lost = { name: 'StoreError', message: expect.stringContaining(reason) };
  await expect(start(engine, 'after')).rejects.toMatchObject(lost);
  await expect(clientOf(engine, Once).start(1, { id: 'last', ifExists: 'use' })).rejects.toMatchObject(lost);
  await expect(engine.count()).rejects.toMatchObject(lost);
  expect(await healthOf(engine)()).toBe(503);
  await engine.close();
}

describe('an open SQLite database', () => {
  it.each([
    ['-wal file was deleted', (path) => remove(path, ['-wal'])],
    ['-shm file was deleted', (path) => remove(path, ['-shm'])],
    ['-wal file was cut short', (path) => cut(`${path}-wal`, 40)],
  ])('stops when its %s in a folder that had long been unchanged', async (reason, harm) => {
    const { path, engine } = await inUse();
    await new Promise((resolve) => setTimeout(resolve, 2100));
    await start(engine, 'later');
    harm(path);
    await expectLost(engine, reason);
  });

  it.each([
    ['file', (path) => remove(path, [''])],
    ['three files', (path) => remove(path, three)],
    ['folder', (path) => fs.rmSync(dirname(path), { recursive: true })],
  ])('takes nothing more without its %s, and leaves a new database there alone', async (_, lose) => {
    const { path, engine } = await inUse();
    lose(path);
    await vi.waitFor(() => expect(engine.count()).rejects.toThrow('its file was deleted or moved'), 30_000);
    const next = closing(sqlite(path));
    await start(next, 'new');
    await start(next, 'newer');
    await expectLost(engine, 'its file was deleted or moved');
    await start(next, 'newest');
    expect(await idsAt(path)).toEqual(['new', 'newer', 'newest']);
  });

  it('leaves alone a database that was made in its place before it noticed', async () => {
    const { path, engine } = await inUse();
    remove(path, three);
    const next = closing(sqlite(path));
    await start(next, 'new');
    await start(next, 'newer');
    const before = checksums([path, `${path}-wal`]);
    await expectLost(engine, 'its file was replaced');
    expect(checksums([path, `${path}-wal`])).toBe(before);
    await start(next, 'newest');
  });

  it.each([['-wal'], ['-shm'], ['-wal', '-shm']])(
    'keeps every commit when it loses its %s file',
    async (...suffixes) => {
      const { path, engine } = await inUse();
      remove(path, suffixes);
      await expectLost(engine, `its ${suffixes[0]} file was deleted`);
      expect(await idsAt(path)).toEqual(everything);
    },
  );

  it.each(['file', 'folder'])('is whole where its %s was moved to', async (what) => {
    const { path, engine, moved } = await inUse();
    fs.renameSync(what === 'file' ? path : dirname(path), moved);
    await expectLost(engine, 'its file was deleted or moved');
    expect(await idsAt(what === 'file' ? moved : join(moved, 'wfc.db'))).toEqual(everything);
  });

  describe.each(['cp', 'VACUUM INTO', '.backup'])('and a backup made by %s', (way) => {
    const restores = [
      ['renamed over it', 'replaced', (backup, path) => fs.renameSync(backup, path)],
      ['copied over it', 'overwritten', copy],
      [
        'copied over it, with the log deleted',
        'overwritten',
        (backup, path) => {
          remove(path, ['-wal', '-shm']);
          copy(backup, path);
        },
      ],
    ];

    it.each(restores)('stops when that is %s, which then opens as it was', async (_, reason, restore) => {
      const { path, engine, backups } = await inUse();
      restore(backups[way], path);
      const before = checksums([path]);
      await expectLost(engine, `its file was ${reason}`);
      expect(checksums([path])).toBe(before);
      expect(await idsAt(path)).toEqual(['old']);
    });

    it.each([0, 5])('stops when SQLite restores that into it, and another engine commits %i times', async (times) => {
      const { path, engine, backups } = await inUse();
      await restoreInto(path, backups[way]);
      const [other, ids] = [sqlite(path), Array.from({ length: times }, (_, n) => `other ${n}`)];
      for (const id of ids) await start(other, id);
      await other.close();
      await expectLost(engine, 'a backup was restored into it');
      expect(await idsAt(path)).toEqual(['old', ...ids]);
    });

    it.each(restores)('closes without harm to one that was %s unnoticed', async (_, __, restore) => {
      const { path, engine, backups } = await inUse();
      const idle = closing(sqlite(path));
      restore(backups[way], path);
      await engine.close();
      await idle.close();
      expect(await idsAt(path)).toEqual(['old']);
    });
  });

  it.each([
    [
      'a busier database',
      async (path) => {
        const other = sqlite(path);
        for (const id of 'abcdefgh') await start(other, id);
        await other.close();
      },
    ],
    ['one of the last release', (path) => fs.copyFileSync('test/fixtures/release-1/wfc.db', path)],
  ])('stops reading when SQLite restores %s into it', async (_, make) => {
    const { path, engine, moved } = await inUse();
    await make(moved);
    await restoreInto(path, moved);
    await vi.waitFor(() => expect(engine.count()).rejects.toThrow('a backup was restored into it'), 30_000);
  });

  it('is checked after each commit, before one that follows a pause, and by reads only every 100 ms', async () => {
    const { engine } = await inUse();
    const checks = vi.spyOn(FileGuard.prototype, 'check');
    const now = vi.spyOn(performance, 'now').mockReturnValue(performance.now() + 1000);
    onTestFinished(() => void vi.restoreAllMocks());
    for (let read = 0; read < 20; read++) await engine.count();
    expect(checks).toHaveBeenCalledTimes(1);
    now.mockReturnValue(performance.now() + 1);
    await start(engine, 'more');
    expect(checks).toHaveBeenCalledTimes(3);
    await start(engine, 'at once');
    expect(checks).toHaveBeenCalledTimes(4);
    now.mockReturnValue(performance.now() + 101);
    await engine.count();
    expect(checks).toHaveBeenCalledTimes(5);
  });

  it('stops when all three files are overwritten with earlier copies, and leaves those', async () => {
    const { path, engine, moved } = await inUse();
    for (const suffix of three) copy(path + suffix, moved + suffix);
    await start(engine, 'later');
    for (const suffix of three) copy(moved + suffix, path + suffix);
    await expectLost(engine, 'overwritten with older ones');
    expect(await idsAt(path)).toEqual(everything);
  });

  it('leaves alone a log that was put in place of its own', async () => {
    const { path, engine, moved } = await inUse();
    fs.writeFileSync(moved, 'another log');
    fs.renameSync(moved, `${path}-wal`);
    await expectLost(engine, 'its -wal file was replaced');
    expect(fs.readFileSync(`${path}-wal`, 'utf8')).toBe('another log');
  });

  it('stops when its log is cut short, and is not opened again without a word', async () => {
    const { path, engine } = await inUse();
    cut(`${path}-wal`, 0);
    await expectLost(engine, 'its -wal file was cut short');
    expect(() => sqlite(path)).toThrow('has lost its last commits');
  });

  it.each([
    ['leads elsewhere', (link, _, other) => execFileSync('ln', ['-sf', other, link])],
    ['has its target replaced', (_, target, other) => fs.renameSync(other, target)],
  ])('stops when the link that it was opened by %s', async (_, change) => {
    const { path, engine, backups, moved: link } = await inUse();
    await engine.close();
    fs.symlinkSync(path, link);
    const linked = closing(sqlite(link));
    await start(linked, 'linked');
    change(link, path, backups.cp);
    await expectLost(linked, 'its file was replaced');
    expect(await idsAt(link)).toEqual(['old']);
  });

  it('does not acknowledge the commit during which it was deleted', async () => {
    const { path, engine } = await inUse();
    const job = {
      async run(batch) {
        batch.marks.set('mark', '1');
        remove(path, three);
      },
    };
    await expect(engine.batcher.submit(job)).rejects.toThrow('deleted');
  });

  it('starts no more activities, fails those who wait, logs it once, and stops without waiting', async () => {
    const { path, engine } = await inUse();
    const [held, logger] = [heldActivity(), recordingLogger()];
    const worker = await startWorker(engine, [FanOut], held, { logger, concurrency: 1 });
    const run = await clientOf(engine, FanOut).start([1, 2]);
    const result = run.result().catch((error) => error);
    await engine.idle();
    remove(path, three);
    held.calls[0].resolve(1);
    expect((await result).message).toContain('its file was deleted or moved');

    const get = served(engine, logger);
    for (const _ of [1, 2]) expect((await get('/healthz')).status).toBe(503);
    const response = await get('/api/counts');
    expect([response.status, (await response.json()).message]).toEqual([
      503,
      'The server cannot use its database: its file was deleted or moved. Its log has the cause',
    ]);
    await worker.stop({ grace: '1h' });
    expect(held.inputs()).toEqual([1]);
    expect(logger.lines).toMatchObject([{ level: 'error', err: { message: expect.stringContaining(path) } }]);
  });

  it('is noticed to be gone by a worker that has nothing to do', async () => {
    const [path, logger] = [temporaryFile(), recordingLogger()];
    await startWorker(closing(sqlite(path)), [Once], {}, { logger });
    remove(path, three);
    await vi.waitFor(() => expect(logger.lines).toHaveLength(1), 30_000);
  });

  it.each([
    [
      'touch',
      (path) =>
        execFileSync(
          'touch',
          three.map((suffix) => path + suffix),
        ),
    ],
    ['chmod', (path) => fs.chmodSync(path, 0o600)],
    ['a hard link', (path, other) => fs.linkSync(path, other)],
    ['a backup', (path, other) => inAnotherProcess(path, `VACUUM INTO '${other}'`)],
    ['a checkpoint', (path) => inAnotherProcess(path, 'PRAGMA wal_checkpoint')],
    ['a checkpoint that empties the log', (path) => inAnotherProcess(path, 'PRAGMA wal_checkpoint(TRUNCATE)')],
    ['VACUUM', (path) => inAnotherProcess(path, 'VACUUM; ANALYZE; PRAGMA wal_checkpoint(TRUNCATE)')],
    [
      "VACUUM, between another engine's commits",
      async (path) => {
        const other = sqlite(path);
        const run = await start(other, 'passing');
        inAnotherProcess(path, 'VACUUM');
        await run.terminate();
        await run.purge();
        await other.close();
      },
    ],
    [
      'another engine of this process has closed',
      async (path) => {
        await sqlite(path).close();
        // This would delete the log if the locks had been dropped.
        inAnotherProcess(path, 'SELECT * FROM counts');
      },
    ],
  ])('goes on after %s', async (_, disturb) => {
    const { path, engine, moved } = await inUse();
    await disturb(path, moved);
    await start(engine, 'more');
    await engine.close();
    expect(fs.existsSync(`${path}-wal`)).toBe(false);
    expect(await idsAt(path)).toEqual(['first', 'last', 'more', 'old']);
  });
});

describe('a SQLite database whose process was killed', () => {
  async function killed() {
    const { path, engine, backups } = await inUse();
    await engine.close();
    const script = `new (require('better-sqlite3'))(process.argv[1]).exec("UPDATE instances SET id = 'newest' WHERE id = 'last'");
      process.kill(process.pid, 'SIGKILL')`;
    expect(spawnSync(process.execPath, ['-e', script, path]).signal).toBe('SIGKILL');
    return { path, backups, log: fs.readFileSync(`${path}-wal`) };
  }

  it.each([
    ['deleted', (log) => fs.rmSync(log)],
    ['emptied', (log) => fs.truncateSync(log)],
    ['a byte short', (log) => fs.truncateSync(log, fs.statSync(log).size - 1)],
    ['a frame short', (log) => fs.truncateSync(log, fs.statSync(log).size - 4120)],
  ])('is refused while its log is %s', async (_, damage) => {
    const { path, log } = await killed();
    damage(`${path}-wal`);
    for (const _ of [1, 2]) expect(() => sqlite(path)).toThrow('has lost its last commits');
    fs.writeFileSync(`${path}-wal`, log);
    expect(await idsAt(path)).toEqual(['first', 'newest', 'old']);
  });

  it('opens without the lost commits once it is told to', async () => {
    const { path } = await killed();
    fs.truncateSync(`${path}-wal`, 100);
    fs.rmSync(`${path}-shm`);
    expect(await idsAt(path)).toEqual(everything);
  });

  it('opens with a write that was cut off at the end of its log', async () => {
    const { path } = await killed();
    fs.appendFileSync(`${path}-wal`, 'half a frame');
    expect(await idsAt(path)).toEqual(['first', 'newest', 'old']);
  });

  it('does not have its log applied to a backup', async () => {
    const { path, backups } = await killed();
    fs.copyFileSync(backups['VACUUM INTO'], path);
    expect(() => sqlite(path)).toThrow("has another file's log");
    remove(path, ['-wal']);
    expect(await idsAt(path)).toEqual(['old']);
  });
});
