/** What a rescue does again, and what it lets stand. */
import type { RecordedEvent } from '../../../runtime/core/history.js';
import { mayFollow } from '../positions.js';
import { type RunRecord, turnStarts } from '../run-record.js';
import type { World } from '../world.js';
import { asResult, firstKey, isWithin, pathOf } from './undos.js';

const effects = ['ActivityScheduled', 'ChildScheduled', 'SendScheduled', 'AskScheduled'];
const idOf = (step: string): string => step.split('/').at(-1);

/** For each event, once its run has it. */
export function checkResults(world: World, run: RunRecord, event: RecordedEvent): void {
  if (isReceipt(event)) checkResult(world, run, event);
  else if (event.type === 'WorkflowCompleted' || event.type === 'WorkflowContinued') checkReceipts(world, run);
  if (turnStarts.has(event.type) && event.type !== 'Continued' && event.place === undefined) checkSupply(world, run);
}

/** For each event, before its run has it. */
export function checkKey(world: World, run: RunRecord, event): void {
  if (!run.wasRetried || !effects.includes(event.type)) return;
  const { events, outline } = run;
  const own = [...events, event].filter(
    ({ type, key }) => type === event.type && firstKey(key) === firstKey(event.key),
  );
  const first = own.find(({ key }) => key === event.key);
  const previous = own.at(-2);
  if (!previous) return;
  world.note(first === event ? 'work done again' : 'key used again');
  const undone = undosOf(run, first);
  world.check(undone.length === 0, 'rescue', 'no key is used again once its work was undone', run.id, event, undone);
  if (first !== event) return;

  const position = outline.positions.get(idOf(event.step));
  const isPassed = ({ type, from }): boolean =>
    (type === 'Retried' || type === 'GoingBack') &&
    from !== undefined &&
    (pathOf(event) !== '' || mayFollow(position, outline.positions.get(idOf(from))));
  const isToOwnChild = events.some(({ type, id }) => type === 'ChildScheduled' && id === previous.to);
  const isDue = position.cleanUp || undosOf(run, previous).length > 0 || isToOwnChild || events.some(isPassed);
  world.check(isDue, 'rescue', 'work that stands is never done under a second key', run.id, previous, event);
}

/** The undos, of its step or of one around that, which have been completed since the event. */
function undosOf({ events, outline }: RunRecord, event): RecordedEvent[] {
  const { within, cleanUp } = outline.positions.get(idOf(event.step));
  if (cleanUp) return [];
  const isOver = (undo): boolean => within.includes(idOf(undo.step)) && isWithin(pathOf(event), pathOf(undo));
  return events.slice(event.seq).filter((undo) => undo.type === 'UndoCompleted' && isOver(undo));
}

function isReceipt({ type, step }: RecordedEvent): boolean {
  return type === 'EventsDiscarded' && step.endsWith('Got');
}

/** The number of the result that the step before this mark gave, or 0. */
function numberAt({ events }: RunRecord, mark): number {
  const stage = events.findLast(
    ({ type, seq }) =>
      seq < mark.seq && (type === 'StageSet' || (type === 'EventsDiscarded' && isReceipt(events[seq - 1]))),
  );
  return Number(/^Got (-?\d+)$/.exec(stage?.stage ?? '')?.[1] ?? 0);
}

function resultsBefore({ events }: RunRecord, mark): RecordedEvent[] {
  const step = mark.step.slice(0, -'Got'.length);
  const isOwn = (event): boolean => event.step && idOf(event.step) === idOf(step) && pathOf(event) === pathOf(mark);
  return events
    .slice(0, mark.seq)
    .map(asResult)
    .filter((event) => event.type === 'ActivityCompleted' && isOwn(event));
}

function checkResult(world: World, run: RunRecord, mark): void {
  const number = numberAt(run, mark);
  if (number === 0) return;
  const last = resultsBefore(run, mark).at(-1);
  if (number < 0) world.note('supplied result checked');
  world.check(last?.output.call === number, 'rescue', 'a step gives its latest result', run.id, mark, number, last);
}

/** A result that is given to a held call reaches the next step in that turn. */
function checkSupply(world: World, run: RunRecord): void {
  const { events, outline } = run;
  const isStart = ({ type, place }, index: number): boolean =>
    turnStarts.has(type) && type !== 'Continued' && place === undefined && index < events.length - 1;
  const [input, ...turn] = events.slice(Math.max(events.findLastIndex(isStart), 0), -1);
  if (input?.type !== 'OutputSupplied' || !turn.some(({ type, key }) => type === 'HoldEnded' && key === input.key))
    return;
  const id = idOf(input.step);
  const isCutShort = turn.some(({ name }) => name === 'LimitExceeded');
  if (!outline.positions.has(`${id}Got`) || outline.positions.get(id).hasFinally || isCutShort) return;
  const isGiven = turn.some((event) => isReceipt(event) && numberAt(run, event) === input.output.call);
  world.check(isGiven, 'rescue', "a supplied output is its step's result", run.id, input, turn);
}

/** For a run that has come to its end: it has relied on no work that an earlier pass undid. */
function checkReceipts(world: World, run: RunRecord): void {
  if (!run.wasRetried) return;
  for (const mark of run.events.filter((event) => isReceipt(event) && !run.isTakenBack(event.seq))) {
    const result = numberAt(run, mark) !== 0 && resultsBefore(run, mark).at(-1);
    const undos = result ? undosOf(run, result) : [];
    world.note('standing work checked');
    const isKnown = undos.length === 0 || undos.some(({ seq }) => seq > mark.seq && !run.isTakenBack(seq));
    world.check(isKnown, 'rescue', 'work that was undone does not count as done', run.id, result, mark, undos);
  }
}
