/** The code of `http` activities is loaded only by a worker that has one. */
import type { Workflow } from '../workflow/program.js';

let loading: Promise<typeof import('./http.js')> | undefined;

export function loadHttp(): NonNullable<typeof loading> {
  loading ??= import('./http.js');
  return loading;
}

/** For a worker's start, so that a file that cannot be loaded fails that, and no instance. */
export async function loadHttpFor(workflows: readonly Workflow[]): Promise<void> {
  if (workflows.some(({ activities }) => activities.some(({ http }) => http))) await loadHttp();
}
