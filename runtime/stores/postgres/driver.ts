import { createRequire } from 'node:module';
import type pg from 'pg';

export type Driver = typeof pg;

/** `pg` is an optional peer, so it is loaded only here, where its absence can be explained. */
export function loadDriver(): Driver {
  const require = createRequire(import.meta.url);
  try {
    require.resolve('pg');
  } catch (cause) {
    throw new Error('PostgreSQL needs its driver, which is not installed. Run: npm install pg', { cause });
  }
  return require('pg');
}
