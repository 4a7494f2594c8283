import { brand } from '../data/brand.js';

/**
 * - `conflict`: it lost a race with another transaction and wrote nothing, so the host tries again.
 * - `refused`: it wrote nothing, perhaps because of one write in the batch, so the host tries each alone.
 * - `unavailable`: the database cannot be used now. A commit may or may not have happened.
 */
export type StoreFailure = 'conflict' | 'refused' | 'unavailable';

/** The database could not be opened, read or written. The message names the cause. */
export class StoreError extends Error {
  override readonly name = 'StoreError';

  constructor(
    readonly failure: StoreFailure,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}
brand(StoreError, 'StoreError');

/** The database is no longer the one that was opened. Nothing mends that: every later call throws this same error. */
export class DatabaseLost extends StoreError {
  private readonly loggers = new WeakSet<object>();

  constructor(
    database: string,
    /** What became of it, in words that name no path or host. */
    readonly reason: string,
    options?: ErrorOptions,
  ) {
    super('unavailable', `${database} can no longer be used: ${reason}. Restart this process.`, options);
  }

  /** Says it once to each logger, however many calls fail. */
  logTo(logger: { error(fields: object, message: string): void }): void {
    if (this.loggers.has(logger)) return;
    this.loggers.add(logger);
    logger.error({ err: this }, 'The database is lost. This process accepts nothing more, and starts no activity');
  }
}
brand(DatabaseLost, 'DatabaseLost');

/** An error of any other kind wrote nothing either, and may have come of one instance alone. */
export function failureOf(error: unknown): StoreFailure {
  return error instanceof StoreError ? error.failure : 'refused';
}
