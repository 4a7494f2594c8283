/** What the passes ask of a step, answered from its definition. */
import type { Token } from '../model/source.js';
import type { Kind, Step } from '../model/step.js';
import type { Entry, Value } from '../model/value.js';
import type { Editable, Iteration, JumpTarget, References, StepDefinition } from './definition.js';
import type { Field } from './fields.js';
import { stepDefinitions } from './registry.js';

/** A field of any type, with the property that holds it. */
export interface StepField extends Field<unknown> {
  readonly property: string;
  readonly editable: Editable | undefined;
}

/** Its parts take any step, and are given only those of its kind. */
type AnyDefinition = StepDefinition<{ readonly kind: Kind }>;

interface Registered {
  readonly definition: AnyDefinition;
  readonly fields: readonly StepField[];
}

export const kindNames: readonly Kind[] = stepDefinitions.map(({ kind }) => kind);

const registered = Object.fromEntries(
  stepDefinitions.map((definition) => [definition.kind, register(definition)]),
) as Record<Kind, Registered>;

function register(definition: AnyDefinition): Registered {
  const fields: Record<string, Field<unknown>> = definition.parse.fields;
  const editable: Partial<Record<string, Editable>> = definition.compare.editable;
  return {
    definition,
    fields: Object.entries(fields).map(([property, field]) => ({ ...field, property, editable: editable[property] })),
  };
}

export function isKind(key: string): key is Kind {
  return Object.hasOwn(registered, key);
}

export function kindOf({ kind }: { readonly kind: Kind }): AnyDefinition {
  return registered[kind].definition;
}

export function fieldsOf({ kind }: { readonly kind: Kind }): readonly StepField[] {
  return registered[kind].fields;
}

export function fieldAt(step: { readonly kind: Kind }, key: string): StepField | undefined {
  return fieldsOf(step).find((field) => field.key === key);
}

/** What the step holds in one of its fields, if anything. */
export function heldIn(step: Step, { property }: StepField): unknown {
  return Reflect.get(step, property);
}

export function valuesAt(step: Step, field: StepField | undefined): readonly Value[] {
  const held = field?.values && heldIn(step, field);
  return (held !== undefined && field?.values?.of(held)) || [];
}

export function listsAt(step: Step, field: StepField): readonly (readonly Step[])[] {
  const held = field.lists && heldIn(step, field);
  return (held !== undefined && field.lists?.of(held)) || [];
}

/** The values of a step, without those of its modifiers or of the steps inside it. */
export function ownValuesOf(step: Step): Value[] {
  return fieldsOf(step).flatMap((field) => valuesAt(step, field));
}

export function referencesOf(step: Step): References {
  return kindOf(step).references(step);
}

export function declarationsBy(step: Step): readonly Entry[] {
  const { scope } = kindOf(step);
  return scope.is === 'declaration' ? scope.entries(step) : [];
}

export function assignmentsBy(step: Step): readonly Entry[] {
  const { scope } = kindOf(step);
  return scope.is === 'assignment' ? scope.entries(step) : [];
}

export function iterationOf(step: Step): Iteration | undefined {
  const { scope } = kindOf(step);
  return scope.is === 'iteration' ? scope.iteration(step) : undefined;
}

/** Whether the names that its steps bind stay visible after it. */
export function isBlock(step: Step): boolean {
  return kindOf(step).scope.is === 'block';
}

/** The variables that the step itself declares, apart from its `as`. */
export function variablesOf(step: Step): Token[] {
  const { item, index } = iterationOf(step) ?? {};
  return [...declarationsBy(step).map(({ key }) => key), item, index].filter((token) => token !== undefined);
}

export function waitOf(step: Step): 'event' | 'condition' | 'time' | 'result' | undefined {
  const { flow } = kindOf(step);
  return flow.is === 'operation' ? flow.waitsFor(step) : undefined;
}

export function countsAttempts(step: Step): boolean {
  const { flow } = kindOf(step);
  return flow.is === 'operation' && flow.countsAttempts === true;
}

export function jumpOf(step: { readonly kind: Kind }): JumpTarget | undefined {
  const { flow } = kindOf(step);
  return flow.is === 'jump' ? flow.to : undefined;
}

export function jumpsInLoop(step: { readonly kind: Kind }): boolean {
  const to = jumpOf(step);
  return to === 'afterLoop' || to === 'nextIteration';
}

/** The message that it fails with, or the error that it raises again. */
export function reasonOf(step: Step): Value | undefined {
  const { flow } = kindOf(step);
  return flow.is === 'raise' ? flow.reason(step) : undefined;
}

export function loopConditionOf(step: Step): Value | undefined {
  const { flow } = kindOf(step);
  return flow.is === 'loop' ? flow.condition(step) : undefined;
}

export function isConcurrentLoop(step: Step): boolean {
  const { flow } = kindOf(step);
  return flow.is === 'loop' && flow.isConcurrent(step);
}

/** Which of its branches it waits for, if it has any. */
export function joinOf(step: Step): 'all' | 'first' | undefined {
  const { flow } = kindOf(step);
  return flow.is === 'branches' ? flow.endsWith : undefined;
}
