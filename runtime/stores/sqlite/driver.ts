import type Database from 'better-sqlite3';
import { load } from '../../drivers/better-sqlite3.cjs';
import { loadDriver } from '../../drivers/load-driver.js';

/** Later versions do not run on Node.js 20. */
const supported = 'better-sqlite3@12';

export function sqliteDriver(): typeof Database {
  return loadDriver('SQLite', 'better-sqlite3', load, supported);
}
