import { Failure } from '../../../runtime/cli/failure.js';
import type { DefinitionUse, Engine } from '../../../runtime/client/engine.js';
import { NotSupported } from '../../../runtime/client/not-supported.js';
import { isFingerprint, replayPartOf } from '../../../runtime/data/fingerprint.js';
import { quote } from '../../../runtime/data/words.js';
import { RemoteError } from '../../../runtime/engines/remote/errors.js';
import { checkProject } from '../../check/index.js';
import { definitionOf, identityOf } from '../../compat/lineage.js';
import type { Definition } from '../../compat/uses.js';
import { parseProject } from '../../parse/index.js';

export interface SavedUse extends DefinitionUse {
  readonly version: number;
  readonly fingerprint: string;
  readonly savedAt: string;
}

export interface SavedDefinition extends Definition {
  /** As a frozen file. */
  readonly text: string;
  /** That of `text`. Another release of wfc may have saved it with another second part. */
  readonly fingerprint: string;
}

export function isSaved(use: DefinitionUse): use is SavedUse {
  return use.savedAt !== null && use.fingerprint !== null && use.version !== null;
}

/** Throws `NotSupported` for a server that keeps no definitions. */
export async function definitionUses(engine: Engine): Promise<DefinitionUse[]> {
  try {
    return await engine.definitions();
  } catch (error) {
    if (!(error instanceof RemoteError) || error.status !== 404) throw error;
    throw new NotSupported(`The server has no saved definitions to give. It may run an older wfc: ${error.message}`);
  }
}

/** Nothing that the database or the server says is trusted: the text is checked, and written afresh from its model. */
export async function readSaved(engine: Engine, use: SavedUse): Promise<SavedDefinition> {
  const refuse = (fault: string): Failure =>
    new Failure(
      `Nothing was recovered: the saved definition ${quote(String(use.fingerprint))} of ` +
        `${quote(String(use.workflow))} version ${use.version} ${fault}.`,
    );
  if (!isFingerprint(use.fingerprint)) throw refuse('has no valid fingerprint');
  const saved = await engine.definitionText(use.fingerprint);
  if (typeof saved !== 'string') throw refuse('has no text');

  const sources = { root: '', files: new Map([['released/saved.yaml', saved]]), read: () => undefined };
  const { project, problems } = checkProject(parseProject(sources));
  const error = problems.find(({ severity }) => severity === 'error');
  const [release] = project.released;
  if (error || !release) throw refuse(`cannot be read${error ? `: ${error.message}` : ''}`);
  const { name, version } = release.workflow;
  if (name.value !== use.workflow || version !== use.version) throw refuse(`holds version ${version} of ${name.value}`);

  const definition = definitionOf(release);
  const { fingerprint, text } = identityOf(definition);
  if (replayPartOf(fingerprint) !== replayPartOf(use.fingerprint)) throw refuse('does not match its fingerprint');
  return { ...definition, fingerprint, text };
}
