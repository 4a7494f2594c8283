import { type Fingerprinted, replayPartOf } from '../../runtime/data/fingerprint.js';
import type { Lineage, Release } from '../model/project.js';
import { fingerprintOf, replayHashOf } from './fingerprint.js';
import { freeze } from './freeze.js';
import { editsNeedingHistory } from './needs-history.js';
import { unpatchedForms } from './unpatched.js';
import { type Definition, declarationsOf } from './uses.js';
import { oneLine, printDocument } from './yaml-text.js';

/** What the generated code says of one definition. */
export interface Identity extends Fingerprinted, Omit<Lineage, 'of'> {
  readonly accepts: readonly string[];
  /** As a frozen file, without its lineage. */
  readonly text: string;
}

export function definitionOf({ workflow, namespace }: Release): Definition {
  return { workflow, declarations: declarationsOf(namespace) };
}

/** A lineage counts only for the definition that the build wrote it for, and so not after other edits by hand than patches. */
export function identityOf(definition: Definition, lineage?: Lineage): Identity {
  const fingerprint = fingerprintOf(definition);
  const unpatched = unpatchedForms(definition.workflow).map((workflow) => replayHashOf({ ...definition, workflow }));
  const isVouched = lineage && [replayPartOf(fingerprint), ...unpatched].includes(lineage.of);
  const { accepts = [], needsHistory = [] } = isVouched ? lineage : {};
  const earlier = new Set([...accepts, ...unpatched]);
  earlier.delete(replayPartOf(fingerprint));
  return { fingerprint, accepts: [...earlier], needsHistory, text: freeze(definition) };
}

/** The identity of `current`, which the comparison has accepted as an edit of `release`. */
export function afterEdit(release: Release, current: Definition): Identity {
  const released = definitionOf(release);
  const [before, after] = [identityOf(released, release.lineage), identityOf(current)];
  const accepts = new Set([...before.accepts, replayPartOf(before.fingerprint), ...after.accepts]);
  accepts.delete(replayPartOf(after.fingerprint));
  const needsHistory = new Set([...before.needsHistory, ...editsNeedingHistory(released, current)]);
  return { ...after, accepts: [...accepts], needsHistory: [...needsHistory] };
}

export function frozenFile({ fingerprint, accepts, needsHistory, text }: Identity): string {
  if (accepts.length === 0) return text;
  return withReleaseKey(text, {
    of: replayPartOf(fingerprint),
    accepts: oneLine(accepts),
    needsHistory: needsHistory.length > 0 ? needsHistory : undefined,
  });
}

/** `text`, which is a definition as a worker saved it, as a file that may share its version number with others. */
export function recoveredFile(text: string): string {
  return withReleaseKey(text, { recovered: true });
}

/** It goes below the opening comments. */
function withReleaseKey(text: string, fields: object): string {
  return text.replace(/^(#.*\n)*/, (comments) => `${comments}${printDocument([{ 'x-release': fields }])}\n`);
}
