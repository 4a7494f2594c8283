import type { ActivityDeclaration, QueueUse } from '../data/declarations.js';
import { InvalidData } from '../data/errors.js';
import type { Program } from '../workflow/program.js';

/**
 * By name, the one among the versions of each activity or workflow whose `queue` applies to all of them: the current
 * one, or else a frozen one whose queue is still declared.
 */
export function queueUsers<User extends { readonly name: string; readonly queue?: QueueUse }>(
  { queues = [] }: Program,
  users: readonly User[],
): Map<string, User> {
  const found = new Map<string, User>();
  for (const user of users) {
    const { name, queue } = user;
    if (!queues.some((declared) => declared.name === queue?.name)) continue;
    if (!found.has(name) || !queue?.isFrozen) found.set(name, user);
  }
  return found;
}

export function queuedActivities(program: Program): Map<string, ActivityDeclaration> {
  return queueUsers(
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
