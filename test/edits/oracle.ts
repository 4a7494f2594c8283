/** Holds what a stored copy does under edited code against what it had done, and what it does under the old code. */
import { idempotencyKey } from '../../runtime/core/derive.js';
import type { RecordedEvent } from '../../runtime/core/history.js';
import { isInput } from '../../runtime/core/turns.js';
import type { Build } from './build.js';
import type { Data } from './definitions.js';
import type { Deployment } from './deployments.js';
import { type Future, onFieldsOf, type Runs, requireSameFuture } from './future.js';
import { differInLengthOfTime, fitsExactly, rerun, type Turn, turnsToCompare } from './rerun.js';
import type { Tally } from './tally.js';
import { withoutWording } from './values.js';
import { difference, requireSame, Violation } from './violation.js';
import type { Run } from './world.js';

export interface Trial {
  readonly past: Runs;
  readonly deployment: Deployment;
  /** The build under which a run had its last turn, and the deployments since, this one included. */
  lineOf(runId: string): { readonly origin: Build; readonly since: readonly Deployment[] };
  readonly control: Future;
  readonly edited: Future;
}

export function check(trial: Trial, tally: Tally): void {
  const { past, edited } = trial;
  for (const [runId, stalled] of edited.stalls) checkStall(trial, runId, stalled, tally);
  for (const [runId, before] of past) {
    const after = edited.runs.get(runId) as Run;
    const added = after.history.slice(before.history.length);
    requireSame('history is kept', before.instance, before.history, after.history.slice(0, before.history.length));
    if (edited.stalls.has(runId)) continue;
    if (checkState(before, edited.first.runs.get(runId) as Run)) tally.add('state compared');
    checkCalls(trial, runId, before, added);
    checkTimers(before, added);
    if (isAccepted(trial, runId) || !added.some(isInput)) continue;
    const verdict = comparePasts(trial, runId, before);
    tally.add(`unaccepted edit went on: ${verdict ? 'past compared' : 'past not comparable'}`);
    if (verdict?.difference) throw new Violation('the past is what the new code would have done', verdict.difference);
  }
  if (edited.stalls.size === 0 && leavesFutureAlone(trial)) {
    tally.add(trial.deployment.marks.length > 0 ? 'future compared: edit in the past' : 'future compared: no effect');
    requireSameFuture('the future is the same', trial.control, edited, trial.deployment.effect.changesChildren);
  }
}

function isAccepted({ lineOf }: Trial, runId: string): boolean {
  return lineOf(runId).since.every((deployment) => deployment.isAccepted);
}

function checkStall(trial: Trial, runId: string, stalled: Run, tally: Tally): void {
  const why = `${stalled.instance} stalled: ${stalled.error?.message}`;
  if (isAccepted(trial, runId)) throw new Violation('an accepted edit stalls nothing', why);
  tally.add('run stalled');

  const before = trial.past.get(runId);
  if (before && fitsExactly(before, trial.lineOf(runId).origin, trial.deployment.build)) {
    throw new Violation('a past that fits goes on', why);
  }
  const byCaller = ['Suspended', 'Resumed', 'WorkflowTerminated'];
  const added = (trial.edited.runs.get(runId) as Run).history.slice(before?.history.length);
  const ran = added.find(({ type }) => !byCaller.includes(type));
  const keys = keysOf(runId, stalled.history, 'ActivityScheduled');
  const call = trial.edited.calls.find(({ key }) => keys.has(key));
  if (ran || call) throw new Violation('a stalled run has run nothing', `${why}\nYet: ${JSON.stringify(call ?? ran)}`);
  requireSame('a stalled run has run nothing', `The state of ${stalled.instance}`, before?.state, stalled.state);
}

/** `state` is published again after the poke, as the new code has rebuilt it. False if more has happened than that. */
export function checkState(before: Run, after: Run): boolean {
  const [input, other] = after.history.slice(before.history.length).filter(isInput);
  if (!before.state || other || input?.type !== 'EventRaised' || input.name !== 'Poke') return false;
  requireSame('state is kept', `The state of ${before.instance}`, before.state, onFieldsOf(before.state, after.state));
  return true;
}

