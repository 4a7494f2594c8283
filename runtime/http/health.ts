import type { Engine } from '../client/engine.js';
import type { Logger } from '../client/worker.js';
import { DatabaseLost } from '../stores/store-error.js';
import { json, type Routes } from './exchange.js';

/** `/healthz` is 200 while the database can be read and written. A fault is logged when it begins. */
export function addHealthRoute(routes: Routes, engine: Engine, logger: Pick<Logger, 'error'>): void {
  let fault: string | undefined;
  routes.get('/healthz', async (call) => {
    try {
      await engine.list({}, { limit: 1 });
      await engine.checkWrites?.();
      fault = undefined;
      return json(call, 200, { status: 'ok' });
    } catch (error) {
      if (error instanceof DatabaseLost) error.logTo(logger);
      else if (fault !== String(error)) logger.error({ err: error }, 'The health check cannot use the database');
      fault = String(error);
      return json(call, 503, { status: 'unavailable' });
    }
  });
}
