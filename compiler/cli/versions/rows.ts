import type { InstanceCount } from '../../../runtime/client/engine.js';
import { isFinal } from '../../../runtime/data/status.js';
import type { ProjectDefinitions } from '../recovery/project-definitions.js';

export interface VersionRow {
  readonly workflow: string;
  /** `null` for the instances that no worker has given a version yet. */
  readonly version: number | null;
  unfinished: number;
  /** These have ended, but `retry()` needs their version. */
  failed: number;
  /** `null` where there is no version, or no definitions folder to look in. */
  definition: 'current' | 'frozen' | 'missing' | null;
  /** The frozen file; a recovered one only if the version has no other definition. */
  file: string | null;
}

/** One for each version that the project has or that an instance is on. */
export function versionRows(counts: readonly InstanceCount[], project: ProjectDefinitions | undefined): VersionRow[] {
  const rows = new Map<string, VersionRow>();
  const rowOf = (workflow: string, version: number | null): VersionRow => {
    const key = `${workflow} ${version}`;
    const definition = project && version !== null ? 'missing' : null;
    const row = rows.get(key) ?? { workflow, version, unfinished: 0, failed: 0, definition, file: null };
    rows.set(key, row);
    return row;
  };
  for (const { workflow, kind, file } of project?.all() ?? []) {
    const row = rowOf(workflow.name.value, workflow.version);
    if (kind === 'frozen' || row.definition === 'missing') row.file = file;
    if (row.definition === 'missing') row.definition = kind === 'current' ? 'current' : 'frozen';
  }
  for (const { workflow, version, status, count } of counts) {
    if (!isFinal(status)) rowOf(workflow, version).unfinished += count;
    else if (status === 'Failed' && version !== null) rowOf(workflow, version).failed += count;
  }
  return [...rows.values()].sort((a, b) =>
    a.workflow === b.workflow ? (a.version ?? 0) - (b.version ?? 0) : a.workflow < b.workflow ? -1 : 1,
  );
}
