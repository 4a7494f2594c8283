import { chmodSync, existsSync, mkdirSync, readFileSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import Database from 'better-sqlite3';
import { describe, expect, it, vi } from 'vitest';
import { Host } from '../../runtime/host/host.js';
import { sqlite } from '../../runtime/sqlite.js';
import { SqliteStore } from '../../runtime/stores/sqlite/store.js';
import {
  clientOf,
  databases,
  heldActivity,
  Once,
  recordingLogger,
  startWorker,
  temporaryFile,
} from '../host/support.js';
import { noise } from '../support/noise.js';
import { commit, insert, rowOf, taskOf } from './changes.js';
import { describeStore } from './conformance.js';
import { closing, withoutPrivilege } from './support.js';

describeStore('SQLite', () => databases.sqlite());

/** The store's own connection, for the pragmas that last only as long as that does. */
function connectionOf(store) {
  return store.connection.database;
}

describe('a SQLite file', () => {
  it('is made with its folder, in WAL mode, with a full sync at each commit', () => {
    const store = closing(new SqliteStore(join(dirname(temporaryFile()), 'new', 'folder', 'wfc.db')));
    const pragma = (name) => connectionOf(store).pragma(name, { simple: true });
    expect([pragma('journal_mode'), pragma('synchronous')]).toEqual(['wal', 2]);
  });

  it('never gives the key of a removed instance to another, which a task’s worker could take for its own', async () => {
    const path = temporaryFile();
    const store = closing(new SqliteStore(path));
    const removed = await insert(store, [rowOf('a'), rowOf('b')]);
    for (const row of removed.toReversed()) await commit(store, { removed: [row] });
    const [next] = await insert(closing(new SqliteStore(path)), [rowOf('b')]);
    expect(next.key).toBeGreaterThan(removed[1].key);
  });

  it('takes a task with the highest seq that fits its id, and refuses the next', async () => {
    const store = closing(new SqliteStore(temporaryFile()));
    const add = (id, seq) => insert(store, [rowOf(id)], { tasks: [taskOf(seq, { worker: 'me' })] });
    const [{ key }] = await add('a', 2 ** 25 - 1);
    await expect(add('b', 2 ** 25)).rejects.toMatchObject({ failure: 'refused' });
    expect(await store.leasedTasks('me')).toMatchObject([{ instance: key, seq: 2 ** 25 - 1 }]);
  });

  it('is not written by claims that get nothing', async () => {
    const path = temporaryFile();
    const store = closing(new SqliteStore(path));
    await insert(store, [rowOf('a')]);
    const log = readFileSync(`${path}-wal`);
    await setTimeout(10);
    await commit(store, { instanceClaims: [{ worker: 'me', workflows: ['A'], dueBy: 1, due: 1, ready: 1 }] });
    expect(readFileSync(`${path}-wal`).equals(log)).toBe(true);
  });

  it('is not made where it must exist', () => {
    const path = temporaryFile();
    expect(() => new SqliteStore(path, { mustExist: true })).toThrow(/There is no database at/);
    expect(existsSync(path)).toBe(false);
  });

  it.each([
    ['text', (path) => writeFileSync(path, 'workflow: Onboarding\n'.repeat(50)), /is not a wfc database/],
    ['another program’s', (path) => new Database(path).exec('CREATE TABLE users (name)').close(), /another program/],
  ])('is refused and left alone if it is %s', (_, make, message) => {
    const path = temporaryFile();
    make(path);
    const before = readFileSync(path);
    expect(() => sqlite(path)).toThrow(message);
    expect(readFileSync(path)).toEqual(before);
  });

  it('is refused if it is a folder', () => {
    const path = temporaryFile();
    mkdirSync(path);
    expect(() => sqlite(path)).toThrow(/cannot be opened/);
  });

  it('is refused if a newer release wrote it', async () => {
    const path = temporaryFile();
    await sqlite(path).close();
    new Database(path).exec('PRAGMA user_version = 99').close();
    expect(() => sqlite(path)).toThrow(/newer wfc.*Upgrade wfc/);
  });

  it.each([0.5, 0.99, 0.0001])('is refused if it was cut to %d of its length', async (share) => {
    const path = temporaryFile();
    const engine = sqlite(path);
    await clientOf(engine, Once).start(noise(100_000));
    await engine.close();
    truncateSync(path, Math.ceil(statSync(path).size * share));
    expect(() => sqlite(path)).toThrow(/damaged/);
  });

  it('says so if it is cut while it is open', async () => {
    const path = temporaryFile();
    const first = sqlite(path);
    await clientOf(first, Once).start(noise(100_000), { id: 'a' });
    await first.close();
    const run = clientOf(closing(sqlite(path)), Once).get('a');
    truncateSync(path, statSync(path).size / 2);
    await expect(run.describe()).rejects.toThrow(/cut short/);
  });

  it('is refused if it was emptied and its log was not', () => {
    const path = temporaryFile();
    writeFileSync(path, '');
    writeFileSync(`${path}-wal`, 'pages');
    expect(() => sqlite(path)).toThrow(/damaged/);
  });

  it('refuses what does not fit on a full disk, and loses nothing else', async () => {
    const store = new SqliteStore(temporaryFile());
    const client = clientOf(closing(new Host(store)), Once);
    connectionOf(store).pragma('max_page_count = 60');
    const [small, large] = await Promise.allSettled([client.start('small'), client.start(noise(1e6), { id: 'a' })]);
    expect(large.reason).toMatchObject({ name: 'StoreError', message: expect.stringContaining('the disk is full') });
    expect((await small.value.describe()).input).toBe('small');
    connectionOf(store).pragma('max_page_count = 1000000');
    await client.start(noise(1e6), { id: 'a' });
  });

  it('can be read but not written while it is read-only', async () => {
    const store = new SqliteStore(temporaryFile());
    const engine = closing(new Host(store));
    const run = await clientOf(engine, Once).start(1);
    connectionOf(store).pragma('query_only = ON');
    await expect(run.terminate()).rejects.toThrow(/is read-only/);
    await expect(startWorker(engine, [Once])).rejects.toThrow(/is read-only/);
    expect((await run.describe()).status).toBe('Pending');
  });

  it.each([
    ['the file', 0o444, 0o777],
    ['its folder', 0o666, 0o555],
    ['both', 0o444, 0o555],
  ])('takes no write without permission for %s, and keeps what it has', async (_, fileMode, folderMode) => {
    const path = temporaryFile();
    const start = async (id) => {
      const engine = sqlite(path);
      await clientOf(engine, Once)
        .start(1, { id })
        .finally(() => engine.close());
    };
    await start('kept');
    chmodSync(path, fileMode);
    chmodSync(dirname(path), folderMode);
    const refusal = await withoutPrivilege(() => start('refused').catch((error) => error));
    chmodSync(dirname(path), 0o700);
    chmodSync(path, 0o600);
    expect(refusal).toMatchObject({ name: 'StoreError', message: expect.stringContaining('is read-only') });
    expect(await closing(sqlite(path)).count()).toMatchObject([{ count: 1 }]);
  });

  it.each([
    ['the disk is full', 'max_page_count = 1', 'max_page_count = 1000000'],
    ['is read-only', 'query_only = ON', 'query_only = OFF'],
    ['is locked'],
  ])('lets a worker keep a result while it says "%s", and record it afterwards', async (message, on, off) => {
    const path = temporaryFile();
    const store = new SqliteStore(path, { lockTimeout: 20 });
    const [engine, other] = [closing(new Host(store)), closing(new Database(path))];
    const [held, logger, output] = [heldActivity(), recordingLogger(), noise(100_000)];
    await startWorker(engine, [Once], held, { logger });
    const run = await clientOf(engine, Once).start(1);
    await engine.idle();

    if (on) connectionOf(store).pragma(on);
    else other.exec('BEGIN IMMEDIATE');
    held.calls[0].resolve(output);
    await vi.waitFor(() => expect(logger.lines[0]?.err.message).toContain(message), { timeout: 60_000 });
    if (off) connectionOf(store).pragma(off);
    else other.exec('COMMIT');
    expect([await run.result(), held.inputs()]).toEqual([output, [1]]);
  });

  it('waits out another’s lock without blocking, and gives up on one that stays', async () => {
    const path = temporaryFile();
    const patient = clientOf(closing(sqlite(path)), Once);
    const hasty = clientOf(closing(new Host(new SqliteStore(path, { lockTimeout: 20 }))), Once);
    const other = closing(new Database(path)).exec('BEGIN IMMEDIATE');
    const started = patient.start(1);
    await expect(hasty.start(2)).rejects.toThrow(/is locked/);
    await setTimeout(10);
    other.exec('COMMIT');
    expect((await (await started).describe()).input).toBe(1);
  });

  it('serves two engines in one process on the real clock', async () => {
    const path = temporaryFile();
    const [caller, server] = [closing(sqlite(path)), closing(sqlite(path))];
    await startWorker(server, [Once], { work: (input) => setTimeout(1, input + 1) });
    const inputs = Array.from({ length: 300 }, (_, index) => index);
    const outputs = await Promise.all(
      inputs.map(async (input) => (await clientOf(caller, Once).start(input)).result()),
    );
    expect(outputs).toEqual(inputs.map((input) => input + 1));
  });
});
