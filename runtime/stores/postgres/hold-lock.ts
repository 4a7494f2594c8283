import type { Client, ClientConfig } from 'pg';

/**
 * Runs `statements`, which take a lock in a transaction, and keeps that open until `signal` aborts. It pings, and takes
 * the lock again on a new connection before it lets go of one that does not answer. It keeps no process alive.
 *
 * A thread runs this function's own text, so it may use only its arguments and globals, and may name no inner function.
 */
export async function holdLock(
  Connection: typeof Client,
  config: ClientConfig,
  statements: string,
  signal: AbortSignal,
  onHeld: () => void,
): Promise<void> {
  const [pingInterval, pingTimeout, connectTimeout, retryDelay, releaseTimeout] = [1000, 2000, 5000, 100, 500];
  const wait = {
    end: undefined as ((succeeded: boolean) => void) | undefined,
    /** Whether `work` succeeds in time. The time is counted in runs of a timer, so a blocked event loop uses up little. */
    for(millis: number, work?: Promise<unknown>): Promise<boolean> {
      let timer: NodeJS.Timeout;
      let waited = 0;
      return new Promise<boolean>((resolve) => {
        const step = Math.min(millis, 250);
        timer = setInterval(() => {
          waited += step;
          if (waited >= millis) resolve(false);
        }, step).unref();
        work?.then(
          () => resolve(true),
          () => resolve(false),
        );
        wait.end = resolve;
      }).finally(() => clearInterval(timer));
    },
  };
  signal.addEventListener('abort', () => wait.end?.(false));

  let held: Client | undefined;
  let isSilent = false;
  while (!signal.aborted) {
    if (held && (await wait.for(pingTimeout, held.query('-- the lease of a wfc worker')))) {
      isSilent = false;
      if (!signal.aborted) await wait.for(pingInterval);
      continue;
    }
    if (signal.aborted) break;
    isSilent = true;
    const next = new Connection(config);
    next.on('error', () => {
      if (held !== next) return;
      held = undefined;
      wait.end?.(false);
    });
    const locked = next.connect().then(() => next.query(statements));
    if (await wait.for(connectTimeout, locked)) {
      const old = held;
      held = next;
      isSilent = false;
      (next as Client & { unref(): void }).unref();
      old?.connection.stream.destroy();
      onHeld();
    } else {
      next.connection.stream.destroy();
      if (!signal.aborted) await wait.for(retryDelay);
    }
  }

  const last = held;
  if (!last) return;
  const ended = last.query('ROLLBACK').then(() => last.end());
  await wait.for(isSilent ? 1 : releaseTimeout, ended);
  last.connection.stream.destroy();
}
