// For the test beside it to kill: `kill-process.mjs FOLDER DATABASE worker`, or `… caller NAME`. A caller logs to FOLDER/log.
import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { postgres } from 'wfc/postgres';
import { sqlite } from 'wfc/sqlite';

const [folder, database, role, name] = process.argv.slice(2);
const { createClient, createWorker } = await import(join(folder, 'generated.mjs'));
const engine = database.startsWith('postgres:') ? postgres(database) : sqlite(database);
const file = join(folder, 'log');
const log = (entry) => appendFileSync(file, `${JSON.stringify(entry)}\n`);
process.on('disconnect', () => process.exit());

/** After a restart it repeats the last call of the lane, whose outcome it may or may not have heard. */
async function call(lane) {
  const client = createClient(engine);
  const earlier = readFileSync(file, 'utf8').match(new RegExp(`(?<="${lane}-)\\d+`, 'g'));
  for (let n = Number(earlier?.at(-1) ?? 0); ; n++) {
    const id = `${lane}-${n}`;
    log({ id });
    if (n % 4 === 3) {
      log({ id, ...(await client.Till.publish('Paid', id, { key: `key ${n % 3}`, eventId: id })) });
      continue;
    }
    const options = { requestId: id, timeout: n % 2 === 0 ? '1s' : `${5 + (n % 60)}ms` };
    await client.Ledger.askOrStart(`ledger ${n % 3}`, 'Add', id, [], options).then(
      (place) => log({ id, place }),
      (error) => log({ id, error: error.name, taken: error.taken }),
    );
  }
}

if (role === 'worker') await createWorker(engine, { check: () => sleep(8) }).start();
else await Promise.all([0, 1, 2, 3].map((lane) => call(`${name}${lane}`)));
