/**
 * A rejection or an exception that the user's code leaves behind would end the process, and every other instance's
 * activities with it. Only the commands look for these: a service's own process keeps its own handlers.
 */
import { AsyncLocalStorage } from 'node:async_hooks';
import { type ActivityFunction, findFunction } from '../activities/functions.js';
import { stderrLogger } from '../activities/logger.js';
import type { ActivityFunctions, Logger } from '../client/worker.js';
import type { Program } from '../workflow/program.js';

interface Owner {
  readonly subject: string;
  readonly logger: () => Logger;
}

/** Whose code began the work that is running. It is empty for wfc's own. */
const owners = new AsyncLocalStorage<Owner>();

/** Runs `load`, and holds `file` to account for all that it sets going. */
export function loadAsOwner<Loaded>(file: string, load: () => Promise<Loaded>): Promise<Loaded> {
  process.on('unhandledRejection', (reason) => {
    if (!logStray('left a promise to reject', reason)) throw reason;
  });
  // Node would add a warning if the promise is awaited after all.
  process.on('rejectionHandled', () => {});
  globalThis.queueMicrotask = queueOwnedMicrotask;
  return owners.run({ subject: file, logger: () => stderrLogger }, load);
}

const { queueMicrotask } = globalThis;

/** Node leaves a microtask's context before it reports the exception, so the process's handler would find no owner. */
function queueOwnedMicrotask(callback: () => void): void {
  const owned = (): void => {
    try {
      callback();
    } catch (error) {
      if (!logStray('threw where nothing could catch it', error)) throw error;
    }
  };
  queueMicrotask(typeof callback === 'function' ? owned : callback);
}

/** The same activities, with each call held to account for all that it sets going. */
export function callAsOwners(activities: ActivityFunctions, program: Program): ActivityFunctions {
  const names = new Set(program.workflows.flatMap((workflow) => workflow.activities.map(({ name }) => name)));
  const owned =
    (name: string): ActivityFunction =>
    (input, context) => {
      const subject = `The activity ${name}, at step ${context.step} of instance ${context.instanceId},`;
      // Resolved in here, since a query builder starts its work only in `then`.
      const call = (): Promise<unknown> =>
        Promise.resolve(findFunction(activities, name)?.call(activities, input, context));
      return owners.run({ subject, logger: () => context.log }, call);
    };
  return Object.fromEntries(
    [...names].filter((name) => findFunction(activities, name)).map((name) => [name, owned(name)]),
  );
}

/** For a handler of the process. Gives `false`, and logs nothing, if the user's code did not begin the work. */
export function logStray(what: string, thrown: unknown): boolean {
  const owner = owners.getStore();
  if (!owner) return false;
  const message = `${owner.subject} ${what}`;
  try {
    const at = placeOf(thrown);
    // With keys, what was thrown may quote data.
    owner.logger().error({ ...(!process.env.WFC_KEYS && { err: thrown }), ...(at && { at }) }, message);
  } catch {
    owner.logger().error(`${message}, with a value that cannot be shown`);
  }
  return true;
}

/** The top of its stack, if it has one. */
export function placeOf(thrown: unknown): string | undefined {
  const { stack, message } = Object(thrown);
  // A message of several lines may look like a stack.
  return /^\s+at (.*:\d+:\d+\)?|.*\(<anonymous>\))$/m.exec(String(stack).replace(String(message), ''))?.[1];
}
