import type { Engine } from './client/engine.js';
import { refuseKeys } from './client/not-supported.js';
import { checkOptions } from './client/options.js';
import { reportingOutages } from './engines/delegated/outage.js';
import { TemporalEngine } from './engines/temporal/engine.js';
import type { TemporalOptions } from './engines/temporal/options.js';

export type { TemporalOptions };

const known = [
  'address',
  'namespace',
  'taskQueue',
  'tls',
  'apiKey',
  'metadata',
  'heartbeatTimeout',
  'limits',
  'logger',
];

/** Runs workflows on a Temporal cluster. It connects on first use. */
export function temporal(options: TemporalOptions = {}): Engine {
  refuseKeys('temporal()', options);
  checkOptions(options, 'temporal', known);
  return reportingOutages(new TemporalEngine(options));
}
