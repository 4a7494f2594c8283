import { NotSupported } from '../client/not-supported.js';
import type { Program } from '../workflow/program.js';
import type { WorkerSettings } from './worker-settings.js';

/** One function serves every version, so it has `db` if any of them says so. */
export function transactionalActivities({ workflows }: Program): Set<string> {
  return new Set(
    workflows.flatMap(({ activities }) => activities.flatMap((each) => (each.transactional ? each.name : []))),
  );
}

export function refuseTransactional(engine: string, { program, workflows, leftActivities }: WorkerSettings): void {
  const names = transactionalActivities(program);
  for (const { name, http } of workflows.flatMap(({ activities }) => activities)) {
    if (http || !names.has(name) || leftActivities.has(name)) continue;
    throw new NotSupported(`${engine} cannot run the transactional activity ${name}, which needs PostgreSQL.`);
  }
}
