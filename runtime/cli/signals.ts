import { constants } from 'node:os';

export type StopSignal = 'SIGINT' | 'SIGTERM';

/** The code that a shell expects of a process that the signal ended. */
export function exitCodeOf(signal: StopSignal): number {
  return 128 + constants.signals[signal];
}

/** Resolves on the first Ctrl-C or SIGTERM. A second one ends the process at once. */
export function stopRequested(): Promise<StopSignal> {
  return new Promise((resolve) => {
    let firstAt: number | undefined;
    const onSignal = (signal: StopSignal): void => {
      firstAt ??= performance.now();
      // Under npm one Ctrl-C arrives twice: from the terminal, and passed on by npm.
      if (performance.now() - firstAt > 300) process.exit(exitCodeOf(signal));
      resolve(signal);
    };
    process.on('SIGINT', onSignal).on('SIGTERM', onSignal);
  });
}
