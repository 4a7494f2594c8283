import type { Logger } from '../client/worker.js';
import { stderrLogger } from './logger.js';

interface Purged {
  readonly id: string;
  readonly workflow: string;
  readonly status: string;
}

/** A purge deletes the history that would say who made it, so an engine logs it. */
export class PurgeLog {
  /** That of the engine's newest worker. */
  ofWorker: Logger | undefined;

  constructor(private readonly own: Pick<Logger, 'info'> | undefined) {
    if (own !== undefined && typeof own?.info !== 'function') throw new TypeError('logger must have the method info');
  }

  note({ id, workflow, status }: Purged, { by }: { readonly id: string; readonly by?: string | undefined }): void {
    const fields = { instanceId: id, workflow, status, ...(by !== undefined && { by }) };
    (this.own ?? this.ofWorker ?? stderrLogger).info(fields, 'An instance was purged');
  }
}
