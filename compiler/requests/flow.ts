import type { RouteTable } from '../../runtime/workflow/request-route.js';
import type { Definition } from '../compat/uses.js';
import type { EventDeclaration, Workflow } from '../model/project.js';
import type { Step } from '../model/step.js';
import { type Detours, detoursOf } from './detours.js';
import { type Findings, Ledger } from './ledger.js';
import { Walk } from './walk.js';

export type RequestFlow = Findings & Detours;

const flows = new WeakMap<Workflow, ReadonlyMap<EventDeclaration, RequestFlow>>();

/** Follows each request of a workflow from where it is taken, along every path that a run could take. */
export function requestFlowsOf(definition: Definition): ReadonlyMap<EventDeclaration, RequestFlow> {
  const { workflow } = definition;
  const follow = (request: EventDeclaration): RequestFlow => {
    const ledger = new Ledger(workflow, request);
    new Walk(definition, ledger).workflow();
    return { ...ledger.result(), ...detoursOf(definition, ledger) };
  };
  const found =
    flows.get(workflow) ?? new Map(workflow.events.flatMap((event) => (event.reply ? [[event, follow(event)]] : [])));
  flows.set(workflow, found);
  return found;
}

/** What `answering` is given for one request, less all that is empty. */
export function routeTableOf(flow: RequestFlow): RouteTable {
  const ids = (steps: Iterable<Step>): string[] => [...steps].map(({ id }) => id);
  const { afterError, afterOtherErrors, afterCancellation, shared } = flow;
  const byName = Object.fromEntries([...afterError].map(([name, steps]) => [name, ids(steps)]));
  const lists = Object.entries({ afterOtherErrors, afterCancellation, shared }).filter(([, some]) => some.length > 0);
  const steps = ids(flow.toReply);
  if (afterError.size + lists.length === 0) return steps;
  return {
    steps,
    ...(afterError.size > 0 && { afterError: byName }),
    ...Object.fromEntries(lists.map(([key, some]) => [key, ids(some)])),
  };
}
