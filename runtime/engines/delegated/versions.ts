import { NotSupported } from '../../client/not-supported.js';
import { covers } from '../../data/fingerprint.js';
import type { Workflow } from '../../workflow/program.js';

/** Of one version's definitions, the one that a run with this fingerprint goes on under. */
export function definitionFor(definitions: readonly Workflow[], fingerprint: string | undefined): Workflow | undefined {
  if (fingerprint === undefined) return definitions[0];
  return definitions.find((definition) => covers(definition, fingerprint));
}

/** These engines cannot show that other code gives a run the same past, so no other code may take it on. */
export function otherDefinition({ signature: { name, version } }: Workflow): Error {
  return new Error(
    `The instance began on another definition of version ${version} of ${name}, and the build did not accept this ` +
      'one as an edit of it. Restore that definition from version control, run `wfc release`, and make the edit again.',
  );
}

/** Their replay evaluates everything again, where SQLite and PostgreSQL read from history what a value decided. */
export function refuseEditsNeedingHistory(engine: string, workflows: readonly Workflow[]): void {
  for (const { signature, needsHistory = [] } of workflows) {
    if (needsHistory.length === 0) continue;
    throw new NotSupported(
      `${engine} cannot take running instances of ${signature.name} version ${signature.version} through this edit: ` +
        `${needsHistory.join('; ')}. Restore its frozen file from version control and raise the version. If no instance ` +
        'from before the edit is running, delete `x-release` from the frozen file instead.',
    );
  }
}
