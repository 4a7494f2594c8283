import { type CallName, rows } from '../../client/calls/table.js';
import type { Engine } from '../../client/engine.js';
import { NotSupported } from '../../client/not-supported.js';
import { StoreError } from '../../stores/store-error.js';
import type { DelegatedEngine } from './engine.js';

const grpcUnavailable = 14;

/** The engine as users get it: with its public calls alone, and a `StoreError` where its server cannot be reached. */
export function reportingOutages(engine: DelegatedEngine): Engine {
  const explain = (error: unknown): never => {
    // Temporal's client wraps gRPC's error, and its worker has one of its own.
    const { code, name, message } = Object(Object(error).cause ?? error);
    if (code !== grpcUnavailable && name !== 'TransportError') throw error;
    throw new StoreError('unavailable', `${engine.name} cannot be reached: ${message}`, { cause: error });
  };
  return {
    ...refusingEveryCall(engine.name),
    limits: engine.limits,
    start: (...given) => engine.start(...given).catch(explain),
    raise: (...given) => engine.raise(...given).catch(explain),
    control: (...given) => engine.control(...given).catch(explain),
    retry: (...given) => engine.retry(...given).catch(explain),
    describe: (...given) => engine.describe(...given).catch(explain),
    result: (...given) => engine.result(...given).catch(explain),
    watch() {
      throw new NotSupported(`${engine.name} does not support watch. Call describe() now and then.`);
    },
    peek: (...given) => engine.peek(...given).catch(explain),
    history: (...given) => engine.history(...given).catch(explain),
    list: (...given) => engine.list(...given).catch(explain),
    matches: (...given) => engine.matches(...given).catch(explain),
    bulk: undefined,
    countOf: (...given) => engine.countOf(...given).catch(explain),
    count: () => engine.count().catch(explain),
    definitions: () => engine.definitions(),
    definitionText: () => engine.definitionText(),
    inspect: (...given) => engine.inspect(...given).catch(explain),
    createWorker(...given) {
      const worker = engine.createWorker(...given);
      return { start: () => worker.start().catch(explain), stop: (options) => worker.stop(options) };
    },
    close: () => engine.close(),
  };
}

/** So a call that is added to the table needs no word here until these engines have it. */
function refusingEveryCall(engine: string): Record<CallName, () => Promise<never>> {
  const refuse = (name: string) => () => Promise.reject(new NotSupported(`${engine} does not support ${name}.`));
  return Object.fromEntries(rows.map(([name]) => [name, refuse(name)])) as Record<CallName, () => Promise<never>>;
}
