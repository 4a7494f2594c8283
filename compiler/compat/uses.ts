import { foldEventName } from '../../runtime/data/declarations.js';
import { carriedTypesOf } from '../model/events.js';
import type { ActivityDeclaration, ErrorDeclaration, Namespace, TypeDeclaration, Workflow } from '../model/project.js';
import type { Token } from '../model/source.js';
import type { Retry, Step } from '../model/step.js';
import type { Type } from '../model/type.js';
import type { Expression } from '../model/value.js';
import { expressionsIn, stepsOf, valuesOfQueue } from '../model/walk.js';
import { referencesOf } from '../steps/lookup.js';
import { http, partsOfBody, partsOfStart, partsOfStep, valuesIn } from './parts.js';

/** A namespace, by name. */
export interface Declarations {
  readonly types: ReadonlyMap<string, TypeDeclaration>;
  readonly errors: ReadonlyMap<string, ErrorDeclaration>;
  readonly activities: ReadonlyMap<string, ActivityDeclaration>;
  readonly workflows: ReadonlyMap<string, Workflow>;
}

/** A workflow, with what its names refer to. */
export interface Definition {
  readonly workflow: Workflow;
  readonly declarations: Declarations;
}

export function declarationsOf(namespace: Namespace): Declarations {
  return {
    types: byName(namespace.types),
    errors: byName(namespace.errors),
    activities: byName(namespace.activities),
    workflows: byName(namespace.workflows),
  };
}

export function byName<Named extends { readonly name: Token }>(list: readonly Named[]): Map<string, Named> {
  return new Map(list.map((item) => [item.name.value, item]));
}

/** The step's own policies, or else those of its activity. */
export function retryOf(step: Step, { declarations }: Pick<Definition, 'declarations'>): Retry | undefined {
  const { activity } = referencesOf(step);
  return step.retry ?? (activity && declarations.activities.get(activity.value)?.retry);
}

/** The activity of each step that calls one, by the step's id. */
export function callsOf({ workflow, declarations }: Definition): Map<string, ActivityDeclaration> {
  const calls = new Map<string, ActivityDeclaration>();
  for (const step of stepsOf(workflow)) {
    const { activity } = referencesOf(step);
    const declaration = activity && declarations.activities.get(activity.value);
    if (declaration) calls.set(step.id, declaration);
  }
  return calls;
}

/** The part of its namespace that a workflow needs, in the order of first use, so that other files cannot reorder it. */
export function usedBy(definition: Definition): Namespace {
  const used = usedInTurns(definition);
  const queued = [definition.workflow, ...used.activities].flatMap(({ queue }) => valuesOfQueue(queue));
  const names = [
    ...used.types.map(({ name }) => name.value),
    ...used.activities.flatMap(({ progress }) => referencesIn(progress)),
    ...queued.flatMap(expressionsIn).flatMap(wordsIn),
  ];
  return { ...used, types: typesReachedFrom(names, definition.declarations) };
}

/** The same without the types that only `progress` and `queue` need, which no history depends on. */
export function usedInTurns(definition: Definition): Namespace {
  const { workflow, declarations } = definition;
  const steps = [...stepsOf(workflow)];
  const references = steps.map(referencesOf);
  const called = references.flatMap(({ activity }) => activity?.value ?? []);
  const activities = lookUp(declarations.activities, called);
  const workflows = signaturesUsedBy(steps, definition);

  // An activity, a child or a reply may raise any declared error, and one that is not declared would be retried and caught otherwise.
  const receivesErrors = references.some((one) => one.activity ?? one.workflow?.child ?? one.workflow?.awaitsReply);
  const errors = lookUp(
    declarations.errors,
    receivesErrors ? [...declarations.errors.keys()].sort() : errorsNamedBy(definition).keys(),
  );

  const roots = [
    ...[workflow, ...workflows].flatMap((one) => [one.input, one.output, ...carriedTypesOf(one)]),
    ...workflow.state.map((field) => field.type),
    ...activities.flatMap((activity) => [activity.input, activity.output]),
    ...errors.map((error) => error.data),
  ];
  const expressions = [
    ...expressionsOf(workflow),
    ...activities.flatMap((one) => valuesIn({ http: http(one.http) })).flatMap(expressionsIn),
    ...workflows.flatMap((one) => (one.instanceId ? expressionsIn(one.instanceId) : [])),
  ];
  const types = typesReachedFrom([...roots.flatMap(referencesIn), ...expressions.flatMap(wordsIn)], declarations);
  return { types, errors, activities, workflows };
}

