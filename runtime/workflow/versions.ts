import type { ScheduleDeclaration } from '../data/declarations.js';
import type { Workflow } from './program.js';

/** Each workflow's versions, the newest first, by its name. */
export function versionsByName(workflows: readonly Workflow[]): Map<string, Workflow[]> {
  const byName = new Map<string, Workflow[]>();
  for (const workflow of workflows.toSorted((one, other) => other.signature.version - one.signature.version)) {
    const { name } = workflow.signature;
    byName.set(name, [...(byName.get(name) ?? []), workflow]);
  }
  return byName;
}

/** Only the newest version's schedule counts. */
export function schedulesOf(workflows: readonly Workflow[]): [string, ScheduleDeclaration | undefined][] {
  return [...versionsByName(workflows)].map(([name, [newest]]) => [name, newest?.schedule]);
}
