import type { Engine } from './client/engine.js';
import { refuseKeys } from './client/not-supported.js';
import { checkOptions } from './client/options.js';
import { reportingOutages } from './engines/delegated/outage.js';
import { daprHub } from './engines/durable-task/dapr-hub.js';
import { DurableTaskEngine } from './engines/durable-task/engine.js';
import type { DaprOptions } from './engines/durable-task/options.js';

export type { DaprOptions };

/** Runs workflows through a Dapr sidecar. It connects on first use. */
export function dapr(options: DaprOptions = {}): Engine {
  refuseKeys('dapr()', options);
  checkOptions(options, 'dapr', ['daprHost', 'daprPort', 'daprApiToken', 'grpcOptions', 'limits', 'logger']);
  return reportingOutages(new DurableTaskEngine(daprHub(options), options));
}
