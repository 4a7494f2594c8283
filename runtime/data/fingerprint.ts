/**
 * A fingerprint is hex digits in two parts. The first follows from all that replay can depend on, and the second from
 * the whole definition: its descriptions, logs, durations, `http` and `schedule` too.
 */
export const replayDigits = 10;
export const fingerprintDigits = 16;

/** What tells one definition of a version from the others. */
export interface Fingerprinted {
  readonly fingerprint: string;
  /** The first part of the fingerprint of each earlier definition that the build accepted this one as an edit of. */
  readonly accepts?: readonly string[] | undefined;
}

export function replayPartOf(fingerprint: string): string {
  return fingerprint.slice(0, replayDigits);
}

/** Whether a run that is on `fingerprint` may go on under `definition` without its past being checked. */
export function covers(definition: Fingerprinted, fingerprint: string): boolean {
  const part = replayPartOf(fingerprint);
  return definition.fingerprint.startsWith(part) || definition.accepts?.includes(part) === true;
}

export function isFingerprint(text: string): boolean {
  return text.length === fingerprintDigits && /^[\da-f]+$/.test(text);
}
