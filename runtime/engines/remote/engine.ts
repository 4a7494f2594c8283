import type { Engine, EngineOptions, ResultRef, ResultSoFar } from '../../client/engine.js';
import { resolveLimits } from '../../data/limits.js';
import { formatTime } from '../../data/time.js';
import { type RemoteCalls, remoteCalls } from './calls.js';
import { Connection } from './connection.js';
import { RemoteError } from './errors.js';

export interface RemoteOptions extends EngineOptions {
  /** The server's `WFC_TOKEN`. */
  readonly token?: string | undefined;
}

export interface RemoteEngine extends Engine {
  /** For a caller with no build, whose values only the server checks. */
  readonly calls: RemoteCalls;
}

/** The engine of a `wfc serve`, through its API. A method is written here only if it differs from its row. */
export function remoteEngine(url: string | URL, { token, limits }: RemoteOptions = {}): RemoteEngine {
  const resolved = resolveLimits(limits);
  // It is no field, so that logging the engine does not print the token.
  const connection = new Connection(url, token);
  const calls = remoteCalls(connection);

  async function poll(
    request: ResultRef & { wait?: number },
    signal?: AbortSignal,
    isPatient?: true,
  ): Promise<ResultSoFar> {
    const answer = await calls.result(request, signal, isPatient);
    return 'status' in answer ? { result: answer } : { run: answer.run };
  }

  return {
    ...calls,
    calls,
    limits: resolved,
    async start([{ name }], { startAt, ...request }) {
      await calls.start({
        ...request,
        workflow: name,
        startAt: startAt === undefined ? undefined : formatTime(startAt),
      });
    },
    raise: ([{ name: workflow }], { name, data, ...rest }) =>
      calls.raise({ ...rest, workflow, event: name, payload: data }),
    control: (instance, action, reason) => calls[action]({ ...instance, reason }),
    /** The first request waits for nothing, so that it is known which instance is meant before a connection can be lost. */
    async result(instance, signal) {
      let seen = await poll({ ...instance, wait: 0 }, signal, true);
      while (!seen.result) seen = await poll({ ...instance, run: seen.run }, signal, true);
      return seen.result;
    },
    peek: (instance) => poll({ ...instance, wait: 0 }),
    history: (instance, page) => calls.history({ ...instance, ...page }),
    list: (filter, page) => calls.list({ ...filter, ...page }),
    count: async () => (await calls.count({})).counts,
    definitions: async (signal) => (await calls.definitions({}, signal)).definitions,
    async definitionText(fingerprint) {
      try {
        return (await calls.definitionText({ fingerprint })).text;
      } catch (error) {
        if (error instanceof RemoteError && error.status === 404) return undefined;
        throw error;
      }
    },
    createWorker() {
      throw new TypeError('remote() serves clients only. The worker runs in `wfc serve`, or on sqlite() or postgres()');
    },
    close: async () => connection.close(),
  };
}
