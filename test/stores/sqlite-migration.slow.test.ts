import { copyFileSync, existsSync, statSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import Database from 'better-sqlite3';
import { expect, it } from 'vitest';
import { applicationId, migrations } from '../../runtime/stores/sqlite/schema.js';
import { SqliteStore } from '../../runtime/stores/sqlite/store.js';
import { temporaryFile } from '../host/support.js';
import { closing, storeProcess } from './support.js';

/** A database of the first release. `select` gives each instance's id, status, ended_at, owner, ready_at and inbox_length. */
function firstRelease(select) {
  const path = temporaryFile();
  const database = new Database(path);
  database.exec(`${migrations[0]}
    PRAGMA application_id = ${applicationId}; PRAGMA user_version = 1;
    INSERT INTO instances (id, status, ended_at, owner, ready_at, inbox_length,
        revision, workflow, created_at, run_id, updated_at, history_length, details)
      SELECT *, 1, 'A', 5, hex(randomblob(8)), 7, 0, json_quote(hex(randomblob(300))) FROM (${select});
    INSERT INTO event_ids SELECT key, '"e"' FROM instances;
    INSERT INTO workers VALUES ('old', 'process', 1, '[]');
    PRAGMA journal_mode = WAL`);
  database.close();
  return path;
}

function query(path, sql) {
  const database = new Database(path);
  try {
    return database.prepare(sql).raw().all();
  } finally {
    database.close();
  }
}

it('frees the instances of the first release’s workers, and readies those that have work', async () => {
  const path = firstRelease(`VALUES
    ('owned', 'Running', NULL, 'old', NULL, 0),
    ('owned and suspended', 'Suspended', NULL, 'old', NULL, 0),
    ('ready', 'Running', NULL, NULL, 3, 0),
    ('with a message', 'Running', NULL, NULL, NULL, 1),
    ('pending', 'Pending', NULL, NULL, NULL, 1),
    ('waiting', 'Running', NULL, NULL, NULL, 0),
    ('suspended', 'Suspended', NULL, NULL, NULL, 1),
    ('stalled', 'Stalled', NULL, NULL, NULL, 1),
    ('failed', 'Failed', 9, NULL, NULL, 1)`);
  const store = closing(new SqliteStore(path));
  expect([await store.workers(), await store.owned('old')]).toEqual([[], []]);
  // As the first release reads a row before it writes it.
  expect(() => query(path, 'SELECT key, inbox_length FROM instances')).toThrow('no such column');
  expect(query(path, 'SELECT id, ready_at FROM instances WHERE ready_at IS NOT NULL ORDER BY key')).toEqual([
    ['owned', 7],
    ['owned and suspended', 7],
    ['ready', 3],
    ['with a message', 7],
    ['pending', 7],
  ]);
});

it('loses nothing when the migration is killed midway', async () => {
  const count = 40_000;
  const path = firstRelease(`WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers LIMIT ${count})
    SELECT 'i' || n, 'Running', NULL, 'old', NULL, 0 FROM numbers`);
  const kept = () => JSON.stringify(query(path, 'SELECT key, id, run_id, status, details FROM instances'));
  const before = kept();

  // Pages that do not fit in SQLite's cache go to the log long before the commit.
  const migrating = storeProcess(path, 'w');
  while (!existsSync(`${path}-wal`) || statSync(`${path}-wal`).size < 1_000_000) await setTimeout(1);
  expect(await migrating.kill()).toEqual([null, 'SIGKILL']);
  const untouched = "SELECT user_version, count(*) FROM pragma_user_version, instances WHERE owner = 'old'";
  // A copy is read, so that wfc itself meets the log as the kill left it.
  const copy = temporaryFile();
  for (const suffix of ['', '-wal', '-shm']) copyFileSync(path + suffix, copy + suffix);
  expect(query(copy, untouched), 'the kill came before the commit').toEqual([[1, count]]);

  await new SqliteStore(path).close();
  expect(kept() === before).toBe(true);
  const migrated = `SELECT count(*) FROM instances i JOIN event_ids e ON e.instance_id = i.id
    WHERE owner IS NULL AND ready_at = 7`;
  expect([query(path, migrated), query(path, 'PRAGMA integrity_check')]).toEqual([[[count]], [['ok']]]);
});
