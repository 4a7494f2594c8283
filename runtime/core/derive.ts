/** Values that follow from a run's id and a step's key. Running instances depend on them: they must never change. */
import { sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex, utf8ToBytes } from '@noble/hashes/utils.js';

export function idempotencyKey(runId: string, key: string): string {
  return asUuid(digest('call', runId, key));
}

export function childId(runId: string, key: string): string {
  return asUuid(digest('child', runId, key));
}

export function requestId(runId: string, key: string): string {
  return asUuid(digest('request', runId, key));
}

/** `draw` counts the values that the step has already asked for. */
export function derivedUuid(runId: string, key: string, draw: number): string {
  return asUuid(digest('uuid', runId, key, draw));
}

/** From 0 up to, but not including, 1. */
export function derivedRandom(runId: string, key: string, draw: number): number {
  return Number.parseInt(digest('random', runId, key, draw).slice(0, 13), 16) / 2 ** 52;
}

function digest(...parts: (string | number)[]): string {
  return bytesToHex(sha256(utf8ToBytes(JSON.stringify(parts))));
}

/** Marked as version 4, the one that other systems' validators accept. */
function asUuid(hex: string): string {
  const variant = (8 + (Number.parseInt(hex.charAt(16), 16) % 4)).toString(16);
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-4${hex.slice(13, 16)}-${variant}${hex.slice(17, 20)}-${hex.slice(20, 32)}`;
}
