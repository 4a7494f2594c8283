import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, test, vi } from 'vitest';
import { sqlite } from 'wfc/sqlite';
import { temporaryProject } from '../support/cli.js';
import { generated, silent, until } from './project.js';

test('a backup made as the manual says, while a worker runs, goes on with the same idempotency keys', async () => {
  const [live, backup] = ['live.db', 'backup.db'].map((name) => join(temporaryProject(), name));
  const activities = { reserve: vi.fn(), release: vi.fn(), charge: vi.fn() };

  async function cancelOn(path: string, prepare = async (_client) => {}) {
    const engine = sqlite(path);
    const worker = generated.createWorker(engine, activities, { logger: silent });
    await worker.start();
    const client = generated.createClient(engine);
    await prepare(client);
    await client.Approval.get('order-a').cancel();
    await until(client.Approval.get('order-a'), { status: 'Cancelled' });
    await worker.stop();
    await engine.close();
  }

  await cancelOn(live, async (client) => {
    await until(await client.Approval.start({ order: 'a' }), { waitingFor: [{ kind: 'event' }] });
    const reader = new Database(live);
    reader.prepare('VACUUM INTO ?').run(backup);
    reader.close();
  });
  await cancelOn(backup);

  expect(activities.reserve).toHaveBeenCalledTimes(1);
  const keys = activities.release.mock.calls.map(([, context]) => context.idempotencyKey);
  expect(keys).toEqual([expect.any(String), keys[0]]);
});
