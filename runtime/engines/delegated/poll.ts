import { setTimeout as sleep } from 'node:timers/promises';

/** Asks, less and less often, until the answer is not `undefined` or `within` milliseconds have passed. */
export async function poll<Answer>(
  ask: () => Promise<Answer | undefined>,
  { within = Number.POSITIVE_INFINITY, signal }: { within?: number; signal?: AbortSignal } = {},
): Promise<Answer | undefined> {
  const deadline = performance.now() + within;
  for (let pause = 20; ; pause = Math.min(pause * 1.5, 1000)) {
    signal?.throwIfAborted();
    const answer = await ask();
    if (answer !== undefined || performance.now() >= deadline) return answer;
    await sleep(pause, undefined, { signal }).catch(() => undefined);
  }
}
