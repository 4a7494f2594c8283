import type { Engine } from './client/engine.js';
import { TemporalEngine } from './engines/temporal/engine.js';
import type { TemporalOptions } from './engines/temporal/options.js';

export type { TemporalOptions };

/** Runs workflows on a Temporal cluster. It connects on first use. */
export function temporal(options: TemporalOptions = {}): Engine {
  return new TemporalEngine(options);
}
