// A worker for the test beside it: `worker-process.mjs GENERATED URL`.
// The first message starts it, and the next says at which point it is to go down.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import pg from 'pg';
import { postgres } from 'wfc/postgres';

const [generated, url] = process.argv.slice(2);
const { createWorker } = await import(generated);

let fate;
process.on('message', (message) => {
  fate = message;
});
process.on('disconnect', () => process.exit());

function reach(point) {
  if (fate?.point !== point) return;
  const { signal } = fate;
  fate = undefined;
  process.send('going');
  process.kill(process.pid, signal);
}

const { query } = pg.Client.prototype;
pg.Client.prototype.query = function (...given) {
  if (!given[0].text?.includes('WITH stored AS')) return query.apply(this, given);
  reach('before the commit');
  const answer = query.apply(this, given);
  reach('during the commit');
  return answer.finally(() => reach('after the commit'));
};

/** Each run gives another receipt, so a result that is not from the run that committed would show. */
async function move(cents, { db }) {
  await db.query("UPDATE accounts SET balance = balance - $1 WHERE id = 'a'", [cents]);
  reach('between the writes');
  await db.query("UPDATE accounts SET balance = balance + $1 WHERE id = 'b'", [cents]);
  const receipt = randomUUID();
  await db.query('INSERT INTO moves VALUES ($1, $2)', [cents, receipt]);
  return receipt;
}

const logger = { debug() {}, info() {}, warn() {}, error: console.error };
const worker = createWorker(postgres(url), { move }, { concurrency: 4, logger });
process.send('loaded');
await once(process, 'message');
await worker.start();
process.send('started');
