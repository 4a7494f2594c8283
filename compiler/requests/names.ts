import { mayOverlap } from '../compat/overlap.js';
import { type Definition, expressionsOf } from '../compat/uses.js';
import { traitsOf } from '../emit/expressions/traits.js';
import { eventOf } from '../model/events.js';
import type { Token } from '../model/source.js';
import type { Step } from '../model/step.js';
import type { Type } from '../model/type.js';
import { stepsIn, stepsOf } from '../model/walk.js';
import { assignmentsBy, joinOf, kindOf, referencesOf, variablesOf, waitOf } from '../steps/lookup.js';
import { rootOf } from './conditions.js';
import type { Known } from './known.js';
import { type Constant, falsy, not, only, truthy, type Values } from './values.js';

type Lists = readonly (readonly Step[])[];

/** These give another value at each use, or in each block. */
const restless = new Set(['now', 'uuid', 'random', 'workflow', 'error', 'outcome']);

/** Whether only an assignment or a new binding changes what a name gives. */
export function steadinessIn({ workflow }: Definition): (name: string) => boolean {
  if (!traitsOf(expressionsOf(workflow)).keepsLiveValues) return (name) => !restless.has(name);
  // A variable may be another name for `state`, or a function that reads it.
  const steps = [...stepsOf(workflow)];
  const unsafe = steps.flatMap((step) => [...variablesOf(step), ...(step.as && !givesData(step) ? [step.as] : [])]);
  const names = new Set([...restless, ...unsafe.map(({ value }) => value)]);
  return (name) => !names.has(name);
}

function givesData(step: Step): boolean {
  return waitOf(step) !== undefined || joinOf(step) !== undefined;
}

export function namesSetIn(lists: Lists): Set<string> {
  return new Set([...stepsIn(lists)].flatMap(assignmentsBy).map(({ key }) => rootOf(key.value)));
}

/** Those that the steps set or bind. */
export function namesChangedIn(lists: Lists): Set<string> {
  const bound = [...stepsIn(lists)].flatMap((step) => [...variablesOf(step), ...(step.as ? [step.as] : [])]);
  return new Set([...namesSetIn(lists), ...bound.map(({ value }) => value)]);
}

/** Adds what the `as` of a wait holds once it has taken `event`. */
export function afterTaking(known: Known, step: Step, event: Token, definition: Definition): Known | undefined {
  const declared = eventOf(definition.workflow, event.value);
  if (!step.as || !declared) return known;
  const name = step.as.value;
  const subject = { key: name, names: [name] };
  if (
    kindOf(step)
      .compare.result?.(step)
      .some((result) => result.of === 'event' && result.withName)
  ) {
    return known.narrow(subject, truthy)?.narrow({ ...subject, key: `${name}.name` }, only(declared.name.value));
  }
  return known.narrow(subject, valuesOfType(declared.payload, event, definition));
}

/** Adds what the `as` of any other operation holds once that has succeeded. */
export function afterResult(known: Known, step: Step, definition: Definition): Known | undefined {
  if (!step.as) return known;
  const activity = definition.declarations.activities.get(referencesOf(step).activity?.value ?? '');
  const values = activity?.output ? valuesOfType(activity.output, step.as, definition) : not(only(undefined));
  return known.narrow({ key: step.as.value, names: [step.as.value] }, values);
}

/** With no type, the value is `null`. */
function valuesOfType(type: Type | undefined, { span }: Token, { declarations }: Definition): Values {
  if (!type) return only(null);
  const mayBe = (value: Constant): boolean =>
    value !== undefined && mayOverlap({ type, declarations }, { type: { kind: 'literal', value, span }, declarations });
  return not(only(...falsy.listed.filter((value) => !mayBe(value))));
}
