import type { Engine, EngineOptions } from './client/engine.js';
import { checkOptions } from './client/options.js';
import { resolveLimits } from './data/limits.js';
import { Host } from './host/host.js';
import { SqliteStore } from './stores/sqlite/store.js';

/** An engine on a SQLite file, which is made if it is not there. The processes of one machine may share it. */
export function sqlite(path: string, options: EngineOptions = {}): Engine {
  if (typeof path !== 'string' || path.trim() === '') throw new TypeError('sqlite() needs the path of a file.');
  checkOptions(options, 'sqlite', ['limits', 'logger']);
  const limits = resolveLimits(options.limits);
  return new Host(new SqliteStore(path), { limits, logger: options.logger, name: 'sqlite()' });
}
