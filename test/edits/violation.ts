import { isDeepStrictEqual } from 'node:util';

export type Rule =
  | 'an accepted edit stalls nothing'
  | 'a stalled run has run nothing'
  | 'a stalled run goes on under the old code'
  | 'history is kept'
  | 'state is kept'
  | 'no call is repeated or lost'
  | 'timers keep their time'
  | 'the future is the same'
  | 'the past is what the new code would have done'
  | 'a past that fits goes on'
  | 'the same program ends the same'
  | 'nothing starts after a cancel'
  | 'a caught error goes no further'
  | 'programs build and run';

export class Violation extends Error {
  constructor(
    readonly rule: Rule,
    message: string,
  ) {
    super(message);
  }
}

/** Compares as JSON, where the order of keys does not count, and names the first place that differs. */
export function requireSame(rule: Rule, subject: string, wanted: unknown, got: unknown): void {
  const found = difference(wanted, got, subject);
  if (found) throw new Violation(rule, found);
}

export function difference(wanted: unknown, got: unknown, path: string): string | undefined {
  if (isDeepStrictEqual(wanted, got)) return undefined;
  if (typeof wanted !== 'object' || typeof got !== 'object' || !wanted || !got) {
    return `${path}\n  should be ${JSON.stringify(wanted)}\n  but is    ${JSON.stringify(got)}`;
  }
  for (const key of new Set([...Object.keys(wanted), ...Object.keys(got)])) {
    const found = difference(wanted[key], got[key], `${path}.${key}`);
    if (found) return found;
  }
  return undefined;
}
