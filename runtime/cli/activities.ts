import { Console } from 'node:console';
import { existsSync } from 'node:fs';
import { selectActivities } from '../activities/functions.js';
import { activityQueueSource } from '../activities/queue-users.js';
import type { ActivityFunctions } from '../client/worker.js';
import type { Program } from '../workflow/program.js';
import { loader } from './compiler.js';
import { Failure } from './failure.js';
import { callAsOwners, loadAsOwner } from './stray-errors.js';

/** The user's activities. The file may be absent where every activity is `http`, or every one of `queues`. */
export async function loadActivities(
  file: string,
  program: Program,
  queues?: readonly string[],
): Promise<ActivityFunctions> {
  if (!existsSync(file)) {
    const sourceOf = activityQueueSource(program);
    const needed = program.workflows
      .flatMap(({ activities }) => activities)
      .find((activity) => !activity.http && (!queues || queues.includes(sourceOf(activity)?.queue?.name ?? '')));
    if (!needed) return {};
    throw new Failure(
      `The activity ${needed.name} needs a function, but ${file} does not exist. ` +
        'Run "wfc stubs" to make it, or name your file with --activities.',
    );
  }

  // Stdout is for the command's result alone, whatever the activities log.
  globalThis.console = new Console(process.stderr);
  // So that the stack of an activity's error names the user's files.
  process.setSourceMapsEnabled(true);
  const { importActivities } = await loader();
  let activities: unknown;
  try {
    activities = await loadAsOwner(file, async () => {
      const exported = defaultOf(await importActivities(file));
      return typeof exported === 'function' ? exported() : exported;
    });
  } catch (error) {
    if (error instanceof Failure || process.env.WFC_DEBUG) throw error;
    throw new Failure(`${file} threw while it was loaded: ${String(error)}`);
  }
  if (typeof activities !== 'object' || activities === null) {
    throw new Failure(`The default export of ${file} must be the activities, or a function that returns them`);
  }
  try {
    selectActivities(program, program.workflows, activities, queues);
  } catch (error) {
    throw error instanceof TypeError ? new Failure(`${file}: ${error.message}`) : error;
  }
  return callAsOwners(activities, program);
}

/** To `import()`, all that `tsc` compiled to CommonJS is the default export. */
function defaultOf({ default: exported }: { default?: unknown }): unknown {
  return Object(exported).__esModule ? Object(exported).default : exported;
}