function checkCalls(trial: Trial, runId: string, before: Run, added: readonly RecordedEvent[]): void {
  const rule = 'no call is repeated or lost';
  const { control, edited } = trial;
  const finished = keysOf(runId, before.history, 'ActivityCompleted');
  const again = edited.calls.find(({ key }) => finished.has(key));
  if (again) throw new Violation(rule, `A finished call was made again: ${JSON.stringify(again)}`);

  const begun = keysOf(runId, before.history, 'ActivityScheduled');
  const resumed = ({ first }: Future) => first.calls.filter(({ key }) => begun.has(key));
  requireSame(rule, `The calls of ${before.instance} that were under way`, resumed(control), resumed(edited));

  // What `retry()` takes back is done afresh.
  if (added.some(({ type }) => type === 'Retried')) return;
  const made = before.history.filter((event) => event.type === 'ActivityScheduled');
  for (const event of added.filter((each) => each.type === 'ActivityScheduled')) {
    const earlier = made.findLast(({ key }) => key === event.key);
    if (earlier && event.attempt > 1) requireSame(rule, `The input of ${event.key}`, earlier.input, event.input);
    const twin = made.find(({ input, step }) => siteOf(input) === siteOf(event.input) && step !== event.step);
    if (twin && isAccepted(trial, runId)) {
      throw new Violation(rule, `${event.key} makes the call that ${twin.key} had made: ${siteOf(event.input)}`);
    }
  }
}

function checkTimers(before: Run, added: readonly RecordedEvent[]): void {
  if (added.some(({ type }) => type === 'Resumed' || type === 'Retried')) return;
  for (const fired of added.filter((event) => event.type === 'TimerFired')) {
    const set = [...before.history, ...added].findLast(
      (event) => event.type === 'TimerStarted' && event.key === fired.key && event.seq < fired.seq,
    );
    if (set && 'until' in set && Math.abs(fired.at - Math.max(set.until, set.at)) > 1) {
      throw new Violation('timers keep their time', `${fired.key} was set for ${set.until}, and fired at ${fired.at}`);
    }
  }
}

/**
 * `undefined` where replay goes by history, or an earlier accepted edit means that no one definition gives this past.
 * The wording of errors comes from history too, and is left to `checkState`.
 */
function comparePasts({ lineOf, deployment }: Trial, runId: string, run: Run): { difference?: string } | undefined {
  const { origin, since } = lineOf(runId);
  if (since.some(({ effect }) => effect.isFromHistory) || since.slice(0, -1).some((each) => each.isAccepted))
    return undefined;
  if (isMoveTakenBack(run)) return undefined;
  const [old, fresh] = [rerun(run, origin), rerun(run, deployment.build)];
  const stepsOf = (turns: readonly { steps: Data[] }[]) => turns.map(({ steps }) => steps);
  if (!old || difference(stepsOf(turnsToCompare(run)), stepsOf(old), '')) return undefined;
  if (fresh && differInLengthOfTime(old, fresh)) return undefined;
  const pastOf = (turns: readonly Turn[] = []) =>
    withoutWording(turns.map(({ steps, state }, index) => ({ steps, state: onFieldsOf(old[index].state, state) })));
  return { difference: difference(pastOf(old), pastOf(fresh), `The turns of ${run.instance}`) };
}

/** Whether the run came to its definition only in turns that `retry()` takes back, so that it counts as on the earlier. */
function isMoveTakenBack({ history }: Run): boolean {
  const moved = history.findLast(({ type }) => type === 'DefinitionChanged');
  const failure = history.findLast((event) => event.type === 'WorkflowFailed');
  const retry = failure?.retry;
  return !!moved && typeof retry === 'object' && retry.seq < moved.seq && moved.seq < Number(failure?.seq);
}

function leavesFutureAlone({ past, control, deployment }: Trial): boolean {
  const { effect, marks, isAccepted, route } = deployment;
  const moving = [...control.runs].filter(([runId, run]) => hasMoved(past.get(runId), run));
  const starting = moving.filter(([runId]) => !past.get(runId)?.history.length).map(([, run]) => run.workflow);

  // Whatever the edit, a run on a frozen version knows nothing of it.
  const areFrozen = moving.every(([, run]) => Number(run.version) < versionOf(deployment, run.workflow));
  if (isAccepted && areFrozen && starting.length === 0) return true;

  if (effect.affects === 'anything' || (effect.changesNewRuns && starting.includes('Main'))) return false;
  if (effect.movesIds && !(isAccepted && route === 'released')) return false;
  if (!isAccepted) return marks.length === 0;
  return marks.every(({ workflow, passed }) =>
    moving.every(([runId, run]) => {
      if (run.workflow !== workflow) return true;
      const isRetried = run.history.some(({ type }) => type === 'Retried');
      return !isRetried && (past.get(runId)?.state?.passed ?? 0) >= passed;
    }),
  );
}

/** Whether a worker has given it a turn, or has started it. */
export function hasMoved(before: Run | undefined, after: Run): boolean {
  return !before || after.history.slice(before.history.length).some(isInput);
}

function versionOf({ build }: Deployment, workflow: string): number {
  return build.definitions.workflows[workflow].version;
}

function keysOf(runId: string, history: readonly RecordedEvent[], type: RecordedEvent['type']): Set<string> {
  return new Set(
    history.flatMap((each) => (each.type === type && 'key' in each ? idempotencyKey(runId, each.key) : [])),
  );
}

function siteOf(input: unknown): string {
  return (input as Data).site;
}
