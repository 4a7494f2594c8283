import { fieldsOf, listsAt } from '../steps/lookup.js';
import type { Http, QueueUse, Workflow } from './project.js';
import type { Boundary, Step } from './step.js';
import type { Entry, Expression, Value } from './value.js';

type StepList = readonly Step[];

/** The lists that make up a step itself, without those of its modifiers. */
export function bodiesOf(step: Step): StepList[] {
  return fieldsOf(step).flatMap((field) => listsAt(step, field));
}

/** Every list directly inside a step, in the order in which ids are counted. */
export function listsOf(step: Step): StepList[] {
  return [...bodiesOf(step), ...present(step.compensate?.steps), ...boundaryListsOf(step)];
}

/** Every step of the lists, at any depth, in the order in which ids are counted. */
export function* stepsIn(lists: readonly StepList[]): Generator<Step> {
  for (const list of lists) {
    for (const step of list) {
      yield step;
      yield* stepsIn(listsOf(step));
    }
  }
}

/** Every list directly inside a workflow, in the order in which ids are counted. */
export function topListsOf(workflow: Workflow): StepList[] {
  return [workflow.steps, ...boundaryListsOf(workflow), ...workflow.handlers.map((handler) => handler.steps)];
}

export function stepsOf(workflow: Workflow): Generator<Step> {
  return stepsIn(topListsOf(workflow));
}

export function expressionsIn(value: Value): Expression[] {
  switch (value.kind) {
    case 'expression':
      return [value];
    case 'literal':
      return [];
    case 'template':
      return value.parts.filter((part) => typeof part !== 'string');
    case 'list':
      return value.items.flatMap(expressionsIn);
    case 'map':
      return value.entries.flatMap((entry) => expressionsIn(entry.value));
  }
}

export function valuesOfHttp({ url, origins, query, headers, body, oauth2 }: Http): Value[] {
  const of = (entries: readonly Entry[] = []): Value[] => entries.map((entry) => entry.value);
  const grant = oauth2
    ? [oauth2.tokenUrl, oauth2.clientId, oauth2.clientSecret, oauth2.scope, ...of(oauth2.params)]
    : [];
  return [url, origins, ...of(query), ...of(headers), body, ...grant].filter((value) => value !== undefined);
}

export function valuesOfQueue(queue: QueueUse | undefined): Value[] {
  return [queue?.key, queue?.priority].filter((value) => value !== undefined);
}

function boundaryListsOf(boundary: Boundary): StepList[] {
  const named = boundary.catch?.byName.map((branch) => branch.steps) ?? [];
  return [...present(boundary.onTimeout), ...named, ...present(boundary.catch?.else), ...present(boundary.finally)];
}

function present(list: StepList | undefined): StepList[] {
  return list ? [list] : [];
}
