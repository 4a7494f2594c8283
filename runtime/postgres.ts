import type { DatabaseOptions, Engine } from './client/engine.js';
import { checkOptions } from './client/options.js';
import { resolveLimits } from './data/limits.js';
import { readKeys } from './host/encryption/keys.js';
import { withKeys } from './host/encryption/with-keys.js';
import { Host } from './host/host.js';
import { isPool } from './stores/postgres/address.js';
import { PostgresStore } from './stores/postgres/store.js';

/** A `Pool` of the package `pg`. */
export interface PostgresPool {
  readonly totalCount: number;
  connect(): Promise<unknown>;
}

export interface PostgresOptions extends DatabaseOptions {
  /** The schema that holds wfc's tables: `wfc` by default. Engines on different schemas share nothing. */
  readonly schema?: string | undefined;
}

/**
 * An engine on a PostgreSQL database, which any number of machines may share. It needs the package `pg`. It connects on
 * first use, and then creates or upgrades its schema. Given a pool, it connects as that does, and never closes it.
 */
export function postgres(database: string | PostgresPool, options: PostgresOptions = {}): Engine {
  if (!isPool(database) && (typeof database !== 'string' || !/^postgres(ql)?:\/\//i.test(database))) {
    throw new TypeError('postgres() needs a URL, such as postgres://user:password@host:5432/database, or a pg Pool.');
  }
  checkOptions(options, 'postgres', ['limits', 'schema', 'keys', 'logger']);
  const limits = resolveLimits(options.limits);
  const store = withKeys(readKeys(options.keys), (keyIds) => new PostgresStore(database, options.schema, keyIds));
  return new Host(store, { limits, logger: options.logger });
}
