import { formatDuration } from '../../data/duration.js';
import { effectUnknown } from '../../data/status.js';
import type { Case, ScriptLine } from './case.js';
import type { TestSetup } from './environment.js';
import { explain } from './expectation.js';
import { isHoldByMishap, type RunOptions, type RunRecord, runScript } from './run-script.js';
import { show } from './show.js';
import type { TimelineEntry } from './timeline.js';

/** Where a step stands in its definition. */
export interface StepPlace {
  /** The ids of the steps whose bodies hold it. */
  readonly within: readonly string[];
  /** Whether it belongs to an undo. */
  readonly undoes: boolean;
}

export type Outline = (workflow: string, step: string) => StepPlace | undefined;

/** A case run again with one thing going wrong. */
export interface Exploration {
  readonly mishap: string;
  readonly ending: string;
  /** The keys of the steps whose undos ran. */
  readonly undone: readonly string[];
  /** The keys of the calls and asks that succeeded, or may have, and were not undone. */
  readonly leftDone: readonly string[];
}

/** Reruns a case with each of its calls failing for good, each event and request withheld, and a cancel at each wait or hold. */
export async function explore(setup: TestSetup, scenario: Case, outline: Outline): Promise<Exploration[]> {
  const waits = new Set<string>();
  const holds = new Set<string>();
  const baseline = await runScript(setup, scenario, {
    cancelsAt({ waitingFor }) {
      for (const { kind, step } of waitingFor) if (kind !== 'activity') (kind === 'held' ? holds : waits).add(step);
      return false;
    },
  });
  const explorations: Exploration[] = [];
  const run = async (mishap: string, options: RunOptions, varied = scenario): Promise<RunRecord> => {
    const record = await runScript(setup, varied, options);
    explorations.push({ mishap, ...summarise(record, outline) });
    return record;
  };

  const calls = new Map(baseline.attempts.map((attempt) => [attempt.idempotencyKey, attempt]));
  for (const [failing, { activity, input }] of calls) {
    const mishap = `${activity}${input === null ? '' : ` ${show(input, 60)}`} fails`;
    const { entries } = await run(mishap, { failing });
    // A hold undoes nothing, so it would hide a missing undo.
    if (entries.some(isHoldByMishap)) await run(`${mishap} and is given up`, { failing, givesUp: true });
  }
  for (const line of scenario.script) {
    const sent = sentBy(line);
    if (sent === undefined) continue;
    const script = scenario.script.filter((other) => other !== line);
    await run(`${sent} at ${formatDuration(line.at)} is withheld`, {}, { ...scenario, script });
  }
  for (const step of waits) {
    const mishap = step === '' ? 'cancelled in its queue' : `cancelled at ${step}`;
    await run(mishap, { cancelsAt: ({ waitingFor }) => waitingFor.some((wait) => wait.step === step) });
  }
  for (const step of holds) {
    await run(`cancelled while ${step} is held`, {
      cancelsAt: ({ waitingFor }) => waitingFor.some((wait) => wait.kind === 'held' && wait.step === step),
    });
  }
  return explorations;
}

/** The event or request that a line brings to a workflow. */
function sentBy(line: ScriptLine): string | undefined {
  // A request that fails or times out was made, and may have been taken.
  if (line.refused && line.refused !== 'RequestFailed' && line.refused !== 'RequestTimeout') return undefined;
  if (line.kind === 'ask') return line.request;
  return line.kind === 'raise' || line.kind === 'publish' ? line.event : undefined;
}

/** A call whose output was supplied has had its effect like any other. */
function keyOfSuccess(event: TimelineEntry['event']): string | undefined {
  if (event.type === 'Retried') return event.supplies;
  return event.type === 'ActivityCompleted' || event.type === 'AskAnswered' || event.type === 'OutputSupplied'
    ? event.key
    : undefined;
}

function summarise(record: RunRecord, outline: Outline): Omit<Exploration, 'mishap'> {
  const { description, findings, isHalted, entries } = record;
  const undone: string[] = [];
  const stepsByKey = new Map<string, string>();
  let done: { instanceId: string; label: string; path: string; steps: readonly string[] }[] = [];
  for (const { instanceId, workflow, event } of entries) {
    if (event.type === 'ActivityScheduled') stepsByKey.set(`${workflow} ${event.key}`, event.step);
    const isInDoubt = event.type === 'UndoFailed' && event.error.cause?.name === effectUnknown;
    const key = event.type === 'UndoCompleted' || isInDoubt ? event.key : keyOfSuccess(event);
    if (key === undefined) continue;
    const step = ('step' in event ? event.step : undefined) ?? stepsByKey.get(`${workflow} ${key}`) ?? '';
    const label = instanceId === description?.id ? key : `${workflow}.${key}`;
    const path = key.slice(step.length);
    if (event.type === 'UndoCompleted') {
      undone.push(label);
      done = done.filter(
        (call) => !(call.instanceId === instanceId && call.steps.includes(step) && call.path.startsWith(path)),
      );
    } else {
      const place = outline(workflow, step);
      const steps = [step, ...(place?.within ?? [])];
      if (!place?.undoes) done.push({ instanceId, label: isInDoubt ? `${label} (perhaps)` : label, path, steps });
    }
  }

  let ending = description ? explain(description) : 'not started';
  if (isHalted) ending = `not known. ${findings.at(-1)?.message}`;
  else if (description?.status === 'Completed' && description.output !== null)
    ending += ` with ${show(description.output)}`;
  return { ending, undone, leftDone: done.map((call) => call.label) };
}
