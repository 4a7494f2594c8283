// A worker for the test beside it to kill: `worker-process.mjs FOLDER DATABASE`. Its activities log to FOLDER/log.
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { postgres } from 'wfc/postgres';
import { sqlite } from 'wfc/sqlite';

const [folder, database] = process.argv.slice(2);
const { createWorker } = await import(join(folder, 'generated.mjs'));
const log = (entry) =>
  appendFileSync(join(folder, 'log'), `${JSON.stringify({ ...entry, pid: process.pid, at: Date.now() })}\n`);

function logged(activity) {
  return async ({ key, n }, { instanceId }) => {
    log({ activity, key, n, instanceId, change: 1 });
    await sleep(5 + ((n * 7) % 40));
    log({ activity, key, n, instanceId, change: -1 });
  };
}

process.on('disconnect', () => process.exit());
const engine = database.startsWith('postgres:') ? postgres(database) : sqlite(database);
await createWorker(engine, { charge: logged('charge'), sync: logged('sync'), pay: logged('pay') }).start();
