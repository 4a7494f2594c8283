import type { InstanceDescription } from '../../client/engine.js';
import { formatDuration } from '../../data/duration.js';
import { describeHold } from '../held.js';
import { isSameJson, matches } from '../matching.js';
import type { Expectation, ExpectedCall, Finding } from './case.js';
import type { Attempt } from './mock-activities.js';
import { show } from './show.js';

export interface Observed {
  readonly description: InstanceDescription;
  readonly elapsed: number;
  readonly attempts: readonly Attempt[];
}

export function compare(expectation: Expectation, { description, elapsed, attempts }: Observed): Finding[] {
  const { place, stage, output, state, error, waitingFor, calls } = expectation;
  const findings: Finding[] = [];
  const differs = (subject: string, expected: string, actual: string): void => {
    findings.push({ place, message: `${subject} is not as expected`, expected, actual });
  };

  const status = expectation.status ?? (output === undefined ? undefined : 'Completed');
  if (status !== undefined && status !== description.status) differs('The status', status, explain(description));
  else if (output !== undefined && description.status !== 'Completed') {
    differs('The output', show(output), `none, as it is ${explain(description)}`);
  } else if (output !== undefined && !isSameJson(output, description.output)) {
    differs('The output', show(output), show(description.output));
  }
  if (stage !== undefined && stage !== description.stage) differs('The stage', show(stage), show(description.stage));
  if (state !== undefined && !matches(state, description.state)) {
    differs('The state', show(state), show(description.state));
  }
  if (error !== undefined && !matches(error, description.error)) {
    differs('The error', show(error), description.error ? show(description.error) : 'none');
  }
  if (waitingFor !== undefined && !matches(waitingFor, description.waitingFor)) {
    differs('What it waits for', show(waitingFor), show(description.waitingFor));
  }
  if (expectation.elapsed !== undefined && expectation.elapsed !== elapsed) {
    differs('The elapsed time', formatDuration(expectation.elapsed), formatDuration(elapsed));
  }
  if (calls) findings.push(...compareCalls(place, calls, attempts));
  return findings;
}

/** The status, and why. */
export function explain(description: InstanceDescription): string {
  const { status, error, waitingFor } = description;
  if (status === 'Held') return `Held ${describeHold(description)}`;
  if (error && (status === 'Failed' || status === 'Stalled')) return `${status} (${error.name}: ${error.message})`;
  const waits = new Set(waitingFor.map(({ kind, step, name }) => `${kind} ${name ?? step}`));
  return waits.size > 0 ? `${status} (waiting for ${[...waits].slice(0, 5).join(', ')})` : status;
}

function compareCalls(place: string, expected: readonly ExpectedCall[], made: readonly Attempt[]): Finding[] {
  let index = 0;
  while (fits(expected[index], made[index])) index++;
  const [wanted, found] = [expected[index], made[index]];
  if (!wanted && !found) return [];
  const message = `Call ${index + 1} is not as expected: ${describe(found)} in place of ${describe(wanted)}`;
  return [{ place, message, expected: namesAround(expected, index), actual: namesAround(made, index) }];
}

function fits(wanted: ExpectedCall | undefined, found: Attempt | undefined): boolean {
  if (!wanted || !found || wanted.activity !== found.activity) return false;
  return wanted.input === undefined || matches(wanted.input, found.input);
}

function describe(call: ExpectedCall | undefined): string {
  if (!call) return 'no call';
  return (call.input ?? null) === null ? call.activity : `${call.activity} ${show(call.input)}`;
}

function namesAround(calls: readonly ExpectedCall[], index: number): string {
  const [from, to] = [Math.max(0, index - 10), index + 10];
  const names = calls.slice(from, to).map((call) => call.activity);
  return `[${[...(from > 0 ? ['…'] : []), ...names, ...(to < calls.length ? ['…'] : [])].join(', ')}]`;
}
