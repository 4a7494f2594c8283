import type { Case, Finding } from './case.js';
import { explain } from './expectation.js';
import { type Performance, play } from './play.js';
import { narrate, timelineOf } from './timeline.js';
import type { Bench } from './world.js';

export interface CaseResult {
  readonly scenario: Case;
  /** Empty if it passed. */
  readonly findings: readonly Finding[];
  /** Of the run that failed. */
  readonly timeline: readonly (readonly string[])[];
}

/** Runs a case, and if it passes runs it again with a replay before every turn, which must make no difference. */
export async function runCase(bench: Bench, scenario: Case): Promise<CaseResult> {
  const first = await play(bench, scenario);
  if (first.findings.length > 0) return { scenario, findings: first.findings, timeline: timelineOf(first.moments) };

  const second = await play(bench, scenario, { forgetful: true });
  const difference = differenceBetween(first, second);
  if (!difference) return { scenario, findings: [], timeline: [] };
  const message = "The case went another way when the worker's memory was dropped after every event, as in a crash";
  return {
    scenario,
    findings: [{ place: scenario.place, message, ...difference }],
    timeline: timelineOf(second.moments),
  };
}

function differenceBetween(first: Performance, second: Performance): { expected: string; actual: string } | undefined {
  for (let index = 0; index < Math.max(first.moments.length, second.moments.length); index++) {
    const [one, other] = [first.moments[index], second.moments[index]];
    if (JSON.stringify(one) === JSON.stringify(other)) continue;
    const [expected = '', actual = ''] = [one, other].map((moment, run) => {
      if (moment) return narrate(moment) ?? moment.event.type;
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
