import type { JsonSchema, WorkflowDescription } from '../description.js';
import * as operations from './operations.js';
import { anything, instance, orNull, ref, result, shapes, text } from './shapes.js';
import { componentName, type WorkflowSchemas, workflowSchemas } from './workflow-schemas.js';

type Route = readonly [method: 'get' | 'post', path: string, name: string, operation: operations.Operation];

const pathParameters = Object.entries({
  '{workflow}': operations.segment('workflow'),
  '{id}': operations.idParameter,
  '{event}': operations.segment('event'),
  '{fingerprint}': operations.segment('fingerprint'),
});

/** OpenAPI 3.1: the routes that serve any workflow, then each workflow's own, with its types. */
export function openApiDocument(
  workflows: readonly WorkflowDescription[],
  basePath: string,
  hasToken: boolean,
): object {
  const paths: Record<string, Record<string, unknown>> = {};
  const schemas: Record<string, JsonSchema> = { ...shapes };
  const add = (routes: readonly Route[], tag: string, prefix: string): void => {
    for (const [method, path, name, operation] of routes) {
      const parameters = pathParameters.filter(([mark]) => path.includes(mark)).map(([, parameter]) => parameter);
      const described = { operationId: prefix + name, tags: [tag], ...operation };
      paths[path] = { ...paths[path], parameters, [method]: described };
    }
  };

  add(generalRoutes(), 'Any workflow', '');
  for (const workflow of workflows) {
    const types = workflowSchemas(workflow);
    for (const [name, schema] of types.components) schemas[name] = schema;
    add(workflowRoutes(workflow, types), workflow.name, `${componentName(workflow.name)}.`);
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
        Refused: operations.content('The request is refused, and nothing is changed.', ref('Failure')),
        Failed: operations.content(
          'The server failed. A change may or may not have been made, unless the name is `ServerBusy`: then none was.',
          ref('Failure'),
        ),
      },
      securitySchemes: { token: { type: 'http', scheme: 'bearer', description: "The server's WFC_TOKEN." } },
    },
  };
}

function generalRoutes(): Route[] {
  const one = '/api/instances/{id}';
  const ofWorkflow = operations.query('workflow', text, 'The instances of this workflow.');
  return [
    ['get', '/api/workflows', 'listWorkflows', operations.read('The workflows of this server.', ref('Workflows'))],
    ['get', '/api/workflows/{workflow}', 'describeWorkflow', operations.read("Each version's types.", ref('Workflow'))],
    ['get', '/api/counts', 'count', operations.read('Instances by workflow, version and status.', ref('Counts'))],
    ['get', '/api/definitions', 'listDefinitions', operations.definitions],
    ['get', '/api/definitions/{fingerprint}', 'readDefinition', operations.definitionText],
    ['get', '/api/instances', 'list', operations.list([ofWorkflow])],
    ...instanceRoutes(one, ref('Instance'), ref('Result')),
    ['post', `${one}/events/{event}`, 'raise', operations.raise({ schema: anything, isOptional: true })],
  ];
}

function workflowRoutes({ name, versions }: WorkflowDescription, types: WorkflowSchemas): Route[] {
  const all = `/api/workflows/${encodeURIComponent(name)}/instances`;
  const { input, output, state, events } = types;
  const described = instance(input.schema, orNull(output.schema), orNull(state.schema));
  return [
    ['post', all, 'start', operations.start(input, versions[0].description)],
    ['get', all, 'list', operations.list()],
    ...instanceRoutes(`${all}/{id}`, described, result(output.schema)),
    ...events.map(
      (event): Route => [
        'post',
        `${all}/{id}/events/${encodeURIComponent(event.name)}`,
        `raise.${componentName(event.name)}`,
        operations.raise(event.payload, input),
      ],
    ),
  ];
}

function instanceRoutes(path: string, described: JsonSchema, ended: JsonSchema): Route[] {
  return [
    ['get', path, 'describe', operations.describe(described)],
    ['get', `${path}/result`, 'result', operations.waitForResult(ended)],
    ['get', `${path}/history`, 'history', operations.history],
    ['get', `${path}/details`, 'details', operations.details],
    ...Object.entries(operations.controls).map(
      ([name, operation]): Route => ['post', `${path}/${name}`, name, operation],
    ),
  ];
}
