import type { ActivityContext, ActivityFunctions } from '../client/worker.js';
import type { ActivityDeclaration } from '../data/declarations.js';
import type { Program, Workflow } from '../workflow/program.js';
import { activityQueueSource, checkQueueNames } from './queue-users.js';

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

/** The activities and the declared queues that a worker leaves to others. */
export interface LeftOut {
  readonly leftActivities: ReadonlySet<string>;
  readonly leftQueues: ReadonlySet<string>;
}

/**
 * `wanted` is the option `queues`. A queue is taken whole or not at all, so that a function which was forgotten is still
 * an error.
 */
export function selectActivities(
  program: Program,
  workflows: readonly Workflow[],
  functions: ActivityFunctions,
  wanted: readonly string[] | undefined,
): LeftOut {
  if (wanted !== undefined) checkQueueNames(program, wanted);
  const sourceOf = activityQueueSource(program);
  const queueOf = (activity: ActivityDeclaration): string | undefined => sourceOf(activity)?.queue?.name;
  const called = workflows.flatMap(({ activities }) => activities);
  const isLeft = (queue: string): boolean => {
    const own = called.filter((activity) => !activity.http && queueOf(activity) === queue);
    return wanted
      ? !wanted.includes(queue)
      : own.length > 0 && !own.some(({ name }) => findFunction(Object(functions), name));
  };
  const leftQueues = new Set(program.queues?.map(({ name }) => name).filter(isLeft));
  const taken = called.filter((activity) => {
    const queue = queueOf(activity);
    return queue === undefined ? wanted === undefined : !leftQueues.has(queue);
  });
  checkFunctions(taken, functions);
  const leftActivities = new Set(called.map(({ name }) => name));
  for (const { name } of taken) leftActivities.delete(name);
  return { leftActivities, leftQueues };
}

/** Throws if one of these has no function, so that no instance finds out halfway. */
export function checkFunctions(activities: readonly ActivityDeclaration[], functions: ActivityFunctions): void {
  const called = activities.filter((activity) => !activity.http);
  const names = new Set(called.map((activity) => activity.name));
  const missing = [...names].filter((name) => !findFunction(Object(functions), name));
  if (missing.length === 0) return;
  const subject = missing.length === 1 ? `The activity ${missing[0]} has` : `The activities ${missing.join(', ')} have`;
  throw new TypeError(`${subject} no function. "wfc stubs" adds what is missing to the activities file.`);
}
