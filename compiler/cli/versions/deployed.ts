/** The definitions that share one version number. */
import type { DefinitionUse } from '../../../runtime/client/engine.js';
import { replayPartOf } from '../../../runtime/data/fingerprint.js';
import { isInUse, type ProjectDefinition, type ProjectDefinitions } from '../recovery/project-definitions.js';

export interface Deployed extends Omit<DefinitionUse, 'workflow' | 'version'> {
  /** What the project has for it. `null` where there is no fingerprint, or no definitions folder to look in. */
  readonly definition: ProjectDefinition['kind'] | 'missing' | null;
  readonly file: string | null;
}

/** `uses` are those of one version. Gives nothing in the ordinary case: one definition, with its accepted edits. */
export function deployedOf(
  uses: readonly DefinitionUse[],
  project: ProjectDefinitions | undefined,
): Deployed[] | undefined {
  const deployed = uses.map((use): Deployed => {
    const { workflow: _workflow, version: _version, ...counts } = use;
    if (!project || use.fingerprint === null) return { ...counts, definition: null, file: null };
    const covering = project.covering(use);
    const file = covering.find((each) => each.file !== null)?.file ?? null;
    return { ...counts, definition: covering[0]?.kind ?? 'missing', file };
  });
  const isUnusual = deployed.some((each) => isLacking(each) || each.definition === 'recovered');
  return isUnusual || countDistinct(uses, project) > 1 ? deployed : undefined;
}

export function isLacking(deployed: Deployed): boolean {
  return deployed.definition === 'missing' && isInUse(deployed);
}

/** A released definition and the edits that were accepted into it count as one. */
export function countDistinct(uses: readonly DefinitionUse[], project: ProjectDefinitions | undefined): number {
  const parts = uses.flatMap((use) => {
    const frozen = project?.covering(use).find(({ kind }) => kind === 'frozen');
    return use.fingerprint === null ? [] : replayPartOf(frozen?.fingerprint ?? use.fingerprint);
  });
  return new Set(parts).size;
}
