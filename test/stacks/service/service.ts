import { InstanceNotFound } from 'wfc';
import { postgres } from 'wfc/postgres';
import { sqlite } from 'wfc/sqlite';
import activities from './definitions/activities.js';
import { createClient } from './generated/client.js';
import { createHandler } from './generated/http.js';
import { createWorker } from './generated/worker.js';

/** Uses the client, the worker and the handler, with each part of the runtime that is loaded late. */
export async function exercise(db: string) {
  const engine = db.startsWith('postgres:') ? postgres(db) : sqlite(db);
  const worker = createWorker(engine, activities);
  const client = createClient(engine);
  const handle = createHandler(engine, { token: 'secret' });
  const headers = { authorization: 'Bearer secret', 'content-type': 'application/json' };
  const call = (path: string, body?: string) =>
    handle(new Request(`http://localhost${path}`, { method: body ? 'POST' : 'GET', headers, body }));
  const text = async (path: string) => (await call(path)).text();
  try {
    await worker.start();
    const run = await client.Order.start({ item: 'tea', placedOn: '2030-01-31' });
    const refused = await call(`/api/instances/${run.id}/events/Approved`, '{ "payload": { "by": 1 } }');
    const raised = await call(`/api/instances/${run.id}/events/Approved`, '{ "payload": { "by": "Ada" } }');
    const order = await run.result({ timeout: '1m' });
    const quote: number = await (await client.Quote.start()).result({ timeout: '1m' });
    const unknown = await client.Order.get('unknown')
      .describe()
      .catch((error: unknown) => error);
    const script = await call(`/${/\?asset=\w+\.console\.js/.exec(await text('/'))}`);
    return {
      order,
      quote,
      statuses: [refused.status, raised.status],
      isNotFound: unknown instanceof InstanceNotFound,
      script: script.headers.get('content-type'),
      hasMetrics: /^wfc_\w+\{.*"Order"/m.test(await text('/metrics')),
    };
  } finally {
    await worker.stop();
    await engine.close();
  }
}
