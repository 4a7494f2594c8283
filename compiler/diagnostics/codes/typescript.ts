import { error, type Wording } from '../rule.js';

/** The mistakes of a `$typescript` type. Each stands at its place in the YAML, and names the one in TypeScript. */
export const typescriptCodes = {
  'typescript-reference': error((wording: Wording) => wording),
  'typescript-export': error((wording: Wording) => wording),
  'typescript-error': error((wording: Wording) => wording),
  'typescript-not-json': error((wording: Wording) => wording),
  'typescript-unsupported': error((wording: Wording) => wording),
};
