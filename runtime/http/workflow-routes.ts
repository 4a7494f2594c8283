import type { Engine } from '../client/engine.js';
import { quote } from '../client/options.js';
import { toListFilter, toStartRequest } from '../client/requests.js';
import type { ListOptions, StartOptions } from '../client/types.js';
import { checkInstanceId } from '../data/instance-id.js';
import type { Catalogue } from './catalogue.js';
import { type Call, json, type Routes } from './exchange.js';
import { Refusal } from './failures.js';
import { parsePageSize, readFields, readQuery } from './reading.js';

const listParameters = ['status', 'idPrefix', 'parentId', 'createdAfter', 'createdBefore', 'cursor', 'limit'] as const;

/** The routes that name no instance. */
export function addWorkflowRoutes(routes: Routes, engine: Engine, catalogue: Catalogue): void {
  routes.get('/api/workflows', (call) => {
    const workflows = catalogue.workflows.map(({ name, versions }) => ({
      name,
      description: versions[0].description,
      versions: versions.map(({ version }) => version),
    }));
    return json(call, 200, { workflows });
  });

  routes.get('/api/workflows/:workflow', (call) => json(call, 200, catalogue.description(call.req.param('workflow'))));

  routes.post('/api/workflows/:workflow/instances', async (call) => {
    const contract = catalogue.contract(call.req.param('workflow'));
    readQuery(call, []);
    const { input, ...options } = await readFields(call, ['input', 'id', 'startAt', 'ifExists'], engine.limits);
    // A caller may have been built before the newest version, so any version's input will do.
    const request = toStartRequest(contract, input, options as StartOptions, engine.limits);
    await engine.start(contract, request);
    return json(call, 201, { id: request.id });
  });

  routes.get('/api/workflows/:workflow/instances', (call) => {
    const workflow = catalogue.contract(call.req.param('workflow'))[0].name;
    return list(call, { ...readQuery(call, listParameters), workflow });
  });

  routes.get('/api/instances', (call) => list(call, readQuery(call, ['workflow', ...listParameters])));

  routes.get('/api/counts', async (call) => json(call, 200, { counts: await engine.count() }));

  routes.get('/api/definitions', async (call) => {
    readQuery(call, []);
    // On a large database this takes long, and must not outlive its caller or hold up a stop.
    const signal = call.env.signal();
    try {
      return json(call, 200, { definitions: await engine.definitions(signal) });
    } catch (error) {
      throw signal.aborted ? new Refusal(503, 'ServerError', 'The server is stopping') : error;
    }
  });

  routes.get('/api/definitions/:fingerprint', async (call) => {
    readQuery(call, []);
    const fingerprint = call.req.param('fingerprint');
    const text = await engine.definitionText(fingerprint);
    if (text !== undefined) return json(call, 200, { text });
    throw new Refusal(404, 'DefinitionNotFound', `No definition is saved with the fingerprint ${quote(fingerprint)}`);
  });

  async function list(call: Call, query: Partial<Record<string, string>>): Promise<Response> {
    const { workflow, status, parentId, cursor, limit, ...rest } = query;
    const filter = {
      ...toListFilter(workflow, { ...rest, status: status?.split(',') } as ListOptions),
      parentId: parentId && checkInstanceId(parentId),
    };
    return json(call, 200, await engine.list(filter, { cursor, limit: parsePageSize(limit) }));
  }
}
