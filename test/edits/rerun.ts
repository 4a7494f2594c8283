/**
 * What code would have done with the inputs of a history, had it been there from the start. It gives them to a live
 * execution, so it shares none of the comparisons that replay makes.
 */
import { isDeepStrictEqual } from 'node:util';
import type { RecordedEvent } from '../../runtime/core/history.js';
import { isInput, turnsOf } from '../../runtime/core/turns.js';
import { Execution } from '../../runtime/workflow/execution.js';
import type { Build } from './build.js';
import type { Data } from './definitions.js';
import { limits, type Run } from './world.js';

export interface Turn {
  readonly steps: Data[];
  readonly state: Data | null;
  /** All that it recorded. */
  readonly events: readonly Data[];
}

/** What a step was asked to do, but for lengths of time. */
const compared = 'type key activity workflow id to name input data attempt event eventKey'.split(' ');

const stepTypes = new Set([
  ...['ActivityScheduled', 'ChildScheduled', 'SendScheduled', 'TimerStarted', 'WaitStarted', 'EventTaken'],
  ...['EventsDiscarded', 'UndoStarted', 'WorkflowCompleted', 'WorkflowFailed', 'WorkflowCancelled'],
  ...['AskScheduled', 'RequestAnswered', 'Subscribed', 'StepHeld'],
]);

function stepsIn(events: readonly RecordedEvent[]): Data[] {
  const steps = events.filter(({ type }) => stepTypes.has(type));
  const keysOf = ({ type }: RecordedEvent) => (type === 'RequestAnswered' ? [...compared, 'output'] : compared);
  return JSON.parse(
    JSON.stringify(steps.map((event) => Object.fromEntries(keysOf(event).map((key) => [key, event[key]])))),
  );
}

/** The turns that count. Those that `retry()` takes back do not, and those after it cannot be given live. */
export function turnsToCompare({ history }: Run): { input: RecordedEvent; steps: Data[] }[] {
  const { turns } = turnsOf(history);
  const retried = turns.findIndex(({ input }) => input.type === 'Retried');
  return turns
    .slice(0, retried < 0 ? undefined : retried)
    .map(({ input, decisions }) => ({ input, steps: stepsIn(decisions) }));
}

/** `undefined` if the build lacks the run's version, or cannot take one of its inputs. */
export function rerun(run: Run, { program }: Build): Turn[] | undefined {
  const workflow = program.workflows.find(
    ({ signature }) => signature.name === run.workflow && signature.version === run.version,
  );
  if (!workflow) return undefined;
  const applied = new Set(run.history.flatMap((event) => (event.type === 'PatchApplied' ? event.key : [])));
  const execution = new Execution(workflow, limits, { decidePatch: (name) => applied.has(name) });
  try {
    return turnsToCompare(run).map(({ input }) => {
      // The undos that the recorded turn armed would otherwise count as this code's own.
      const { intents, ...given } = input;
      const { events } = isInput(given) ? execution.apply(given, given) : { events: [] };
      return {
        events: detailsOf(events),
        steps: stepsIn(events),
        state: JSON.parse(JSON.stringify(execution.snapshot().state)),
      };
    });
  } catch {
    return undefined;
  }
}

/** Whether a timer that one has started was due at once in the other, as when two sleeps have changed places. */
export function differInLengthOfTime(one: readonly Turn[], other: readonly Turn[]): boolean {
  const timers = (turns: readonly Turn[]) =>
    turns.flatMap(({ events }) => events).filter(({ type }) => type === 'TimerStarted' || type === 'TimerSkipped');
  return timers(one).some(({ key, type }) => timers(other).some((timer) => timer.key === key && timer.type !== type));
}

/** Whether both builds would have written this very history, and have had the same `state` after each turn. */
export function fitsExactly(run: Run, old: Build, edited: Build): boolean {
  const [before, after] = [rerun(run, old), rerun(run, edited)];
  const written = before?.flatMap(({ events }) => events) ?? [];
  return written.length > 0 && isDeepStrictEqual(written, detailsOf(run.history)) && isDeepStrictEqual(before, after);
}

/** All but the numbers of the events, and what they say of the definition. */
function detailsOf(events: readonly Data[]): Data[] {
  const kept = events.filter(({ type }) => type !== 'DefinitionChanged');
  return JSON.parse(JSON.stringify(kept.map(({ seq, fingerprint, ...details }) => details)));
}
