import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, it } from 'vitest';
import { MemoryStore } from '../../runtime/stores/memory/store.js';
import { SqliteStore } from '../../runtime/stores/sqlite/store.js';
import { runCases } from '../support/build.js';
import { loadScenarios } from '../support/scenarios.js';

const folder = mkdtempSync(join(tmpdir(), 'wfc-cases-'));
let databases = 0;
afterAll(() => rmSync(folder, { recursive: true }));

it.each(runCases)('%s passes in memory and on SQLite', async (name) => {
  const run = await loadScenarios(name);
  expect((await run(() => new MemoryStore())).join('\n\n')).toBe('');
  expect((await run(() => new SqliteStore(join(folder, `${databases++}.db`)))).join('\n\n')).toBe('');
});
