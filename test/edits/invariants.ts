/** What holds for any run of an unedited program, and that no comparison of two runs could show. */
import type { Runs } from './future.js';
import { caughtSite } from './patterns.js';
import { Violation } from './violation.js';

export function checkInvariants(runs: Runs, cancels: readonly string[]): void {
  const mains = [...runs].filter(([, { instance }]) => instance === 'main');
  const [cancelled] = cancels;
  const next = cancelled ? mains[mains.findIndex(([runId]) => runId === cancelled) + 1] : undefined;
  const step = next?.[1].history.find((event) => event.step !== undefined);
  if (step) throw new Violation('nothing starts after a cancel', `The next run has ${JSON.stringify(step)}`);

  // `cancel()` leaves a pending error standing, and lets no `catch` run.
  if (cancelled) return;
  for (const [, { state, error }] of mains) {
    const escaped = new RegExp(`${caughtSite}\\d+ \\w+ \\w+`).exec(`${state?.log} ${error?.message}`);
    if (escaped) throw new Violation('a caught error goes no further', `"${escaped[0]}" has passed its catch`);
  }
}
