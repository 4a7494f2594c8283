import { inputs, type RunRecord } from '../run-record.js';
import type { UndoOutline } from '../workflow-writer.js';
import type { World } from '../world.js';

interface Armed {
  readonly undo: UndoOutline;
  /** The iterations and attempts around the step, and those around its saga. */
  readonly path: string;
  readonly sagaPath: string;
  readonly seq: number;
  /** That at which a `retry()` had the step done again. */
  readonly until: number;
  readonly isByHand: boolean;
}

/** Under `patched()`, a step's id begins with the name of the patch. */
export const isOf = (event, step: string): boolean => event.step === step || event.step === `later/${step}`;
export const firstKey = (key: string): string => key.replace(/@redo\d+$/, '');
export const pathOf = ({ key, step }): string => firstKey(key).slice(step.length);
export const isWithin = (path: string, outer: string): boolean =>
  path.startsWith(outer) && !/\d/.test(path[outer.length] ?? '');

/** A result that was given by hand, as if its call had given it. */
export function asResult(event) {
  if (event.type === 'OutputSupplied') return { ...event, type: 'ActivityCompleted' };
  if (!event.supplies) return event;
  const first = firstKey(event.supplies);
  const times = event.plan?.renewed.find(([key]) => key === first)?.[1];
  const key = times ? `${first}@redo${times}` : event.supplies;
  return { ...event, type: 'ActivityCompleted', key, step: first.replace(/[[@].*/, '') };
}

/** For a run that has ended: works out from its marks which undos were armed and which sagas finished. */
export function checkUndos(world: World, run: RunRecord, undos: readonly UndoOutline[]): void {
  const events = run.events.map(asResult);
  const eventsOf = (step: string, ...types: string[]) =>
    events.filter((event) => isOf(event, step) && types.includes(event.type));
  const marks = (step: string, within: string) =>
    eventsOf(step, 'EventsDiscarded').filter((mark) => isWithin(pathOf(mark), within));
  const since = ({ path, seq, until }: Armed, step: string, ...types: string[]) =>
    eventsOf(step, ...types).filter((event) => pathOf(event) === path && seq < event.seq && event.seq < until);
  const eventOf = (one: Armed, ...types: string[]) => since(one, one.undo.step, ...types)[0];

  const armed = undos.flatMap((undo) => {
    // A retry passes a mark that stands a second time, under the same key.
    const all = eventsOf(undo.witness, ...undo.types, 'ActivityCompleted');
    const witnesses = all.filter(({ key }, index) => all.findIndex((other) => other.key === key) === index);
    return witnesses.map((witness, index): Armed => {
      const path = undo.isRetried ? pathOf(witness).replace(/@\d+$/, '') : pathOf(witness);
      const begin = eventsOf(undo.saga.begin, 'EventsDiscarded').find((mark) => isWithin(path, pathOf(mark)));
      const next = witnesses.slice(index + 1).find(({ key }) => firstKey(key) === firstKey(witness.key));
      // An undo that has to find out whether a call had its effect begins before that call's result.
      const around = eventsOf(undo.step, 'UndoStarted', 'UndoCompleted', 'UndoFailed').findLast(
        (event) => pathOf(event) === path && event.seq < witness.seq && !run.isTakenBack(event.seq, witness.seq),
      );
      const seq = around?.type === 'UndoStarted' ? around.seq - 1 : witness.seq;
      const until = next?.seq ?? Number.POSITIVE_INFINITY;
      return { undo, path, sagaPath: pathOf(begin), seq, until, isByHand: 'supplies' in witness };
    });
  });

  // It has failed on its way back, and keeps the undos that `from` does not pass for the `retry()` that goes on.
  const failedGoingBack =
    events.findLast(({ type }) => type === 'GoingBack' || type === 'WentBack')?.type === 'GoingBack' &&
    run.ending.type === 'WorkflowFailed';

  for (const undo of undos) checkCancelledCalls(world, run, undo);
  for (const one of armed) {
    const { undo, path, sagaPath } = one;
    const subject = [run.id, undo.step + path];
    const started = eventOf(one, 'UndoStarted');
    const ends = marks(undo.saga.end, sagaPath).filter(({ seq }) => seq > one.seq);
    const peers = armed.filter((other) => other.undo.saga === undo.saga && other.sagaPath === sagaPath);
    if (!started) {
      const wasLeft = ends.length > 0 || undo.saga.exits.some((exit) => marks(exit, sagaPath).length > 0);
      // Not among `peers`: an attempt that a limit has refused arms its undo too.
      const hasFailed = ({ saga, step }: UndoOutline): boolean =>
        saga === undo.saga && eventsOf(step, 'UndoFailed').some((event) => isWithin(pathOf(event), sagaPath));
      const wasStopped = undo.saga.stopsOnFailure && undos.some(hasFailed);
      // A result that was given by hand arms its undo only once the retry has come to its step.
      const isAhead = one.isByHand && since(one, `${undo.step}Got`, 'EventsDiscarded').length === 0;
      const isExcused = wasLeft || wasStopped || isAhead || (failedGoingBack && !Number.isFinite(one.until));
      world.check(isExcused, 'undo', 'every armed undo of a failed saga runs', ...subject);
      continue;
    }
    world.note('undo checked');
    world.check(eventOf(one, 'UndoCompleted', 'UndoFailed'), 'undo', 'an undo runs to its end', ...subject);
    const calls = new Set(since(one, undo.call, 'ActivityCompleted').map(({ key }) => key)).size;
    world.check(calls > 0 || !eventOf(one, 'UndoCompleted'), 'undo', 'a completed undo made its call', ...subject);
    // To go back to a step before an undo that failed is to make all of that undo again.
    const isPassed = eventOf(one, 'UndoFailed') && events.some(({ from, seq }) => from && seq > started.seq);
    world.check(calls <= 1 || isPassed, 'undo', 'work is undone once', ...subject);
    const hadFinished = ends.some(({ seq }) => seq < started.seq && !run.isTakenBack(seq, started.seq));
    world.check(!hadFinished, 'undo', 'a saga that finished is not undone', ...subject);
    if (run.wasRetried) continue;

    const starts = eventsOf(undo.step, 'UndoStarted').filter((event) => pathOf(event) === path);
    world.check(starts.length === 1, 'undo', 'an undo runs once', ...subject);
    // A cancelled call is undone out of turn, as soon as it has its answer.
    const isPrompt = !run.events.slice(one.seq, started.seq).some(({ type }) => inputs.has(type));
    if (isPrompt || undo.onAttempt) continue;
    for (const later of peers.filter((other) => other.seq > one.seq && !other.undo.onAttempt)) {
      const isInOrder = !(eventOf(later, 'UndoStarted')?.seq > started.seq);
      world.check(isInOrder, 'undo', 'the last undo to be armed runs first', ...subject, later.undo.step + later.path);
    }
  }
}

/** A call with an undo is waited for, though not for ever, and is never left with nothing said of its effect. */
function checkCancelledCalls(world: World, run: RunRecord, undo: UndoOutline): void {
  const { events } = run;
  const turnOf = (event) => {
    const first = events.findLastIndex(({ type, seq }) => inputs.has(type) && seq <= event.seq);
    const next = events.findIndex(({ type }, index) => inputs.has(type) && index > first);
    return events.slice(first, next < 0 ? undefined : next);
  };
  // A retry may decide a turn again, on the same input.
  const isGraceOver = ({ type, key, seq }, grace: string): boolean => {
    if (type !== 'Retried') return type === 'TimerFired' && key === grace;
    const { retry } = events.findLast((event) => event.type === 'WorkflowFailed' && event.seq < seq);
    return retry?.repeat === false && isGraceOver(events[retry.seq - 1], grace);
  };
  for (const event of events.filter((each) => each.key && isOf(each, undo.step))) {
    const subject = [run.id, event];
    const has = (type: string, key = firstKey(event.key)) =>
      turnOf(event).find((one) => one.type === type && one.key === key);
    if (event.type === 'TimerStarted' && event.purpose === 'grace' && !run.rewound.has(event.key)) {
      world.check(event.until - event.at === 300_000, 'undo', 'a cancelled call has five minutes', ...subject);
    } else if (event.type === 'UndoCompleted' && undo.types.includes('ActivityCompleted')) {
      const isOwn = ({ key, type, seq }) =>
        type.startsWith('Activity') && type !== 'ActivityAbandoned' && firstKey(key) === event.key && seq < event.seq;
      const call = events.map(asResult).findLast(isOwn);
      const isKnown = !call || call.type === 'ActivityCompleted' || call.error?.name === 'Declined';
      world.check(isKnown, 'undo', 'nothing counts as undone while its effect is unknown', ...subject);
    }
    const isCut = event.type === 'ActivityFailed' && has('TimerCancelled', `${event.key}:grace`);
    if (event.type !== 'ActivityAbandoned' && !(isCut && event.error.cause?.name === 'TimeoutError')) continue;
    world.note('unknown effect checked');
    const wasAwaited = isCut || isGraceOver(turnOf(event)[0], `${event.key}:grace`);
    world.check(wasAwaited, 'undo', 'a call with an undo is waited for', ...subject);
    const isTold = undo.onAttempt ? has('UndoStarted') : has('UndoFailed')?.error.message.includes('is unknown');
    world.check(isTold, 'undo', 'an unknown effect is undone blindly, or reported', ...subject);
  }
}
