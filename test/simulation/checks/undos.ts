import { inputs, type RunRecord } from '../run-record.js';
import type { UndoOutline } from '../workflow-writer.js';
import type { World } from '../world.js';

interface Armed {
  readonly undo: UndoOutline;
  /** The iterations and attempts around the step, and those around its saga. */
  readonly path: string;
  readonly sagaPath: string;
  readonly seq: number;
}

/** Under `patched()`, a step's id begins with the name of the patch. */
const isOf = (event, step: string): boolean => event.step === step || event.step === `later/${step}`;
export const pathOf = ({ key, step }): string => key.slice(step.length);
export const isWithin = (path: string, outer: string): boolean =>
  path.startsWith(outer) && !/\d/.test(path[outer.length] ?? '');

/** For a run that has ended: works out from its marks which undos were armed and which sagas finished. */
export function checkUndos(world: World, run: RunRecord, undos: readonly UndoOutline[]): void {
  const eventsOf = (step: string, ...types: string[]) =>
    run.events.filter((event) => isOf(event, step) && types.includes(event.type));
  const marks = (step: string, within: string) =>
    eventsOf(step, 'EventsDiscarded').filter((mark) => isWithin(pathOf(mark), within));
  const eventOf = ({ undo, path }: Armed, ...types: string[]) =>
    eventsOf(undo.step, ...types).find((event) => pathOf(event) === path);

  const armed = undos.flatMap((undo) =>
    eventsOf(undo.witness, ...undo.types).map((witness): Armed => {
      const path = undo.isRetried ? pathOf(witness).replace(/@\d+$/, '') : pathOf(witness);
      const begin = eventsOf(undo.saga.begin, 'EventsDiscarded').find((mark) => isWithin(path, pathOf(mark)));
      return { undo, path, sagaPath: pathOf(begin), seq: witness.seq };
    }),
  );

  for (const undo of undos) checkCancelledCalls(world, run, undo);
  for (const one of armed) {
    const { undo, path, sagaPath } = one;
    const subject = [run.id, undo.step + path];
    const started = eventOf(one, 'UndoStarted');
    const [finished] = marks(undo.saga.end, sagaPath);
    const peers = armed.filter((other) => other.undo.saga === undo.saga && other.sagaPath === sagaPath);
    if (!started) {
      const wasLeft = finished || undo.saga.exits.some((exit) => marks(exit, sagaPath).length > 0);
      // Not among `peers`: an attempt that a limit has refused arms its undo too.
      const hasFailed = ({ saga, step }: UndoOutline): boolean =>
        saga === undo.saga && eventsOf(step, 'UndoFailed').some((event) => isWithin(pathOf(event), sagaPath));
      const wasStopped = undo.saga.stopsOnFailure && undos.some(hasFailed);
      world.check(wasLeft || wasStopped, 'undo', 'every armed undo of a failed saga runs', ...subject);
      continue;
    }
    world.note('undo checked');
    world.check(eventOf(one, 'UndoCompleted', 'UndoFailed'), 'undo', 'an undo runs to its end', ...subject);
    const wasCalled = eventsOf(undo.call, 'ActivityCompleted').some((result) => pathOf(result) === path);
    world.check(wasCalled || !eventOf(one, 'UndoCompleted'), 'undo', 'a completed undo made its call', ...subject);
    if (run.wasRetried) continue;

    const starts = eventsOf(undo.step, 'UndoStarted').filter((event) => pathOf(event) === path);
    world.check(starts.length === 1, 'undo', 'an undo runs once', ...subject);
    world.check(!(finished?.seq < started.seq), 'undo', 'a saga that finished is not undone', ...subject);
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
  for (const event of events.filter((each) => isOf(each, undo.step))) {
    const subject = [run.id, event];
    const has = (type: string, key = event.key) => turnOf(event).find((one) => one.type === type && one.key === key);
    if (event.type === 'TimerStarted' && event.purpose === 'grace' && !run.rewound.has(event.key)) {
      world.check(event.until - event.at === 300_000, 'undo', 'a cancelled call has five minutes', ...subject);
    } else if (event.type === 'UndoCompleted' && undo.types.includes('ActivityCompleted')) {
      const call = events.findLast(({ key, attempt, seq }) => key === event.key && attempt && seq < event.seq);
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
