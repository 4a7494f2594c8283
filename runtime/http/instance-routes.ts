import { actions, type Engine, type InstanceRef } from '../client/engine.js';
import { checkInput, checkReason, toRaiseRequest } from '../client/requests.js';
import type { RaiseOptions } from '../client/types.js';
import { InvalidData } from '../data/errors.js';
import { checkInstanceId } from '../data/instance-id.js';
import type { Catalogue } from './catalogue.js';
import { type Call, json, noContent, type Routes } from './exchange.js';
import { parseWait, pollResult } from './long-poll.js';
import { idInQuery } from './protocol.js';
import { checkFields, parseCount, parsePageSize, readFields, readQuery } from './reading.js';

/** Each route stands under its workflow, which the instance must then be of, and also by id alone. */
export function addInstanceRoutes(routes: Routes, engine: Engine, catalogue: Catalogue): void {
  const { limits } = engine;

  function route<Name extends string>(
    method: 'GET' | 'POST',
    rest: string,
    parameters: readonly Name[],
    answer: (call: Call, instance: InstanceRef, query: Partial<Record<Name, string>>) => Promise<Response>,
  ): void {
    const known = ['id' as const, ...parameters];
    routes.on(method, [`/api/workflows/:workflow/instances/:id${rest}`, `/api/instances/:id${rest}`], (call) => {
      const query = readQuery(call, known);
      const workflow = call.req.param('workflow');
      const id = call.req.param('id');
      if (query.id !== undefined && id !== idInQuery) {
        throw new InvalidData(`With ?id=, the path has "${idInQuery}" in place of the id`);
      }
      const instance = {
        id: checkInstanceId(query.id ?? id),
        workflow: workflow && catalogue.contract(workflow)[0].name,
      };
      return answer(call, instance, query);
    });
  }

  route('GET', '', [], async (call, instance) => json(call, 200, await engine.describe(instance)));

  route('GET', '/details', [], async (call, instance) => json(call, 200, await engine.inspect(instance)));

  route('GET', '/history', ['after', 'limit', 'runId'], async (call, instance, { after = '0', limit, runId }) => {
    const page = { after: parseCount(after, 'after'), limit: parsePageSize(limit), runId };
    return json(call, 200, await engine.history(instance, page));
  });

  route('GET', '/result', ['wait', 'run'], async (call, instance, query) => {
    if (query.run !== undefined && !/^[ -~]{1,64}$/.test(query.run)) {
      throw new InvalidData('run is not the `run` of any answer');
    }
    const awaited = { ...instance, run: query.run };
    const { result, run } = await pollResult(engine, awaited, parseWait(query.wait), call.env.signal());
    return result ? json(call, 200, result) : json(call, 202, { id: instance.id, run });
  });

  route('POST', '/events/:event', [], async (call, instance) => {
    const { payload, eventId, orStart } = await readFields(call, ['payload', 'eventId', 'orStart'], limits);
    if (orStart !== undefined && instance.workflow === undefined) {
      throw new InvalidData('orStart must know the workflow: use the route under /api/workflows');
    }
    const contract = catalogue.contract(instance.workflow ?? (await engine.describe(instance)).workflow);
    const event = { id: instance.id, name: call.req.param('event') ?? '', payload };
    const request = toRaiseRequest(contract, event, { eventId } as RaiseOptions, limits);
    if (orStart === undefined) await engine.raise(contract, request);
    else {
      const { input } = checkInput(contract, checkFields(orStart, 'orStart', ['input']).input, limits);
      await engine.raise(contract, { ...request, orStart: { input } });
    }
    return noContent(call);
  });

  for (const action of actions) {
    const fields = action === 'cancel' || action === 'terminate' ? (['reason'] as const) : [];
    route('POST', `/${action}`, [], async (call, instance) => {
      const { reason } = await readFields(call, fields, limits);
      await engine.control(instance, action, checkReason(reason, limits));
      return noContent(call);
    });
  }
}
