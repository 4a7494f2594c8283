import type { ActivityContext, ActivityFunctions } from '../client/worker.js';
import type { Program, Workflow } from '../workflow/program.js';

export type ActivityFunction = (input: unknown, context: ActivityContext) => unknown;

/** The method called `name`, own or of a class, unless it is one that every object has. */
export function findFunction(functions: ActivityFunctions, name: string): ActivityFunction | undefined {
  const found = Reflect.get(functions, name);
  if (typeof found !== 'function') return undefined;
  const inherited = name === 'constructor' ? Object.getPrototypeOf(functions)?.constructor : Reflect.get({}, name);
  // Another realm has its own `valueOf`, with the same text.
  const isInherited = found === inherited || (name !== 'constructor' && inherited && `${found}` === `${inherited}`);
  return isInherited ? undefined : found;
}

/** Every version of the workflows that a worker's `workflows` option names. */
export function selectWorkflows(program: Program, names: readonly string[] | undefined): readonly Workflow[] {
  if (!names) return program.workflows;
  const known = new Set(program.workflows.map((workflow) => workflow.signature.name));
  const unknown = names.find((name) => !known.has(name));
  if (unknown !== undefined) {
    throw new TypeError(`There is no workflow ${JSON.stringify(unknown)}. This build has ${[...known].join(', ')}.`);
  }
  return program.workflows.filter((workflow) => names.includes(workflow.signature.name));
}

/** Throws if an activity that the workflows call has no function, so that no instance finds out halfway. */
export function checkFunctions(workflows: readonly Workflow[], functions: ActivityFunctions): void {
  const called = workflows.flatMap((workflow) => workflow.activities).filter((activity) => !activity.http);
  const names = new Set(called.map((activity) => activity.name));
  const missing = [...names].filter((name) => !findFunction(Object(functions), name));
  if (missing.length === 0) return;
  const subject = missing.length === 1 ? `The activity ${missing[0]} has` : `The activities ${missing.join(', ')} have`;
  throw new TypeError(`${subject} no function. "wfc stubs" adds what is missing to the activities file.`);
}
