import { quote } from '../client/options.js';
import type { Contract } from '../data/declarations.js';
import type { ApiDescription, WorkflowDescription } from './description.js';
import { Refusal } from './failures.js';

const mostNamesShown = 20;

/** The workflows of the server's build, by name. */
export class Catalogue {
  private readonly contracts: ReadonlyMap<string, Contract>;
  private readonly descriptions: ReadonlyMap<string, WorkflowDescription>;

  constructor(api: ApiDescription) {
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
