// What the generated file of a current workflow imports, to tell its definition. It is not public.
import { sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex, utf8ToBytes } from '@noble/hashes/utils.js';
import { fingerprintDigits } from '../data/fingerprint.js';
import { type FrozenError, type FrozenParts, frozenText, inOrderOfName } from '../data/frozen-text.js';

export function withErrors(errors: readonly FrozenError[], parts: FrozenParts): string {
  return frozenText(parts, inOrderOfName(errors));
}

const fingerprints = new WeakMap<() => string, string>();

/** What compiler/compat/fingerprint.ts gives for the definition. */
export function fingerprintOf(replayPart: string, definition: () => string): string {
  let fingerprint = fingerprints.get(definition);
  if (fingerprint === undefined) {
    fingerprint = (replayPart + bytesToHex(sha256(utf8ToBytes(definition())))).slice(0, fingerprintDigits);
    fingerprints.set(definition, fingerprint);
  }
  return fingerprint;
}
