/** Whether `actual` has the fields that `pattern` gives, at any depth. A list must have the same length. */
export function matches(pattern: unknown, actual: unknown): boolean {
  if (Array.isArray(pattern)) {
    return (
      Array.isArray(actual) &&
      actual.length === pattern.length &&
      pattern.every((item, index) => matches(item, actual[index]))
    );
  }
  if (typeof pattern !== 'object' || pattern === null) return pattern === actual;
  if (typeof actual !== 'object' || actual === null || Array.isArray(actual)) return false;
  return Object.entries(pattern).every(
    ([field, item]) => Object.hasOwn(actual, field) && matches(item, Reflect.get(actual, field)),
  );
}

export function isSameJson(one: unknown, other: unknown): boolean {
  return matches(one, other) && matches(other, one);
}
