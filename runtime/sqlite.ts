import type { DatabaseOptions, Engine } from './client/engine.js';
import { checkOptions } from './client/options.js';
import { resolveLimits } from './data/limits.js';
import { readKeys } from './host/encryption/keys.js';
import { withKeys } from './host/encryption/with-keys.js';
import { Host } from './host/host.js';
import { SqliteStore } from './stores/sqlite/store.js';

/** An engine on a SQLite file, which is made if it is not there. The processes of one machine may share it. */
export function sqlite(path: string, options: DatabaseOptions = {}): Engine {
  if (typeof path !== 'string' || path.trim() === '') throw new TypeError('sqlite() needs the path of a file.');
  checkOptions(options, 'sqlite', ['limits', 'keys', 'logger']);
  const limits = resolveLimits(options.limits);
  const store = withKeys(readKeys(options.keys), (keyIds) => new SqliteStore(path, { keyIds }));
  return new Host(store, { limits, logger: options.logger, name: 'sqlite()' });
}
