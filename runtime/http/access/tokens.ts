/** The file of named tokens, as the commands write it and the servers read it. */
import { createHash } from 'node:crypto';
import { type Caller, faultOfCaller } from './caller.js';

export interface StoredToken extends Caller {
  readonly sha256: string;
  readonly addedAt?: string;
}

export const defaultTokensFile = '.wfc/tokens.json';

/** The name of whoever has the token of that variable. */
export const mainTokenName = 'WFC_TOKEN';

/** A stored token is 32 random bytes, so it needs neither salt nor a slow hash. */
export function hashOf(token: string): string {
  return createHash('sha256').update(token).digest('hex');
}

/** Throws if any part is wrong. The error quotes nothing, since the file may be another that holds secrets. */
export function parseTokens(text: string): StoredToken[] {
  if (text.trim() === '') return [];
  let tokens: unknown;
  try {
    ({ tokens } = JSON.parse(text.trim()));
  } catch {
    throw new Error('it is not JSON');
  }
  if (!Array.isArray(tokens)) throw new Error('it has no list "tokens"');
  const seen = new Set<string>();
  for (const [index, token] of tokens.entries()) {
    const fault = faultOfCaller(token) ?? faultOfStored(token, seen);
    if (fault) throw new Error(`token ${index + 1} is wrong: ${fault}`);
  }
  return tokens;
}

/** With a second entry of one name or hash, a token would outlive its removal. */
function faultOfStored({ name, sha256 }: StoredToken, seen: Set<string>): string | undefined {
  if (typeof sha256 !== 'string' || !/^[\da-f]{64}$/.test(sha256)) return 'its sha256 must be 64 hexadecimal digits';
  if (seen.has(name) || seen.has(sha256)) return 'an earlier one has its name or its sha256';
  seen.add(name).add(sha256);
  return undefined;
}

export function formatTokens(tokens: readonly StoredToken[]): string {
  return `${JSON.stringify({ tokens }, null, 2)}\n`;
}
