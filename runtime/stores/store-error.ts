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
