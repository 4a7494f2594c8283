import type { Span } from '../model/source.js';
import { checkCodes } from './codes/check.js';
import { compatCodes } from './codes/compat.js';
import { httpCodes } from './codes/http.js';
import { parseCodes } from './codes/parse.js';
import { scenarioCodes } from './codes/scenario.js';
import { typecheckCodes } from './codes/typecheck.js';
import { typescriptCodes } from './codes/typescript.js';
import type { Rule, Severity, Wording } from './rule.js';

/** Every code. Each pass keeps its own in a file under `codes/`, and docs/diagnostics.md shows an example of each. */
export const catalogue = {
  ...parseCodes,
  ...typescriptCodes,
  ...checkCodes,
  ...httpCodes,
  ...typecheckCodes,
  ...compatCodes,
  ...scenarioCodes,
};

export type Code = keyof typeof catalogue;

export type Details<C extends Code> = (typeof catalogue)[C] extends Rule<infer Given> ? Given : never;

/** A mistake as a pass reports it. `locate` turns it into a `Diagnostic`. */
export interface Problem extends Wording {
  readonly code: Code;
  readonly severity: Severity;
  readonly span: Span;
}

export type Report = <C extends Code>(code: C, span: Span, details: Details<C>) => void;

export function problem<C extends Code>(code: C, span: Span, details: Details<C>): Problem {
  const rule = catalogue[code] as Rule<unknown>;
  return { code, severity: rule.severity, span, ...rule.word(details) };
}

export function reportTo(problems: Problem[]): Report {
  return (code, span, details) => {
    problems.push(problem(code, span, details));
  };
}

export function hasErrors(found: readonly { readonly severity: Severity }[]): boolean {
  return found.some(({ severity }) => severity === 'error');
}
