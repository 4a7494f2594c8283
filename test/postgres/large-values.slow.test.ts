import pg from 'pg';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { Host } from '../../runtime/host/host.js';
import { blobLock } from '../../runtime/stores/postgres/blob-schema.js';
import { PostgresStore } from '../../runtime/stores/postgres/store.js';
import { clientOf, Go, startWorker, work, workflow } from '../host/support.js';
import { commit } from '../stores/changes.js';
import { closing } from '../stores/support.js';
import { noise } from '../support/noise.js';
import { type PostgresServer, skipPostgres, sql, startPostgres } from '../support/postgres.js';

describe.skipIf(skipPostgres)('large values on PostgreSQL', () => {
  let server: PostgresServer;
  beforeAll(async () => {
    server = await startPostgres();
  });
  afterAll(() => server.stop());

  it('are shared, replaced and purged by two engines at once, and none is lost or left', async () => {
    const Entity = workflow('Entity', function* ($, { document, left }) {
      const echoed = yield* $.step('work').call(work, { document, note: yield* $.step('Go').wait(Go) });
      if (left > 1) throw yield* $.continueAsNew({ document, left: left - 1 });
      return echoed;
    });
    const url = await server.createDatabase();
    const engines = [0, 1].map(() => closing(new Host(new PostgresStore(url))));
    await Promise.all(engines.map((engine) => startWorker(engine, [Entity])));
    const document = noise(30_000);
    const notes = Array.from({ length: 20 }, (_, seed) => noise(3000, seed));
    const use = async (id, index) => {
      const client = clientOf(engines[index % 2], Entity);
      for (const round of [0, 1, 2, 3]) {
        const run = await client.start({ document, left: 3 }, { id, ifExists: 'replace' });
        await run.suspend();
        await Promise.all(notes.map((note) => run.raise('Go', note)));
        await run.resume();
        expect(await run.result()).toEqual({ document, note: notes[2] });
        if (round % 2 === 1) await run.purge();
      }
    };
    await Promise.all(['a', 'b', 'c', 'd'].map(use));
    for (const table of ['blobs', 'blob_uses', 'backlog'])
      expect(await sql(url, `SELECT FROM wfc.${table}`)).toEqual([]);
  });

  const pastResult = (id) => ({ id, firstRunId: `run of ${id}`, result: '{}' });
  const adding = (...users) => ({
    released: [],
    added: users.map(({ id }) => ({ id, text: id })),
    uses: users.map(({ id, firstRunId }) => ({ owner: firstRunId, part: id, id })),
  });

  it.each([
    ['purge', (id) => ({ clearPastResults: [`${id}1`, `${id}2`] })],
    ['expire', (id) => ({ pastResults: [pastResult(id)] })],
  ])('do not deadlock two commits that each add one, and %s past results that have one', async (_, deleting) => {
    const url = await server.createDatabase();
    const stores = { a: closing(new PostgresStore(url)), b: closing(new PostgresStore(url)) };
    const old = ['a1', 'a2', 'b1', 'b2'].map(pastResult);
    await commit(stores.a, { pastResults: old, blobs: adding(...old) });
    await sql(url, 'UPDATE wfc.past_results SET saved_at = 0');

    // Both wait for the lock, so that they would get it at the same moment if they shared it.
    const holder = new pg.Client({ connectionString: url });
    onTestFinished(() => holder.end());
    await holder.connect();
    await holder.query(`SELECT pg_advisory_lock(${blobLock})`);
    const commits = Promise.all(
      Object.entries(stores).map(([id, store]) => commit(store, { ...deleting(id), blobs: adding(pastResult(id)) })),
    );
    const waiting = "SELECT FROM pg_locks WHERE locktype = 'advisory' AND NOT granted";
    await vi.waitFor(async () => expect(await sql(url, waiting)).toHaveLength(2), 30_000);
    await Promise.all([commits, holder.query(`SELECT pg_advisory_unlock(${blobLock})`)]);
    expect(await sql(url, 'SELECT id FROM wfc.blobs ORDER BY id')).toEqual([{ id: 'a' }, { id: 'b' }]);
  });
});
