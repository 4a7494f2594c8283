import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startPostgres } from '../../test/support/postgres.js';
import { inProcess } from './measure.js';

/** Has `file` take one measurement in a new process, on a new SQLite file or else a new PostgreSQL server. */
export async function onNewStore<Value>(file: URL, what: string, engine: string, ...numbers: number[]): Promise<Value> {
  const on = async (place: string): Promise<Value> => {
    const { value } = await inProcess<{ value: Value }>(file, what, engine, place, ...numbers.map(String));
    console.error(`${what} on ${engine}, ${numbers.join(' ')}: ${JSON.stringify(value)}`);
    return value;
  };
  if (engine === 'sqlite') {
    const folder = mkdtempSync(join(tmpdir(), 'wfc-bench-'));
    return on(join(folder, 'wfc.db')).finally(() => rmSync(folder, { recursive: true, force: true }));
  }
  const server = await startPostgres();
  return server.createDatabase().then(on).finally(server.stop);
}
