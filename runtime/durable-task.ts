import type { Engine } from './client/engine.js';
import { DurableTaskEngine } from './engines/durable-task/engine.js';
import { microsoftHub } from './engines/durable-task/microsoft-hub.js';
import type { DurableTaskOptions } from './engines/durable-task/options.js';

export type { DurableTaskOptions };

/** Runs workflows on a Durable Task backend, such as Azure's Durable Task Scheduler. It connects on first use. */
export function durableTask(options: DurableTaskOptions = {}): Engine {
  return new DurableTaskEngine(microsoftHub(options), options);
}
