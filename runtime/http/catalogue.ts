import { type Context, rowsWith } from '../client/calls/call.js';
import { Refusal } from '../client/calls/errors.js';
import { ref } from '../client/calls/schema.js';
import * as is from '../client/calls/values.js';
import { quote } from '../client/options.js';
import type { Contract, QueueDeclaration } from '../data/declarations.js';
import type { ApiDescription, WorkflowDescription } from './description.js';

const mostNamesShown = 20;

/** The workflows of the server's build, by name, and its queues. */
export class Catalogue {
  readonly queues: readonly QueueDeclaration[];
  readonly all: readonly Contract[];
  private readonly contracts: ReadonlyMap<string, Contract>;
  private readonly descriptions: ReadonlyMap<string, WorkflowDescription>;

  constructor(api: ApiDescription) {
    this.queues = api.queues ?? [];
    this.all = api.contracts;
    this.contracts = new Map(api.contracts.map((contract) => [contract[0].name, contract]));
    this.descriptions = new Map(api.workflows.map((workflow) => [workflow.name, workflow]));
  }

  get workflows(): WorkflowDescription[] {
    return [...this.descriptions.values()];
  }

  contract(name: string): Contract {
    return this.contracts.get(name) ?? this.refuse(name);
  }

  description(name: string): WorkflowDescription {
    return this.descriptions.get(name) ?? this.refuse(name);
  }

  private refuse(name: string): never {
    const names = [...this.contracts.keys()];
    const known = names.length > 0 && names.length <= mostNamesShown ? `. It has ${names.join(', ')}` : '';
    throw new Refusal(404, 'WorkflowNotFound', `This server has no workflow ${quote(name)}${known}`);
  }
}

const call = rowsWith<Context & { readonly catalogue: Catalogue }>(false);

/** The rows that no engine answers, and so no client has. */
export const catalogueCalls = {
  listWorkflows: call({
    summary: 'The workflows of this server.',
    route: 'GET /workflows',
    role: 'reader',
    parameters: {},
    ignoresQuery: true,
    serve: (_, { catalogue }) => ({
      workflows: catalogue.workflows.map(({ name, versions }) => ({
        name,
        description: versions[0].description,
        versions: versions.map(({ version }) => version),
      })),
    }),
    responses: { 200: { schema: ref('Workflows') } },
    handle: null,
    command: null,
  }),

  describeWorkflow: call({
    summary: "Each version's types.",
    route: 'GET /workflows/{workflow}',
    role: 'reader',
    parameters: { workflow: { in: 'path', ...is.text, required: true } },
    ignoresQuery: true,
    serve: ({ workflow }, { catalogue }) => catalogue.description(workflow),
    responses: { 200: { schema: ref('Workflow') } },
    handle: null,
    command: null,
  }),
};
