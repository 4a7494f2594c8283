/** Whether a file under `released/` can be deleted. */
import type { DefinitionUse } from '../../../runtime/client/engine.js';
import { canStandFor, childrenOf } from '../recovery/inputs.js';
import type { ProjectDefinition, ProjectDefinitions } from '../recovery/project-definitions.js';

export interface Need {
  /** Whether deleting the file could stall an instance that is unfinished now. */
  readonly needed: boolean;
  /** Follows the file's name. */
  readonly verdict: string;
}

/** For each file that a frozen parent needs, since the current version cannot take its place: that parent's file. */
export function parentsByFile(project: ProjectDefinitions): Map<string, string> {
  const parents = new Map<string, string>();
  for (const parent of project.all()) {
    if (parent.file === null) continue;
    for (const child of childrenOf(parent)) {
      const [met] = project
        .of(child.workflow.name.value)
        .toSorted((a, b) => b.workflow.version - a.workflow.version)
        .filter((each) => canStandFor(each, child));
      if (met?.file) parents.set(met.file, parent.file);
    }
  }
  return parents;
}

/** `uses` are those of its workflow. */
export function needOfRecovered(
  recovered: ProjectDefinition,
  uses: readonly DefinitionUse[],
  project: ProjectDefinitions,
  parent: string | undefined,
): Need {
  const { name, version } = recovered.workflow;
  // The current definition does not count: nothing keeps it from being edited.
  const served = uses.filter((use) => project.covering(use).find(({ kind }) => kind !== 'current') === recovered);
  const unknown = uses.filter((use) => use.version === version && use.fingerprint === null);
  const isOnlyOne = project.of(name.value, version).every(({ kind }) => kind === 'recovered');
  const isUnfinished = (use: DefinitionUse): boolean => use.unfinished > 0;

  if (served.some(isUnfinished)) return { needed: true, verdict: 'is needed' };
  if (parent) return { needed: true, verdict: `is needed by ${parent}` };
  if (unknown.some(isUnfinished)) return { needed: true, verdict: 'may be needed by those with no fingerprint' };
  if (isOnlyOne && uses.some((use) => use.version === null)) {
    return { needed: true, verdict: 'may be needed by those with no version yet' };
  }
  const hasFailed = [...served, ...unknown].some(({ retryable }) => retryable > 0);
  return { needed: false, verdict: `can be deleted${hasFailed ? ', unless the failed ones are to be retried' : ''}` };
}
