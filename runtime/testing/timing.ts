/** When a mock reports and answers. */
import { formatDuration } from '../data/duration.js';
import { InvalidData } from '../data/errors.js';

/** Times are milliseconds from the attempt's start. */
export interface Timing {
  readonly reports: readonly { readonly at: number; readonly value: unknown }[];
  readonly takes: number;
}

/** Without `takes`, a mock answers with its last report. Throws `InvalidData` for a report that could not be made. */
export function timingOf(reports: Timing['reports'], takes: number | undefined): Timing {
  let last = 0;
  for (const { at } of reports) {
    const report = `a report at ${formatDuration(at)}`;
    if (at < last) {
      throw new InvalidData(`${report} follows one at ${formatDuration(last)}: "at" counts from the attempt's start`);
    }
    if (takes !== undefined && at > takes) {
      throw new InvalidData(`${report} comes after the answer, which takes ${formatDuration(takes)}`);
    }
    last = at;
  }
  return { reports, takes: takes ?? last };
}

/** Ends a wait when the signal aborts, as a real function should: until it returns, it holds its queue's slot. */
export function untilAborted(wait: Promise<void>, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) return abort();
    signal.addEventListener('abort', abort);
    void wait.then(resolve, reject).then(() => signal.removeEventListener('abort', abort));
  });
}
