import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { sqlite } from 'wfc/sqlite';
import type { Backend } from './backend.js';

export async function startSqlite(): Promise<Backend> {
  const folder = mkdtempSync(join(tmpdir(), 'wfc-engines-'));
  const path = join(folder, 'wfc.db');
  return {
    engine: ['sqlite', 'sqlite', path],
    open: (options) => sqlite(path, options),
    stop: () => rmSync(folder, { recursive: true, force: true }),
  };
}
