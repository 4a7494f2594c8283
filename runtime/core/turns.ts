import { effectUnknown } from '../data/status.js';
import type {
  Decision,
  EventRaised,
  Input,
  Note,
  OnDefinition,
  RecordedEvent,
  Request,
  RetryPoint,
  Stamped,
  ValueNote,
} from './history.js';

export interface RecordedTurn {
  readonly input: Stamped<Input>;
  readonly decisions: Stamped<Decision>[];
  /** For `Retried`: what the turns that it took back had brought. */
  readonly salvage?: Salvage;
  /** By key. */
  values?: Map<string, ValueNote>;
  isFormat1: boolean;
}

/** What must not be lost when `retry()` takes back the turns from a failure to the end. */
export interface Salvage {
  /** To be applied again, in order: the input of the failing turn, unless it was the failure, and all later events. */
  readonly inputs: Stamped<Input>[];
  /** Later successes, which answer their operations so that those do not run again. */
  readonly results: Stamped<Input>[];
  readonly requests: Request[];
  /** The keys of the cancelled calls whose effect is unknown, and of the children that failed, perhaps in their clean-up. */
  readonly inDoubt: Set<string>;
}

const successes = ['ActivityCompleted', 'ChildCompleted', 'ChildDetached', 'EventSent'] as const;

const inputTypes = new Set<RecordedEvent['type']>([
  ...successes,
  'WorkflowStarted',
  'EventRaised',
  'ActivityFailed',
  'TimerFired',
  'ChildFailed',
  'SendFailed',
  'CancelRequested',
  'Retried',
  'Adopted',
] satisfies Input['type'][]);

const noteTypes = new Set<RecordedEvent['type']>([
  'ErrorRaised',
  'ValueRecorded',
  'DefinitionChanged',
  'StageSet',
  'PatchSkipped',
  'CleanUpFailed',
  'Suspended',
  'Resumed',
  'WorkflowTerminated',
] satisfies Note['type'][]);

export function isInput(event: RecordedEvent): event is Stamped<Input> {
  return inputTypes.has(event.type);
}

export function isSuccess(input: Input): boolean {
  return successes.some((type) => type === input.type);
}

function isDecision(event: RecordedEvent): event is Stamped<Decision> {
  return !inputTypes.has(event.type) && !noteTypes.has(event.type);
}

/**
 * The turns to replay. A generator cannot go backwards, so the turns of a failure that `retry()` can take on are left
 * out, and the run is rebuilt as it was just before. `salvage` is set if the history ends in such a failure.
 */
export function turnsOf(history: readonly RecordedEvent[]): { turns: RecordedTurn[]; salvage: Salvage | undefined } {
  const turns: RecordedTurn[] = [];
  let salvage: Salvage | undefined;
  let isFormat1 = true;
  const bySeq = new Map<number | undefined, RecordedTurn>();
  for (const event of history) {
    if (isInput(event)) {
      isFormat1 &&= !namesDefinition(event);
      const turn = { input: event, decisions: [], salvage, isFormat1 };
      turns.push(turn);
      bySeq.set(event.seq, turn);
      salvage = undefined;
    } else if (event.type === 'DefinitionChanged') {
      isFormat1 = false;
      Object.assign(turns.at(-1) ?? {}, { isFormat1 });
    } else if (event.type === 'ErrorRaised' || event.type === 'ValueRecorded') {
      const turn = event.turn === undefined ? turns.at(-1) : bySeq.get(event.turn);
      if (turn) turn.values = (turn.values ?? new Map()).set(event.key, event);
    } else if (event.type === 'WorkflowFailed' && typeof event.retry === 'object') {
      salvage = takeBack(turns, event.retry);
    } else if (isDecision(event)) {
      turns.at(-1)?.decisions.push(event);
    }
  }
  return { turns, salvage };
}

export function namesDefinition(event: RecordedEvent): event is RecordedEvent & OnDefinition {
  return (event.type === 'WorkflowStarted' || event.type === 'DefinitionChanged') && event.fingerprint !== undefined;
}

/** That of the definition which the run is on. */
export function fingerprintOf(history: readonly RecordedEvent[]): string | undefined {
  return history.findLast(namesDefinition)?.fingerprint;
}

function takeBack(turns: RecordedTurn[], point: Exclude<RetryPoint, 'undos'>): Salvage {
  const salvage: Salvage = { inputs: [], results: [], requests: [], inDoubt: new Set() };
  for (const { input, decisions, salvage: earlier } of turns.splice(
    turns.findLastIndex((turn) => turn.input.seq === point.seq),
  )) {
    for (const made of decisions) {
      if (made.type === 'ActivityScheduled' || made.type === 'ChildScheduled') salvage.requests.push(made);
      else if (made.type === 'UndoFailed' && made.error.cause?.name === effectUnknown) salvage.inDoubt.add(made.key);
    }
    if (input.type === 'ChildFailed' && input.error.name !== 'ChildStopped') salvage.inDoubt.add(input.key);
    if (input.type === 'Retried') {
      for (const kept of earlier?.requests ?? []) salvage.requests.push(kept);
      for (const key of earlier?.inDoubt ?? []) salvage.inDoubt.add(key);
      for (const kept of earlier?.inputs ?? []) salvage.inputs.push(kept);
      for (const kept of earlier?.results ?? []) salvage.results.push(kept);
    } else if (isSuccess(input) && input.seq !== point.seq) salvage.results.push(input);
    else if (input.type === 'EventRaised' || (input.seq === point.seq && !point.repeat)) salvage.inputs.push(input);
  }
  return salvage;
}

/** The events that no step has read, oldest first, found without the workflow's code. */
export function unreadEventsOf(history: readonly RecordedEvent[]): Stamped<EventRaised>[] {
  const readAt = new Map<number, number>();
  let retry: RetryPoint | undefined;
  for (const event of history) {
    if (event.type === 'EventTaken' || event.type === 'EventHandled') readAt.set(event.event, event.seq);
    else if (event.type === 'EventsDiscarded') for (const seq of event.events) readAt.set(seq, event.seq);
    else if (event.type === 'WorkflowFailed') retry = event.retry;
    else if (event.type === 'Retried') {
      if (typeof retry === 'object') for (const [seq, at] of readAt) if (at > retry.seq) readAt.delete(seq);
      for (const seq of event.forwarded ?? []) readAt.set(seq, event.seq);
    }
  }
  return history.filter(
    (event): event is Stamped<EventRaised> => event.type === 'EventRaised' && !readAt.has(event.seq),
  );
}
