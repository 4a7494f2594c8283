import type { Signature } from '../data/declarations.js';
import { judging } from '../data/format-1.js';
import type { Json } from '../data/json.js';
import { Stall } from './stall.js';

/**
 * The newest of one workflow's `versions` that accepts `input`. None may drop a field of it, as that would lose what
 * a caller on a newer build meant. Throws `Stall` if there is none.
 */
export function chooseVersion<Version extends { readonly signature: Signature }>(
  versions: readonly Version[],
  input: Json,
): Version {
  // The start may have been acknowledged under the rules of format 1.
  const newest = newestAccepting(versions, input) ?? judging(true, () => newestAccepting(versions, input));
  if (newest) return newest;
  const problems = versions.map(({ signature }) => `version ${signature.version}: ${problemOf(signature, input)}`);
  throw new Stall('', `No version that this worker has accepts the input (${problems.join('; ')})`);
}

function newestAccepting<Version extends { readonly signature: Signature }>(
  versions: readonly Version[],
  input: Json,
): Version | undefined {
  let newest: Version | undefined;
  for (const candidate of versions) {
    const { version } = candidate.signature;
    if (version > (newest?.signature.version ?? 0) && problemOf(candidate.signature, input) === undefined) {
      newest = candidate;
    }
  }
  return newest;
}

function problemOf(signature: Signature, input: Json): string | undefined {
  if (signature.input) return signature.input.problem(input);
  return input === null ? undefined : 'it takes no input';
}
