import type { Engine, EngineOptions, ResultRef, ResultSoFar } from '../../client/engine.js';
import { refuseTransaction } from '../../client/not-supported.js';
import { resolveLimits } from '../../data/limits.js';
import { formatTime } from '../../data/time.js';
import { askUntilAnswered } from './ask.js';
import { type RemoteCalls, remoteCalls } from './calls.js';
import { Connection, type SendOptions } from './connection.js';
import { RemoteError } from './errors.js';
import { RecentStarts } from './recent-starts.js';
import { Transport } from './transport.js';
import { watchRemotely } from './watch.js';

export interface RemoteOptions extends Pick<EngineOptions, 'limits'> {
  /** One from `wfc token add`, or the server's `WFC_TOKEN`. */
  readonly token?: string | undefined;
}

export interface RemoteEngine extends Engine {
  /** For a caller with no build, whose values only the server checks. */
  readonly calls: RemoteCalls;
}

/** Any result ends all the waits of its batch, so one that outlasts this many gets a request of its own. */
const sharedPolls = 8;

/** In a body `null` is an absent field, which here would mean the earlier input. */
export function restartRemotely(calls: RemoteCalls, request: Parameters<RemoteCalls['restart']>[0]): Promise<void> {
  return calls.restart({ ...request, isInputNull: request.input === null || undefined });
}

/** The engine of a `wfc serve`, through its API. A method is written here only if it differs from its row. */
export function remoteEngine(url: string | URL, { token, limits }: RemoteOptions = {}): RemoteEngine {
  const resolved = resolveLimits(limits);
  // It is no field, so that logging the engine does not print the token.
  const transport = new Transport(url, token);
  const connection = new Connection(transport);
  const calls = remoteCalls(connection);
  const starts = new RecentStarts();

  async function poll(request: ResultRef & { wait?: number }, options?: SendOptions): Promise<ResultSoFar> {
    const answer = await calls.result(request, options);
    return 'status' in answer ? { result: answer } : { run: answer.run };
  }

  return {
    ...calls,
    calls,
    limits: resolved,
    start([{ name: workflow }], request) {
      refuseTransaction('remote()', request);
      const { id, input, startAt, ifExists, by } = request;
      const time = startAt === undefined ? undefined : formatTime(startAt);
      const prefer = starts.areAwaited ? 'run' : undefined;
      return starts.track(id, workflow, calls.start({ workflow, id, input, startAt: time, ifExists, by, prefer }));
    },
    raise([{ name: workflow }], { name, data, ...rest }) {
      refuseTransaction('remote()', rest);
      if (rest.orStart) starts.forget(rest.id);
      return calls.raise({ ...rest, workflow, event: name, payload: data });
    },
    ask([{ name: workflow }], request, signal) {
      if (request.orStart) starts.forget(request.id);
      return askUntilAnswered(calls, { ...request, workflow }, signal);
    },
    publish([{ name: workflow }], { name, data, ...rest }) {
      refuseTransaction('remote()', rest);
      return calls.publish({ ...rest, workflow, event: name, payload: data });
    },
    retry(request) {
      starts.forget(request.id);
      return calls.retry(request);
    },
    supply([{ name: workflow }], request) {
      starts.forget(request.id);
      return calls.supply({ ...request, workflow });
    },
    restart([{ name: workflow }], request) {
      starts.forget(request.id);
      return restartRemotely(calls, { ...request, workflow });
    },
    control(instance, action, reason) {
      starts.forget(instance.id);
      return calls[action]({ ...instance, reason });
    },
    /** No request waits until it is known which instance is meant, since its connection may be lost. */
    async result(instance, signal) {
      const run = instance.run ?? starts.runOf(instance.id, instance.workflow);
      let seen = run === undefined ? await poll({ ...instance, wait: 0 }, { signal, isPatient: true }) : { run };
      for (let polls = 0; !seen.result; polls++) {
        seen = await poll({ ...instance, run: seen.run }, { signal, isPatient: true, isAlone: polls >= sharedPolls });
      }
      return seen.result;
    },
    watch: (instance, signal) => watchRemotely(connection, transport, instance, signal),
    peek: (instance) => poll({ ...instance, wait: 0 }),
    history: (instance, page) => calls.history({ ...instance, ...page }),
    list: (filter, page) => calls.list({ ...filter, ...page }),
    matches: (filter, page) => calls.matches({ ...filter, ...page }),
    countOf: async (filter) => (await calls.countOf(filter)).count,
    count: async () => (await calls.count({})).counts,
    expiredEvents: async () => (await calls.expiredEvents({})).counts,
    queues: async () => (await calls.queues({})).queues,
    definitions: async (signal) => (await calls.definitions({}, { signal })).definitions,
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
