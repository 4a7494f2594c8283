import type {
  HistoryEvent,
  HistoryPage,
  InstanceAction,
  InstanceCount,
  InstanceDescription,
  InstanceDetails,
  InstancePage,
} from '../../client/engine.js';
import type { WorkflowDescription } from '../../http/description.js';
import { type Query, queryString } from './route.js';
import { Signal } from './signal.js';

export interface WorkflowSummary {
  readonly name: string;
  readonly description?: string;
  readonly versions: readonly number[];
}

/** What is wrong at one place in an input or a payload. */
export interface Fault {
  readonly path: readonly (string | number)[];
  readonly message: string;
}

export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly faults: readonly Fault[] = [],
  ) {
    super(message);
  }
}

/** Whether the server wants a token: because it was given none, or a wrong one. */
export const access = new Signal<'granted' | 'needed' | 'refused'>('granted');
export const connected = new Signal(true);

const base = `${location.origin}${location.pathname.replace(/\/?$/, '/')}api/`;
const tokenKey = `wfc token ${base}`;

export function hasToken(): boolean {
  return sessionStorage.getItem(tokenKey) !== null;
}

/** The token lasts as long as the tab. */
export function signIn(token: string): void {
  sessionStorage.setItem(tokenKey, token);
  access.set('granted');
}

export function signOut(): void {
  sessionStorage.removeItem(tokenKey);
  access.set('needed');
}

async function send(path: string, query: Query, body?: object): Promise<Response> {
  const token = sessionStorage.getItem(tokenKey);
  const response = await fetch(base + path + queryString(query), {
    method: body ? 'POST' : 'GET',
    headers: {
      ...(token && { authorization: `Bearer ${token}` }),
      ...(body && { 'content-type': 'application/json' }),
    },
    body: body && JSON.stringify(body),
    cache: 'no-store',
  }).catch(() => undefined);
  connected.set(response !== undefined);
  if (!response) throw new Error('The server cannot be reached.');
  if (response.ok) return response;
  // A late answer says nothing of a token that was entered since.
  if (response.status === 401 && token === sessionStorage.getItem(tokenKey)) {
    access.set(token === null ? 'needed' : 'refused');
  }
  const { message, faults }: Partial<Refusal> = await response.json().catch(() => ({}));
  throw new Refusal(response.status, message ?? `The server answered with status ${response.status}.`, faults);
}

async function get<Result>(path: string, query: Query = {}): Promise<Result> {
  return (await send(path, query)).json();
}

// An id goes in the query, because a browser would take `..` out of a path.
const instance = 'instances/-';

/** Large events come in several pages. */
async function history(id: string, after: number, limit: number): Promise<{ events: HistoryEvent[] }> {
  const events: HistoryEvent[] = [];
  let page: HistoryPage = { events, next: after };
  while (page.next !== undefined && events.length < limit) {
    page = await get(`${instance}/history`, { id, after: page.next, runId: page.runId, limit: limit - events.length });
    events.push(...page.events);
  }
  return { events };
}

export const api = {
  workflows: async (): Promise<WorkflowSummary[]> =>
    (await get<{ workflows: WorkflowSummary[] }>('workflows')).workflows,
  workflow: (name: string): Promise<WorkflowDescription> => get(`workflows/${encodeURIComponent(name)}`),
  counts: async (): Promise<InstanceCount[]> => (await get<{ counts: InstanceCount[] }>('counts')).counts,
  instances: (query: Query): Promise<InstancePage> => get('instances', query),
  describe: (id: string): Promise<InstanceDescription> => get(instance, { id }),
  details: (id: string): Promise<InstanceDetails> => get(`${instance}/details`, { id }),
  history,
  start: async (workflow: string, request: { input: unknown; id?: string }): Promise<{ id: string }> =>
    (await send(`workflows/${encodeURIComponent(workflow)}/instances`, {}, request)).json(),
  raise: (id: string, event: string, payload: unknown): Promise<unknown> =>
    send(`${instance}/events/${encodeURIComponent(event)}`, { id }, { payload }),
  control: (id: string, action: InstanceAction, reason?: string): Promise<unknown> =>
    send(`${instance}/${action === 'giveUp' ? 'give-up' : action}`, { id }, { reason }),
};
