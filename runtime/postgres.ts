import type { Engine, EngineOptions } from './client/engine.js';
import { checkOptions } from './client/options.js';
import { resolveLimits } from './data/limits.js';
import { Host } from './host/host.js';
import { PostgresStore } from './stores/postgres/store.js';

/**
 * An engine on a PostgreSQL database, which any number of machines may share. It needs the package `pg`. It connects on
 * first use, and then creates or upgrades its own schema, `wfc`.
 */
export function postgres(url: string, options: EngineOptions = {}): Engine {
  if (typeof url !== 'string' || !/^postgres(ql)?:\/\//i.test(url)) {
    throw new TypeError('postgres() needs a URL, such as postgres://user:password@host:5432/database.');
  }
  checkOptions(options, 'postgres', ['limits']);
  const limits = resolveLimits(options.limits);
  return new Host(new PostgresStore(url), { limits });
}
