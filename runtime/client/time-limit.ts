/** `setTimeout` fires at once for a longer delay. */
const longestDelay = 2 ** 31 - 1;

export interface TimeLimit {
  /** Of any length. */
  readonly millis: number;
  /** Makes the signal's reason once the time is up. */
  readonly reason: () => unknown;
  /** Ends the work sooner, with its own reason. */
  readonly signal?: AbortSignal | undefined;
}

/** Gives `work` a signal that aborts at the limit. Once it has settled, no timer or listener is left. */
export async function withTimeLimit<Result>(
  { millis, reason, signal }: TimeLimit,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  signal?.throwIfAborted();
  const controller = new AbortController();
  const passOn = (): void => controller.abort(signal?.reason);
  let timer: ReturnType<typeof setTimeout> | undefined;
  const wait = (left: number): void => {
    timer =
      left > longestDelay
        ? setTimeout(wait, longestDelay, left - longestDelay)
        : setTimeout(() => controller.abort(reason()), left);
  };
  wait(millis);
  signal?.addEventListener('abort', passOn);
  try {
    return await work(controller.signal);
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', passOn);
  }
}