function typesReachedFrom(roots: readonly string[], { types }: Declarations): TypeDeclaration[] {
  const names = new Set(roots);
  for (const name of names) {
    for (const reference of referencesIn(types.get(name)?.type)) names.add(reference);
  }
  return lookUp(types, names);
}

/** The declared errors that the workflow's own text names, each with the first step that does. */
export function errorsNamedBy({ workflow, declarations }: Definition): Map<string, Step | undefined> {
  const named = new Map<string, Step | undefined>();
  const add = (names: readonly string[], step?: Step): void => {
    for (const name of names) if (declarations.errors.has(name) && !named.has(name)) named.set(name, step);
  };
  for (const step of stepsOf(workflow)) {
    const { activity: called, error, words: own = [] } = referencesOf(step);
    const activity = called && declarations.activities.get(called.value);
    const retry = step.retry ?? activity?.retry;
    const tokens = [
      ...(error ? [error] : []),
      ...(step.catch?.byName.map((clause) => clause.name) ?? []),
      ...(retry?.flatMap(({ only = [], except = [] }) => [...only, ...except]) ?? []),
      ...(activity?.http?.errors.map((entry) => entry.error) ?? []),
    ];
    const words = valuesIn(partsOfStep(step)).flatMap(expressionsIn).flatMap(wordsIn);
    add([...tokens.map((token) => token.value), ...words, ...own], step);
  }
  add(workflow.catch?.byName.map((clause) => clause.name.value) ?? []);
  return named;
}

export function expressionsOf(workflow: Workflow): Expression[] {
  return [
    ...valuesIn({ ...partsOfStart(workflow), ...partsOfBody(workflow) }),
    ...workflow.state.map((field) => field.initial),
    ...[...stepsOf(workflow)].flatMap((step) => valuesIn(partsOfStep(step))),
  ].flatMap(expressionsIn);
}

/** The other workflows that it runs, sends to or asks, each with only the events and requests that it names. */
function signaturesUsedBy(steps: readonly Step[], { workflow, declarations }: Definition): Workflow[] {
  const sent = new Map<string, Set<string>>();
  for (const step of steps) {
    const { workflow: other } = referencesOf(step);
    if (!other) continue;
    const events = sent.get(other.name.value) ?? new Set();
    if (other.event) events.add(foldEventName(other.event.value));
    sent.set(other.name.value, events);
  }
  sent.delete(workflow.name.value);
  return lookUp(declarations.workflows, sent.keys()).map(({ name, input, output, instanceId, events }) => ({
    name,
    version: 1,
    input,
    output,
    instanceId,
    events: events.filter((event) => sent.get(name.value)?.has(foldEventName(event.name.value))),
    state: [],
    handlers: [],
    steps: [],
    stopOnUndoFailure: false,
  }));
}

function lookUp<Declared>(declared: ReadonlyMap<string, Declared>, names: Iterable<string>): Declared[] {
  return [...new Set(names)].flatMap((name) => declared.get(name) ?? []);
}

/** Every name that a cast could hold, and more: one declaration too many does no harm. */
function wordsIn(expression: Expression): string[] {
  return expression.code.match(/[\p{ID_Continue}$\u200c\u200d]+/gu) ?? [];
}

function referencesIn(type: Type | undefined): string[] {
  switch (type?.kind) {
    case 'reference':
      return [type.name];
    case 'array':
      return referencesIn(type.item);
    case 'record':
      return [type.key, type.value].flatMap(referencesIn);
    case 'union':
      return type.members.flatMap(referencesIn);
    case 'object':
      return type.fields.flatMap((field) => referencesIn(field.type));
    default:
      return [];
  }
}
