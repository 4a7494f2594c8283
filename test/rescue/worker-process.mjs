// A worker for the test beside it to kill: `worker-process.mjs FOLDER DATABASE URL`. Its activities call the URL.
import { join } from 'node:path';
import { postgres } from 'wfc/postgres';
import { sqlite } from 'wfc/sqlite';

const [folder, database, url] = process.argv.slice(2);
const { createWorker } = await import(join(folder, 'generated.mjs'));

function calling(service) {
  return async (input, { idempotencyKey }) => {
    const body = JSON.stringify({ service, input, idempotencyKey, pid: process.pid });
    const response = await fetch(url, { method: 'POST', body });
    if (!response.ok) throw new Error(`${service} is down`);
    return response.json();
  };
}

process.on('disconnect', () => process.exit());
const engine = database.startsWith('postgres:') ? postgres(database) : sqlite(database);
const activities = { charge: calling('charge'), refund: calling('refund'), ship: calling('ship') };
const logger = { debug() {}, info() {}, warn() {}, error: console.error };
await createWorker(engine, activities, { concurrency: 20, logger }).start();
