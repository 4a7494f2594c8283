import { type Route, routeOf } from '../../client/calls/call.js';
import { batchPath } from '../../client/calls/protocol.js';
import { anything, orNull, ref } from '../../client/calls/schema.js';
import { watchCall } from '../../client/calls/watch-call.js';
import { pathsOf, servedCalls, underWorkflow } from '../call-routes.js';
import type { JsonSchema, WorkflowDescription } from '../description.js';
import { batchOperation } from './batch.js';
import { closed, content, operation, pathParameters, type Slots } from './operation.js';
import { answer, instance, result, shapes, view } from './shapes.js';
import { componentName, type WorkflowSchemas, workflowSchemas } from './workflow-schemas.js';

/** `orStart` must know the workflow, so it has no slot here. */
const anyWorkflow: Slots = {
  newInput: { schema: anything, isOptional: true },
  payload: { schema: anything, isOptional: true },
  answer: { schema: ref('Answer') },
  description: { schema: ref('Instance') },
  view: { schema: ref('View') },
  result: { schema: ref('Result') },
};

/** OpenAPI 3.1: the routes that serve any workflow, then each workflow's own, with its types. */
export function openApiDocument(
  workflows: readonly WorkflowDescription[],
  basePath: string,
  hasToken: boolean,
): object {
  const paths: Record<string, Record<string, unknown>> = {};
  const schemas: Record<string, JsonSchema> = { ...shapes };
  const add = (call: Route, path: string, slots: Slots, heading: object): void => {
    const described = { ...heading, ...operation(call, path, slots) };
    const parameters = pathParameters(call, path);
    paths[`/api${path}`] = { ...paths[`/api${path}`], parameters, [routeOf(call).method.toLowerCase()]: described };
  };
  const routes = Object.entries<Route>({ ...servedCalls, watch: watchCall }).flatMap(([name, call]) =>
    pathsOf(call).map((path) => ({ call, path, id: call.operationId ?? name })),
  );

  for (const { call, path, id } of routes.filter(({ path }) => !path.startsWith(underWorkflow))) {
    add(call, path, anyWorkflow, { operationId: id, tags: ['Any workflow'] });
  }
  paths[`/api${batchPath}`] = { post: batchOperation };
  for (const workflow of workflows) {
    const types = workflowSchemas(workflow);
    const slots = slotsOf(types);
    for (const [name, schema] of types.components) schemas[name] = schema;
    for (const { call, path: general, id } of routes.filter(({ path }) => path.startsWith(underWorkflow))) {
      const path = general.replace('{workflow}', encodeURIComponent(workflow.name));
      const operationId = `${componentName(workflow.name)}.${id}`;
      const description = id === 'start' ? workflow.versions[0].description : undefined;
      const heading = { operationId, tags: [workflow.name], description };
      const messages = { raise: types.events, publish: types.published, ask: types.requests }[id];
      if (!messages) add(call, path, slots, heading);
      for (const { name, payload, output } of messages ?? []) {
        const own = { ...slots, payload, answer: output && { schema: answer(output.schema) } };
        const named = { ...heading, operationId: `${operationId}.${componentName(name)}` };
        add(call, path.replace(/\{(?:event|request)\}/, encodeURIComponent(name)), own, named);
      }
    }
  }
  return {
    openapi: '3.1.0',
    info: { title: 'Workflows', version: '1' },
    servers: [{ url: basePath || '/' }],
    security: hasToken ? [{ token: [] }] : [],
    paths,
    components: {
      schemas,
      responses: {
        Refused: content('The request is refused, and nothing is changed.', ref('Failure')),
        Failed: content(
          'The server failed. A change may or may not have been made, unless the name is `ServerBusy`: then none was.',
          ref('Failure'),
        ),
      },
      securitySchemes: {
        token: {
          type: 'http',
          scheme: 'bearer',
          description: "The server's WFC_TOKEN, or one from `wfc token add` with at least the operation's `x-role`.",
        },
      },
    },
  };
}

function slotsOf({ input, output, state }: WorkflowSchemas): Slots {
  return {
    input,
    newInput: { ...input, isOptional: true },
    orStart: { schema: closed([['input', input]]), isOptional: true },
    description: { schema: instance(input.schema, orNull(output.schema), orNull(state.schema)) },
    view: { schema: view(orNull(output.schema), orNull(state.schema)) },
    result: { schema: result(output.schema) },
  };
}
