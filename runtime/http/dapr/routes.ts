import type { Route } from '../../client/calls/call.js';
import { calls } from '../../client/calls/table.js';
import type { Action, Engine } from '../../client/engine.js';
import { toRaiseRequest, toStartRequest } from '../../client/requests.js';
import { findEvent } from '../../data/declarations.js';
import { checkInstanceId } from '../../data/instance-id.js';
import type { Catalogue } from '../catalogue.js';
import { type Call, json, type Routes } from '../exchange.js';
import type { Failure } from '../failures.js';
import { readDaprBody } from './body.js';
import { toDaprState } from './state.js';

const versions = ['/v1.0', '/v1.0-beta1', '/v1.0-alpha1'];

/** Dapr's client asks for this until it is answered. It holds no data, so a wrong token fails at once, on the call. */
export const metadataPath = '/v1.0/metadata';

const controls: Readonly<Record<string, Action>> = {
  terminate: 'terminate',
  pause: 'suspend',
  resume: 'resume',
  purge: 'purge',
};

export function addDaprRoutes(routes: Routes, engine: Engine, catalogue: Catalogue): void {
  const { limits } = engine;

  /** It takes the role of `row`, the same call in wfc's own API. */
  function route(method: 'GET' | 'POST', rest: string, row: Route, answer: (call: Call) => Promise<Response>): void {
    const paths = versions.map((version) => `${version}/workflows/:component${rest}`);
    routes.on(method, paths, async (call) => {
      call.env.access.require(row.role);
      return answer(call);
    });
  }

  routes.get(metadataPath, (call) => json(call, 200, { id: 'wfc' }));

  route('POST', '/:workflow/start', calls.start, async (call) => {
    const contract = catalogue.contract(call.req.param('workflow') ?? '');
    const types = contract.map((version) => version.input);
    const options = { id: call.req.query('instanceID') || undefined, ifExists: 'replace', by: call.env.access.by };
    const request = toStartRequest(contract, await readDaprBody(call, types, limits), options, limits);
    await engine.start(contract, request);
    return json(call, 202, { instanceID: request.id });
  });

  // Dapr's client puts an id into the path as it is, slashes too.
  const instance = '/:id{.+}';
  const idOf = (call: Call): string => checkInstanceId(call.req.param('id'));

  route('GET', instance, calls.describe, async (call) =>
    json(call, 200, toDaprState(await engine.describe({ id: idOf(call) }))),
  );

  route('POST', `${instance}/raiseEvent/:event`, calls.raise, async (call) => {
    const id = idOf(call);
    const name = call.req.param('event') ?? '';
    const contract = catalogue.contract((await engine.describe({ id })).workflow);
    const events = contract.flatMap((version) => findEvent(version, name) ?? []).filter(({ reply }) => !reply);
    const types = events.map((event) => event.payload);
    const payload = types.length > 0 ? await readDaprBody(call, types, limits) : null;
    await engine.raise(contract, toRaiseRequest(contract, { id, name, payload }, { by: call.env.access.by }, limits));
    return json(call, 202, {});
  });

  for (const [verb, action] of Object.entries(controls)) {
    route('POST', `${instance}/${verb}`, calls[action], async (call) => {
      await engine.control({ id: idOf(call), by: call.env.access.by }, action);
      return json(call, 202, {});
    });
  }
}

export function isDaprPath(path: string): boolean {
  return versions.some((version) => path.startsWith(`${version}/`));
}

/** The body with which Dapr reports the failure of this request. */
export function toDaprError(method: string, path: string, failure: Failure): object {
  return { errorCode: errorCode(method, path, failure), message: failure.message };
}

function errorCode(method: string, path: string, { status, name }: Failure): string {
  if (status === 401 || status === 403) return 'ERR_PERMISSION_DENIED';
  if (name === 'RouteNotFound') return 'ERR_NOT_FOUND';
  const [before, last = ''] = path.split('/').slice(-2);
  const verb = method !== 'POST' ? 'get' : before === 'raiseEvent' ? 'raise_event' : last;
  if (name === 'InstanceNotFound' && ['get', 'terminate', 'purge'].includes(verb)) return 'ERR_INSTANCE_ID_NOT_FOUND';
  return `ERR_${verb.toUpperCase()}_WORKFLOW`;
}
