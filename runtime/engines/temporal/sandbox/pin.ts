import { patched, workflowInfo } from '@temporalio/workflow';
import { chooseVersion } from '../../../core/choose-version.js';
import { replayPartOf } from '../../../data/fingerprint.js';
import type { Json } from '../../../data/json.js';
import type { Workflow } from '../../../workflow/program.js';
import { definitionFor, otherDefinition } from '../../delegated/versions.js';

/**
 * The definition of a run, and the first part of the fingerprint that it began on. Both are recorded as patch markers,
 * which replay can read at once, though only by guessing them, and Temporal can search by.
 */
export function pin(versions: readonly Workflow[], input: Json): { workflow: Workflow; fingerprint?: string } {
  const candidates = workflowInfo().unsafe.isReplaying ? versions : [chooseVersion(versions, input)];
  const first = candidates.find(({ signature }) => patched(`version:${signature.version}`));
  if (!first) {
    throw new Error('This worker lacks the version that the instance is on. Deploy its frozen file under released/.');
  }
  if (!patched('format:2')) return { workflow: first };

  const definitions = candidates.filter(({ signature }) => signature.version === first.signature.version);
  const known = definitions.flatMap(({ fingerprint, accepts = [] }) => [replayPartOf(fingerprint), ...accepts]);
  const fingerprint = known.find((part) => patched(`definition:${part}`));
  const workflow = fingerprint && definitionFor(definitions, fingerprint);
  if (!workflow) throw otherDefinition(first);
  return { workflow, fingerprint };
}
