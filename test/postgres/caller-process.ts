/** A caller for transaction.slow.test.ts, which kills itself: `caller-process.ts GENERATED URL ID before|after`. */
import { join } from 'node:path';
import pg from 'pg';
import { postgres } from 'wfc/postgres';

const [generated = '', url = '', id = '', when = ''] = process.argv.slice(2);
const { createClient } = await import(join(generated, 'client.ts'));
const pool = new pg.Pool({ connectionString: url });
const { Notes, Pay } = createClient(postgres(pool));
const transaction = await pool.connect();

await transaction.query('BEGIN');
await transaction.query('INSERT INTO orders VALUES ($1)', [id]);
const run = await Notes.start(1, { id, transaction });
await run.raise('Note', id, { transaction });
await Pay.publish('Paid', id, { key: id, transaction });
const die = (): boolean => process.kill(process.pid, 'SIGKILL');
if (when === 'before') die();
// At the server's first word, so that wfc can tell nobody.
transaction.connection.once('commandComplete', die);
await transaction.query('COMMIT');
