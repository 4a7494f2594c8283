import { chmodSync, existsSync, readdirSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import Database from 'better-sqlite3';
import { describe, expect, it, vi } from 'vitest';
import { Host } from '../../runtime/host/host.js';
import { sqlite } from '../../runtime/sqlite.js';
import { SqliteStore } from '../../runtime/stores/sqlite/store.js';
import { StoreError } from '../../runtime/stores/store-error.js';
import { clientOf, heldActivity, Once, recordingLogger, startWorker, temporaryFile, Waiter } from '../host/support.js';
import { noise } from '../support/noise.js';
import { smallDisks } from './small-disk.js';
import { closing, healthOf } from './support.js';

let seed = 0;
/** Equal values would be stored once. */
const unique = (length) => noise(length, seed++);
const large = 50_000;
const soon = (check) => vi.waitFor(check, 60_000);
const total = async (engine, status) =>
  (await engine.count()).reduce((sum, row) => sum + (!status || row.status === status ? row.count : 0), 0);

async function startUntilFull(engine, workflow, length = large, atOnce = 1) {
  const runs = [];
  for (;;) {
    const starts = await Promise.allSettled(
      Array.from({ length: atOnce }, () => clientOf(engine, workflow).start(unique(length))),
    );
    runs.push(...starts.flatMap(({ value }) => value ?? []));
    const refused = starts.find(({ reason }) => reason);
    if (!refused) continue;
    expect(refused.reason.message).toContain('the disk is full');
    return runs;
  }
}

/** Instances that have ended, on an engine that has no worker. */
async function ended(engine, count, length = large) {
  const runs = await Promise.all(Array.from({ length: count }, () => clientOf(engine, Waiter).start(unique(length))));
  await Promise.all(runs.map((run) => run.terminate()));
  return runs;
}

if (smallDisks.length === 1 && !process.env.CI) it.todo('a full tmpfs, which needs the right to mount');

describe.each(smallDisks)('a full disk (%s)', (_, smallDisk) => {
  it('lets instances be terminated and purged, and their space be used again', async () => {
    const disk = smallDisk();
    const engine = closing(new Host(disk.connect()));
    const health = healthOf(engine);
    expect(await health()).toBe(200);
    const runs = await startUntilFull(engine, Waiter);
    expect(runs.length, 'most of the disk holds instances').toBeGreaterThan(160);
    expect([await health(), await health()]).toEqual([503, 503]);

    disk.standInForReserve?.();
    for (const run of runs.slice(0, 30)) await run.terminate().then(() => run.purge());
    expect(await health()).toBe(200);
    expect((await startUntilFull(engine, Waiter)).length).toBeGreaterThan(20);
    expect(await health()).toBe(503);
  });

  it('does the purges that share a batch with starts and turns that do not fit', async () => {
    const disk = smallDisk();
    const engine = closing(new Host(disk.connect()));
    const runs = await ended(engine, 5, 1);
    await startUntilFull(engine, Once);
    await startWorker(engine, [Once]);
    const calls = runs.flatMap((run) => [clientOf(engine, Once).start(unique(900_000)), run.purge()]);
    const outcomes = (await Promise.allSettled(calls)).map(({ status }) => status);
    expect(outcomes).toEqual(runs.flatMap(() => ['rejected', 'fulfilled']));
  });

  it('purges while another program takes every byte that comes free', async () => {
    const disk = smallDisk();
    const engine = closing(new Host(disk.connect()));
    await ended(engine, 1);
    const runs = await ended(engine, 60);
    for (const run of runs) {
      disk.fill();
      await run.purge();
    }
    disk.fill();
    await clientOf(engine, Waiter).start(unique(large));
    expect(await total(engine)).toBe(2);
  });

  it('purges while a backup is reading', async () => {
    const disk = smallDisk();
    const engine = closing(new Host(disk.connect()));
    const runs = await ended(engine, 40);
    const reader = closing(new Database(disk.path)).exec('BEGIN; SELECT * FROM counts');
    await startUntilFull(engine, Waiter);
    for (const run of runs.slice(0, 10)) await run.purge();
    reader.exec('COMMIT');
    for (const run of runs.slice(10)) await run.purge();
    await clientOf(engine, Waiter).start(unique(large));
  });

  it.each([
    ['large', 60, large],
    ['small', 4000, 900],
  ])('starts a worker, whose retention clears %s instances', async (_, count, input) => {
    const disk = smallDisk();
    const earlier = new Host(disk.connect());
    for (let made = 0; made < count; made += count / 20) await ended(earlier, count / 20, input);
    await earlier.close();
    disk.fill();

    const engine = closing(new Host(disk.connect()));
    disk.fill();
    await startWorker(engine, [Waiter], {}, { retention: 0 });
    await soon(async () => expect(await total(engine)).toBe(0));
    expect(await healthOf(engine)()).toBe(200);
    await clientOf(engine, Waiter).start(unique(large));
  });

  it('keeps results that do not fit, and runs each activity once', async () => {
    const disk = smallDisk();
    const engine = closing(new Host(disk.connect()));
    const [held, logger] = [heldActivity(), recordingLogger()];
    await startWorker(engine, [Once], held, { logger });
    const runs = await Promise.all([1, 2, 3, 4].map((input) => clientOf(engine, Once).start(input)));
    await engine.idle();
    disk.fill();
    for (const { resolve, input } of held.calls) resolve(noise(900_000, input));
    await soon(() => expect(logger.lines[0]?.err.message).toContain('the disk is full'));
    await soon(async () => expect(await healthOf(engine)()).toBe(503));

    disk.free();
    const outputs = await Promise.all(runs.map((run) => run.result()));
    expect([outputs.map((output) => output[899_999]), held.inputs()]).toEqual([
      [1, 2, 3, 4].map((input) => noise(900_000, input)[899_999]),
      [1, 2, 3, 4],
    ]);
  });

  it('says so with no call to fail first, and recovers with none', async () => {
    const disk = smallDisk();
    const earlier = new Host(disk.connect());
    await ended(earlier, 1, 1);
    await earlier.close();
    const [engine, logger] = [closing(new Host(disk.connect())), recordingLogger()];
    const health = healthOf(engine, logger);
    disk.fill();
    expect([await health(), await health(), logger.lines.length]).toEqual([503, 503, 1]);
    disk.free();
    expect(await health()).toBe(200);
  });
});

describe.each(smallDisks.slice(1))('a disk that starts have filled (%s)', (_, smallDisk) => {
  it('has room for the results of the activities that are running, so a restart repeats none', async () => {
    const disk = smallDisk();
    const engine = new Host(disk.connect());
    const held = heldActivity();
    const worker = await startWorker(engine, [Once], held, { concurrency: 10 });
    await startUntilFull(engine, Once, 5000, 20);
    disk.fill();
    const stopped = worker.stop();
    await engine.idle();
    for (const { resolve } of held.calls) resolve(unique(large));
    await stopped;
    await engine.close();
    expect(await total(closing(new Host(disk.connect())), 'Completed')).toBe(10);
  });
});

it('retention takes smaller batches where a whole one does not fit', async () => {
  const store = new SqliteStore(temporaryFile());
  const engine = closing(new Host(store));
  await ended(engine, 20, 1);
  const begin = store.begin.bind(store);
  store.begin = async (mode) => {
    const transaction = await begin(mode);
    const commit = transaction.commit.bind(transaction);
    transaction.commit = (changes) =>
      changes.removed.length > 3 ? Promise.reject(new StoreError('refused', 'full')) : commit(changes);
    return transaction;
  };
  await startWorker(engine, [Waiter], {}, { retention: 0 });
  await engine.sweep();
  expect(await total(engine)).toBe(0);
});

describe('the reserve', () => {
  it('always covers the next checkpoint, and only its margin stays after closing', async () => {
    const path = temporaryFile();
    const store = new SqliteStore(path);
    const engine = new Host(store);
    const sizeOf = (suffix) => statSync(path + suffix).size;
    for (let round = 0; round < 30; round++) {
      await clientOf(engine, Waiter).start(unique(round * 30_000));
      const size = store.connection.database.pragma('page_count', { simple: true }) * 4096;
      expect(sizeOf('-reserve')).toBeGreaterThanOrEqual(size - sizeOf('') + Math.min(size, 4 * 2 ** 20));
    }
    await engine.close();
    expect(sizeOf('-reserve')).toBe(4 * 2 ** 20);
  });

  it('is not made by a process that only reads', async () => {
    const path = temporaryFile();
    const engine = sqlite(path);
    await engine.count();
    await engine.close();
    expect(existsSync(`${path}-reserve`)).toBe(false);
  });
});

describe('a read-only database', () => {
  it('is unhealthy until it may be written, and needs no restart then', async () => {
    const path = temporaryFile();
    await sqlite(path).close();
    const folder = dirname(path);
    const permit = (mode) => {
      for (const name of readdirSync(folder)) chmodSync(join(folder, name), mode);
    };
    chmodSync(folder, 0o777);
    permit(0o444);
    // Permissions do not bind root.
    const user = process.geteuid();
    process.seteuid(user || 'nobody');
    let engine: ReturnType<typeof sqlite>;
    try {
      engine = closing(sqlite(path));
      expect([await healthOf(engine)(), await engine.count()]).toEqual([503, []]);
    } finally {
      process.seteuid(user);
    }
    permit(0o666);
    expect(await healthOf(engine)()).toBe(200);
    await clientOf(engine, Waiter).start(1);
  });
});
