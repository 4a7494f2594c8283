import type { Engine } from 'wfc';
import { type Call, observedActivities } from './activities.js';
import type { Project } from './project.js';

/** A server of one's own, and how to reach it. */
export interface Backend {
  /** The subpath of `wfc`, the function that it exports, and that function's arguments. */
  readonly engine: [subpath: string, factory: string, ...parameters: unknown[]];
  open(options?: object): Engine;
  stop(): Promise<void> | void;
}

/** A client, and workers that record their calls and their log. */
export function connect(backend: Backend, project: Project, options?: object) {
  const engine = backend.open(options);
  const calls: Call[] = [];
  const signals = new Map<string, AbortSignal>();
  const logs: string[] = [];
  const log = (first, message) => logs.push(message ?? first);
  const logger = { debug() {}, info: log, warn: log, error: log };

  function createWorker(workerOptions = {}, observe?: (call: Call) => unknown) {
    const activities = observedActivities((call, context) => {
      calls.push(call);
      signals.set(`${call.instanceId} ${call.input}`, context.signal);
      return observe?.(call);
    });
    return project.createWorker(engine, activities, { logger, ...workerOptions });
  }

  const inputsOf = (id: string) => calls.filter((call) => call.instanceId === id).map((call) => call.input);
  return { engine, client: project.createClient(engine), createWorker, calls, inputsOf, signals, logs };
}

export type Connection = ReturnType<typeof connect>;
