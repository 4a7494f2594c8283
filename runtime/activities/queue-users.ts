import type { ActivityDeclaration, QueueUse } from '../data/declarations.js';
import { InvalidData } from '../data/errors.js';
import type { Program } from '../workflow/program.js';

/** For one version of an activity or a workflow: the version whose `queue` applies to it, if any does. */
export type QueueSource<User> = (user: User) => User | undefined;

/** The current version's queue holds for all. Where that has none, a frozen one keeps its own for as long as it is declared. */
export function queueSource<User extends { readonly name: string; readonly queue?: QueueUse }>(
  { queues = [] }: Program,
  users: readonly User[],
): QueueSource<User> {
  const declared = new Set(queues.map(({ name }) => name));
  const isQueued = ({ queue }: User): boolean => queue !== undefined && declared.has(queue.name);
  const current = new Map(
    users.filter((user) => isQueued(user) && !user.queue?.isFrozen).map((user) => [user.name, user]),
  );
  return (user) => current.get(user.name) ?? (isQueued(user) ? user : undefined);
}

export function activityQueueSource(program: Program): QueueSource<ActivityDeclaration> {
  return queueSource(
    program,
    program.workflows.flatMap(({ activities }) => activities),
  );
}

/** Checks a worker's `queues` option. */
export function checkQueueNames({ queues = [] }: Program, names: readonly string[]): void {
  if (!Array.isArray(names)) throw new InvalidData('queues must be a list of names');
  const known = queues.map(({ name }) => name);
  const unknown = names.findIndex((name) => !known.includes(name));
  if (unknown < 0) return;
  throw new TypeError(
    `There is no queue ${JSON.stringify(names[unknown])}. This build has ${known.join(', ') || 'none'}.`,
  );
}
