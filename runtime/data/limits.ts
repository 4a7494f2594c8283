export interface Limits {
  /** The size of one input, output, event or state value, as UTF-8 JSON. */
  readonly payloadBytes: number;
  /** How deep one payload may nest. */
  readonly payloadDepth: number;
  /** Durable steps in one run. */
  readonly steps: number;
  /** Loop iterations since the last durable step. */
  readonly loopIterations: number;
  /** Unread events of one instance. */
  readonly unreadEvents: number;
  /** Instances in a line, each started by the one before. */
  readonly depth: number;
  /** Runs in a row that come to `continueAsNew` with no durable step. */
  readonly emptyRuns: number;
}

export const defaultLimits: Limits = {
  payloadBytes: 2 * 1024 * 1024,
  payloadDepth: 100,
  steps: 200_000,
  loopIterations: 1_000_000,
  unreadEvents: 100_000,
  depth: 1000,
  emptyRuns: 10_000,
};

/** The defaults with an engine's `limits` option laid over them. */
export function resolveLimits(given: Partial<Limits> = {}): Limits {
  const chosen = Object.entries(given).filter(([, value]) => value !== undefined);
  for (const [name, value] of chosen) {
    if (!Object.hasOwn(defaultLimits, name)) {
      throw new TypeError(`"${name}" is not a limit. The limits are ${Object.keys(defaultLimits).join(', ')}.`);
    }
    if (typeof value !== 'number' || !(value >= 1)) throw new TypeError(`limits.${name} must be a number, at least 1.`);
  }
  return { ...defaultLimits, ...Object.fromEntries(chosen) };
}
