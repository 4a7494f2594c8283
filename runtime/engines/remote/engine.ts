import type {
  Action,
  DefinitionUse,
  Engine,
  EngineOptions,
  HistoryPage,
  HistoryRequest,
  InstanceCount,
  InstanceDescription,
  InstanceDetails,
  InstancePage,
  InstanceRef,
  InstanceResult,
  ListFilter,
  RaiseRequest,
  ResultRef,
  ResultSoFar,
  StartRequest,
} from '../../client/engine.js';
import type { StartOptions } from '../../client/types.js';
import type { Contract } from '../../data/declarations.js';
import { type Limits, resolveLimits } from '../../data/limits.js';
import { formatTime } from '../../data/time.js';
import { idInQuery, largestPageSize } from '../../http/protocol.js';
import { Connection, type RemoteCall } from './connection.js';
import { RemoteError } from './errors.js';

export interface RemoteOptions extends EngineOptions {
  /** The server's `WFC_TOKEN`. */
  readonly token?: string | undefined;
}

type Query = Readonly<Record<string, string | number | undefined>>;

/** The engine of a `wfc serve`, through its API. */
export class RemoteEngine implements Engine {
  readonly limits: Limits;
  // A private name, so that logging the engine does not print the token.
  readonly #connection: Connection;

  constructor(url: string | URL, { token, limits }: RemoteOptions = {}) {
    this.limits = resolveLimits(limits);
    this.#connection = new Connection(url, token);
  }

  async start(contract: Contract, request: StartRequest): Promise<void> {
    await this.startByName(contract[0].name, { ...request, startAt: timeText(request.startAt) });
  }

  /** For a caller with no build, whose values only the server checks. Gives the instance's id. */
  async startByName(workflow: string, body: StartOptions & { readonly input?: unknown }): Promise<string> {
    const path = `workflows/${encodeURIComponent(workflow)}/instances`;
    const isIdempotent = body.ifExists === 'use' && body.id !== undefined;
    return (await this.#connection.send<{ id: string }>({ method: 'POST', path, body, isIdempotent })).id;
  }

  async raise(contract: Contract, { id, name, data, eventId, orStart }: RaiseRequest): Promise<void> {
    await this.raiseByName({ id, workflow: contract[0].name }, name, { payload: data, eventId, orStart });
  }

  /** As `startByName`. */
  async raiseByName(
    instance: InstanceRef,
    event: string,
    body: { readonly payload?: unknown; readonly eventId?: string; readonly orStart?: object },
  ): Promise<void> {
    const path = instancePath(instance, `/events/${encodeURIComponent(event)}`);
    // With orStart, a repeat could replace the instance that the first call brought to its end.
    const isIdempotent = body.eventId !== undefined && body.orStart === undefined;
    await this.#connection.send({ method: 'POST', path, body, isIdempotent });
  }

  async control(instance: InstanceRef, action: Action, reason?: string): Promise<void> {
    await this.#connection.send({ method: 'POST', path: instancePath(instance, `/${action}`), body: { reason } });
  }

  describe(instance: InstanceRef): Promise<InstanceDescription> {
    return this.#get(instancePath(instance, ''));
  }

  inspect(instance: InstanceRef): Promise<InstanceDetails> {
    return this.#get(instancePath(instance, '/details'));
  }

  /** The first request waits for nothing, so that it is known which instance is meant before a connection can be lost. */
  async result(instance: ResultRef, signal?: AbortSignal): Promise<InstanceResult> {
    let seen = await this.#poll(instance, { wait: 0 }, { isPatient: true, signal });
    while (!seen.result) seen = await this.#poll({ ...instance, run: seen.run }, {}, { isPatient: true, signal });
    return seen.result;
  }

  peek(instance: ResultRef): Promise<ResultSoFar> {
    return this.#poll(instance, { wait: 0 });
  }

  history(instance: InstanceRef, page: HistoryRequest): Promise<HistoryPage> {
    return this.#get(instancePath(instance, '/history', { ...page, limit: Math.min(page.limit, largestPageSize) }));
  }

  list(filter: ListFilter, page: { cursor?: string; limit: number }): Promise<InstancePage> {
    const query = {
      ...filter,
      status: filter.status?.join(','),
      createdAfter: timeText(filter.createdAfter),
      createdBefore: timeText(filter.createdBefore),
      cursor: page.cursor,
      limit: Math.min(page.limit, largestPageSize),
    };
    return this.#get(withQuery('instances', query));
  }

  async count(): Promise<InstanceCount[]> {
    return (await this.#get<{ counts: InstanceCount[] }>('counts')).counts;
  }

  async definitions(signal?: AbortSignal): Promise<DefinitionUse[]> {
    const call = { method: 'GET', path: 'definitions', signal } as const;
    return (await this.#connection.send<{ definitions: DefinitionUse[] }>(call)).definitions;
  }

  async definitionText(fingerprint: string): Promise<string | undefined> {
    try {
      return (await this.#get<{ text: string }>(`definitions/${encodeURIComponent(fingerprint)}`)).text;
    } catch (error) {
      if (error instanceof RemoteError && error.status === 404) return undefined;
      throw error;
    }
  }

  createWorker(): never {
    throw new TypeError('remote() serves clients only. The worker runs in `wfc serve`, or on sqlite() or postgres()');
  }

  async close(): Promise<void> {
    this.#connection.close();
  }

  async #poll(
    instance: ResultRef,
    query: Query,
    options?: Pick<RemoteCall, 'isPatient' | 'signal'>,
  ): Promise<ResultSoFar> {
    const path = instancePath(instance, '/result', { ...query, run: instance.run });
    const answer = await this.#connection.send<InstanceResult | { run?: string }>({ method: 'GET', path, ...options });
    return 'status' in answer ? { result: answer } : { run: answer.run };
  }

  #get<Answer>(path: string): Promise<Answer> {
    return this.#connection.send({ method: 'GET', path });
  }
}

/** A proxy may decode or tidy a path, so only a plain id goes there. */
function instancePath({ id, workflow }: InstanceRef, rest: string, query: Query = {}): string {
  const all = workflow === undefined ? 'instances' : `workflows/${encodeURIComponent(workflow)}/instances`;
  return /^[\w-]+$/.test(id)
    ? withQuery(`${all}/${id}${rest}`, query)
    : withQuery(`${all}/${idInQuery}${rest}`, { id, ...query });
}

function withQuery(path: string, query: Query): string {
  const pairs = Object.entries(query).flatMap(([name, value]) =>
    value === undefined ? [] : `${name}=${encodeURIComponent(value)}`,
  );
  return pairs.length > 0 ? `${path}?${pairs.join('&')}` : path;
}

function timeText(millis: number | undefined): string | undefined {
  return millis === undefined ? undefined : formatTime(millis);
}
