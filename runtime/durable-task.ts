import type { Engine } from './client/engine.js';
import { refuseKeys } from './client/not-supported.js';
import { checkOptions } from './client/options.js';
import { reportingOutages } from './engines/delegated/outage.js';
import { DurableTaskEngine } from './engines/durable-task/engine.js';
import { microsoftHub } from './engines/durable-task/microsoft-hub.js';
import type { DurableTaskOptions } from './engines/durable-task/options.js';

export type { DurableTaskOptions };

const known = ['hostAddress', 'useTLS', 'credentials', 'metadataGenerator', 'grpcOptions', 'limits', 'logger'];

/** Runs workflows on a Durable Task backend, such as Azure's Durable Task Scheduler. It connects on first use. */
export function durableTask(options: DurableTaskOptions = {}): Engine {
  refuseKeys('durableTask()', options);
  checkOptions(options, 'durableTask', known);
  return reportingOutages(new DurableTaskEngine(microsoftHub(options), options));
}
