import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { Host } from '../../runtime/host/host.js';
import { PostgresStore } from '../../runtime/stores/postgres/store.js';
import { clientOf, Go, startWorker, work, workflow } from '../host/support.js';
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
});
