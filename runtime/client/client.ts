import type { Contract } from '../data/declarations.js';
import { setField } from '../data/json.js';
import { replyOf } from './asking.js';
import { type BulkAction, type BulkResult, bulkActions } from './bulk/types.js';
import { checkValues } from './calls/call.js';
import { listFilter } from './calls/table.js';
import type { Engine, ListFilter } from './engine.js';
import { InstanceHandle } from './handle.js';
import { readOptions } from './options.js';
import { listInstances } from './paging.js';
import { checkInput, toAskRequest, toPublishRequest, toRaiseRequest, toStartRequest } from './requests.js';
import type { Client, Untyped, WorkflowClient, WorkflowTypes } from './types.js';
import { withContracts } from './where.js';

export function createClient<Workflows extends Record<keyof Workflows, WorkflowTypes>>(
  engine: Engine,
  contracts: readonly Contract[],
): Client<Workflows> {
  const client = {};
  for (const contract of contracts) setField(client, contract[0].name, createWorkflowClient(engine, contract));
  return client as Client<Workflows>;
}

export function createWorkflowClient(engine: Engine, contract: Contract): WorkflowClient<Untyped> {
  // An input that only a frozen version takes is a mistake here: it would run old code without a word.
  const current: Contract = [contract[0]];
  const get = (id: string): InstanceHandle => new InstanceHandle(engine, contract, id);
  const filterOf = (options: unknown, call: string): ListFilter => {
    const names = Object.keys(listFilter).filter((name) => name !== 'workflow' && name !== 'parentId');
    const given = { ...readOptions(options, call, names), workflow: contract[0].name };
    return withContracts(checkValues(listFilter, given, engine.limits), [contract]);
  };
  return {
    get,
    async start(input, options = {}) {
      const request = toStartRequest(current, input, options, engine.limits);
      await engine.start(contract, request);
      return get(request.id);
    },
    async raiseOrStart(id: string, name: string, payload?: unknown, given?: unknown, options = {}) {
      const request = toRaiseRequest(contract, { id, name, payload }, options, engine.limits);
      const { input } = checkInput(current, given, engine.limits);
      await engine.raise(contract, { ...request, orStart: { input } });
      return get(id);
    },
    async askOrStart(id: string, name: string, payload?: unknown, given?: unknown, options = {}) {
      const request = toAskRequest(contract, { id, name, payload }, options, engine.limits);
      const { input } = checkInput(current, given, engine.limits);
      return replyOf(request, await engine.ask(contract, { ...request, orStart: { input } }));
    },
    async publish(name: string, payload: unknown, options: object = {}) {
      return await engine.publish(contract, toPublishRequest(contract, { name, payload }, options, engine.limits));
    },
    all(filter = {}) {
      const method =
        (action: BulkAction) =>
        async (...list: unknown[]): Promise<BulkResult> =>
          (await import('./bulk/all.js')).callOnAll(engine, contract, filter, action, list);
      return Object.fromEntries(bulkActions.map((action) => [action, method(action)])) as Record<BulkAction, never>;
    },
    async *list(options = {}) {
      yield* listInstances(engine, filterOf(options, 'list'));
    },
    async count(options = {}) {
      const filter = filterOf(options, 'count');
      return filter.status?.length === 0 ? 0 : await engine.countOf(filter);
    },
  };
}
