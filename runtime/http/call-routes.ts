import {
  type Call,
  checkValues,
  type Parameters,
  type Route,
  routeOf,
  type TypedContext,
  type Values,
  workflowOf,
} from '../client/calls/call.js';
import { idInQuery } from '../client/calls/protocol.js';
import { calls } from '../client/calls/table.js';
import type { Engine } from '../client/engine.js';
import type { Contract } from '../data/declarations.js';
import { InvalidData } from '../data/errors.js';
import { checkInstanceId } from '../data/instance-id.js';
import type { Access } from './access/access.js';
import { type Catalogue, catalogueCalls } from './catalogue.js';
import { type Call as Http, json, noContent, type Routes } from './exchange.js';
import { readFields, readQuery } from './reading.js';

interface Served extends TypedContext {
  readonly catalogue: Catalogue;
}

export type ServedCall = Call<Parameters, unknown, Served>;

/** All that the API has, by name. */
export const servedCalls: Readonly<Record<string, ServedCall>> = { ...catalogueCalls, ...calls };

/** Below it, only the instances of that workflow are found. */
export const underWorkflow = '/workflows/{workflow}/';

export function pathsOf(call: Route): string[] {
  const { path } = routeOf(call);
  return path.startsWith('/instances') ? [path, underWorkflow + path.slice(1)] : [path];
}

export function statusOf(call: ServedCall, answer: unknown): number {
  return call.statusOf?.(answer) ?? Number(Object.keys(call.responses)[0]);
}

/** For a route or a line of a batch, whose role has been checked. */
export async function serveAs(
  access: Access,
  call: ServedCall,
  request: Values,
  given: Pick<Served, 'engine' | 'catalogue' | 'signal'> & { readonly contract: Contract | undefined },
): Promise<unknown> {
  const answer = await call.serve(request, {
    ...given,
    declaredQueues: given.catalogue.queues,
    contracts: given.catalogue.all,
    by: access.by,
  } as Served);
  if (call.pace?.(request) === 'waits') access.confirm();
  return answer;
}

export function addCallRoutes(routes: Routes, engine: Engine, catalogue: Catalogue): void {
  for (const call of Object.values(servedCalls)) {
    for (const path of pathsOf(call)) addRoute(routes, call, path, engine, catalogue);
  }
}

export function toRoutePath(path: string): string {
  return `/api${path.replace(/\{(\w+)\}/g, ':$1')}`;
}

function namesIn(place: string, { parameters }: Route, path: string): string[] {
  return Object.keys(parameters).filter((name) => parameters[name]?.in === place && !path.includes(`{${name}}`));
}

/** Gives a function that reads the values in a request's path, query and headers. */
export function addressReader(call: Route, path: string): (http: Http) => Record<string, unknown> {
  const inQuery = [...(path.includes('{id}') ? ['id'] : []), ...namesIn('query', call, path)];
  const inHeaders = namesIn('header', call, path);
  return (http) => {
    const segments: Record<string, string> = http.req.param();
    const query = call.ignoresQuery ? {} : readQuery(http, inQuery, call.parameters);
    if (query.id !== undefined && segments.id !== idInQuery) {
      throw new InvalidData(`With ?id=, the path has "${idInQuery}" in place of the id`);
    }
    for (const name of inHeaders) query[name] = http.req.header(name);
    if (segments.id !== undefined) checkInstanceId(query.id ?? segments.id);
    return Object.assign(segments, query);
  };
}

function addRoute(routes: Routes, call: ServedCall, path: string, engine: Engine, catalogue: Catalogue): void {
  const { parameters } = call;
  const { method } = routeOf(call);
  const { limits } = engine;
  const readAddress = addressReader(call, path);
  const inBody = namesIn('body', call, path);
  const isUnderWorkflow = path.startsWith(underWorkflow);

  routes.on(method, toRoutePath(path), async (http) => {
    const { access, signal } = http.env;
    // A wrong role or address is refused before the body is read.
    access.require(call.role);
    const address = readAddress(http);
    let contract = isUnderWorkflow ? catalogue.contract(address.workflow as string) : undefined;
    const body = method === 'POST' ? await readFields(http, inBody, limits) : undefined;
    const request = checkValues(parameters, Object.assign(address, body), limits);
    if (call.isTyped) contract ??= catalogue.contract(await workflowOf(engine, request));
    const answer = await serveAs(access, call, request, { engine, contract, catalogue, signal });
    const status = statusOf(call, answer);
    return status === 204 ? noContent(http) : json(http, status, answer);
  });
}
