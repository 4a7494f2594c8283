/** For an engine that keeps large values out of the history which it replays, and reads each when it is reached. */
import type { RecordedEvent } from '../core/history.js';
import { asStanding, type RecordedTurn, type TakenBack } from '../core/turns.js';
import type { Sliced } from './sliced.js';

/** Gives the event with its `input`, `output` or `data`. It is to be in memory `along` with those. */
export type WholeEvent = <Event extends RecordedEvent>(event: Event, along?: readonly Event[]) => Sliced<Event>;

export function* wholeTurn(turn: RecordedTurn, whole: WholeEvent): Sliced<RecordedTurn> {
  const takenBack = turn.takenBack && (yield* wholeTakenBack(turn.takenBack, whole));
  const fromBacklog = turn.fromBacklog && (yield* all(turn.fromBacklog, whole));
  return {
    ...turn,
    takenBack,
    fromBacklog,
    input: yield* whole(turn.input),
    decisions: yield* all(turn.decisions, whole),
  };
}

export function* wholeTakenBack(takenBack: TakenBack, whole: WholeEvent): Sliced<TakenBack> {
  // A result comes back as history has it, which for a supplied one is its `Retried`.
  const keys = takenBack.results.map((result) => ('key' in result ? result.key : ''));
  const results = yield* all(takenBack.results, whole);
  return {
    ...takenBack,
    newInput: takenBack.newInput && (yield* whole(takenBack.newInput)),
    inputs: yield* all(takenBack.inputs, whole),
    fromBacklog: yield* all(takenBack.fromBacklog, whole),
    results: results.map((result, index) => asStanding(result, keys[index] ?? '') ?? result),
    requests: yield* all(takenBack.requests, whole),
  };
}

function* all<Event extends RecordedEvent>(events: readonly Event[], whole: WholeEvent): Sliced<Event[]> {
  const found: Event[] = [];
  for (const event of events) found.push(yield* whole(event, found));
  return found;
}
