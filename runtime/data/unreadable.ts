import type { Json } from './json.js';

const reasons = new WeakMap<object, unknown>();

/**
 * Stands for a field that could not be copied, until it is known whether the field is kept. It is a function, which
 * a validator takes for no kind of JSON.
 */
export function unreadable(reason: unknown): Json {
  const marker = (): void => {};
  reasons.set(marker, reason);
  return marker as unknown as Json;
}

export function isUnreadable(value: unknown): value is object {
  return typeof value === 'function' && reasons.has(value);
}

/** What was thrown when the field was read. */
export function reasonOf(marker: object): unknown {
  return reasons.get(marker);
}
