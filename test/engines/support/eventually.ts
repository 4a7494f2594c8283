import { expect, vi } from 'vitest';

/** As `expect.poll`, which works neither in hooks nor in concurrent tests. */
export function eventually(read: () => unknown, interval = 50) {
  const matching = (matcher: string) => (expected: unknown) =>
    vi.waitFor(async () => expect(await read())[matcher](expected), { timeout: 90_000, interval });
  return {
    toEqual: matching('toEqual'),
    toMatchObject: matching('toMatchObject'),
    toBeGreaterThan: matching('toBeGreaterThan'),
  };
}

export function reachesStage(handle, stage: string) {
  return eventually(() => handle.describe()).toMatchObject({ stage });
}
