import { printable, table } from '../../../runtime/cli/terminal.js';
import type { Exploration } from '../../../runtime/testing/scenario/explore.js';
import type { CaseResult } from '../../../runtime/testing/scenario/run-case.js';
import type { CoverageReport } from '../../scenarios/coverage.js';

export interface Outcome extends CaseResult {
  readonly millis: number;
  readonly explorations: readonly Exploration[];
}

export interface Reporter {
  /** Called as each case ends. */
  caseEnded?(outcome: Outcome): void;
  finish(outcomes: readonly Outcome[], coverage: CoverageReport): void;
}

export function hasFailed(outcome: Outcome): boolean {
  return outcome.findings.length > 0;
}

export function closingLine(outcomes: readonly Outcome[]): string {
  const failed = outcomes.filter(hasFailed).length;
  return `${outcomes.length - failed} passed, ${failed} failed`;
}

/** Why a case failed: expected against actual, and then the timeline. */
export function failureLines({ findings, timeline }: Outcome): string[] {
  const reasons = findings.flatMap(({ place, message, expected, actual }) => [
    `${place}: ${message}`,
    ...(expected === undefined ? [] : [`  expected: ${expected}`, `  actual:   ${actual}`]),
  ]);
  const story = timeline.length > 0 ? ['Timeline:', ...table(timeline).map((row) => `  ${row}`)] : [];
  return [...reasons.map(printable), ...story];
}

export function explorationLines({ explorations }: Outcome): string[] {
  const list = (steps: readonly string[]): string => (steps.length > 0 ? steps.join(', ') : 'nothing');
  return explorations
    .flatMap(({ mishap, ending, undone, leftDone }) => [
      `if ${mishap}: ${ending}`,
      `  undone: ${list(undone)}; left done: ${list(leftDone)}`,
    ])
    .map(printable);
}
