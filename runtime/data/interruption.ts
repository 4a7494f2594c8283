/** A `node:vm` timeout ends code without running its `finally` blocks, so what those restore is restored here. */

/** Global, since a turn may have run validators from another copy of wfc. */
const key = Symbol.for('wfc.resets');
const resets: (() => void)[] = Reflect.get(globalThis, key) ?? [];
Reflect.set(globalThis, key, resets);

export function onInterruption(reset: () => void): void {
  resets.push(reset);
}

/** To be called as soon as a turn or a replay has been interrupted. Its execution must not be used again. */
export function recoverFromInterruption(): void {
  for (const reset of resets) reset();
}
