import type { Definition } from '../compat/uses.js';
import type { EventDeclaration, Workflow } from '../model/project.js';
import { Ledger, type RequestFlow } from './ledger.js';
import { Walk } from './walk.js';

export type { RequestFlow };

const flows = new WeakMap<Workflow, ReadonlyMap<EventDeclaration, RequestFlow>>();

/** Follows each request of a workflow from where it is taken, along every path that a run could take. */
export function requestFlowsOf(definition: Definition): ReadonlyMap<EventDeclaration, RequestFlow> {
  const { workflow } = definition;
  const follow = (request: EventDeclaration): RequestFlow => {
    const ledger = new Ledger(workflow, request);
    new Walk(definition, ledger).workflow();
    return ledger.result();
  };
  const found =
    flows.get(workflow) ?? new Map(workflow.events.flatMap((event) => (event.reply ? [[event, follow(event)]] : [])));
  flows.set(workflow, found);
  return found;
}
