import type { Case, Finding } from './case.js';
import type { TestSetup } from './environment.js';
import { explain } from './expectation.js';
import { type RunRecord, runScript } from './run-script.js';
import { describeEntry, timelineOf } from './timeline.js';

export interface CaseResult {
  readonly scenario: Case;
  /** Empty if it passed. */
  readonly findings: readonly Finding[];
  /** Of the run that failed. */
  readonly timeline: readonly (readonly string[])[];
}

/** Runs a case, and if it passes runs it again with a replay before every turn, which must make no difference. */
export async function runCase(setup: TestSetup, scenario: Case): Promise<CaseResult> {
  const first = await runScript(setup, scenario);
  if (first.findings.length > 0) return { scenario, findings: first.findings, timeline: timelineOf(first.entries) };

  const second = await runScript(setup, scenario, { replaysEachTurn: true });
  const difference = differenceBetween(first, second);
  if (!difference) return { scenario, findings: [], timeline: [] };
  const message = "The case went another way when the worker's memory was dropped after every event, as in a crash";
  return {
    scenario,
    findings: [{ place: scenario.place, message, ...difference }],
    timeline: timelineOf(second.entries),
  };
}

function differenceBetween(first: RunRecord, second: RunRecord): { expected: string; actual: string } | undefined {
  for (let index = 0; index < Math.max(first.entries.length, second.entries.length); index++) {
    const [one, other] = [first.entries[index], second.entries[index]];
    if (JSON.stringify(one) === JSON.stringify(other)) continue;
    const [expected = '', actual = ''] = [one, other].map((entry, run) => {
      if (entry) return describeEntry(entry) ?? entry.event.type;
      const { description } = run === 0 ? first : second;
      return `nothing more${description ? `: ${explain(description)}` : ''}`;
    });
    return { expected, actual };
  }
  if (JSON.stringify(first.attempts) !== JSON.stringify(second.attempts)) {
    return { expected: `${first.attempts.length} calls`, actual: `${second.attempts.length} calls, or other ones` };
  }
  const [expected, actual] = [JSON.stringify(first.description), JSON.stringify(second.description)];
  return expected === actual ? undefined : { expected, actual };
}
