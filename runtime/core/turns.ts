import { effectUnknown } from '../data/status.js';
import { isFromBacklog } from './event-backlog.js';
import type {
  Answer,
  Decision,
  EventRaised,
  Input,
  Note,
  OnDefinition,
  Paused,
  RecordedEvent,
  Request,
  Retried,
  RetryPoint,
  Stamped,
  ValueNote,
} from './history.js';
import type { RetryPlan } from './retry-plan.js';

export interface RecordedTurn {
  readonly input: Stamped<Input>;
  readonly decisions: Stamped<Decision>[];
  /** For `Retried`: what the turns that it took back had brought. */
  readonly takenBack?: TakenBack | undefined;
  fromBacklog?: Stamped<EventRaised>[] | undefined;
  /** By key. */
  values?: Map<string, ValueNote>;
  isFormat1: boolean;
  pause?: Paused;
}

/** What must not be lost when `retry()` takes back the turns from a failure to the end. */
export interface TakenBack {
  /** To be applied again, in order: the input of the failing turn, unless it was the failure, and all later events. */
  readonly inputs: Stamped<Input>[];
  /** To be unread again from the start. */
  readonly fromBacklog: Stamped<EventRaised>[];
  /** Later successes, which answer their operations so that those do not run again. */
  readonly results: Stamped<Input>[];
  readonly requests: Stamped<Request>[];
  /** The keys of the cancelled calls whose effect is unknown, and of the children that failed, perhaps in their clean-up. */
  readonly inDoubt: Set<string>;
  /** The `seq` of each request that was taken. */
  readonly taken: Set<number>;
  /** With one, `inputs` are those of its order, and `results` those that stand. */
  readonly plan?: RetryPlan;
  /** The last that has replaced the run's input. */
  readonly newInput?: Stamped<Retried> | undefined;
}

const successes = [
  'ActivityCompleted',
  'OutputSupplied',
  'ChildCompleted',
  'ChildDetached',
  'EventSent',
  'AskAnswered',
  'EventPublished',
] as const;

const inputTypes = new Set<RecordedEvent['type']>([
  ...successes,
  'WorkflowStarted',
  'EventRaised',
  'ActivityFailed',
  'TimerFired',
  'ChildFailed',
  'SendFailed',
  'AskFailed',
  'NothingKept',
  'CancelRequested',
  'Retried',
  'HoldsRetried',
  'GivenUp',
  'GoingBack',
  'Adopted',
  'Continued',
  'ClockSetBack',
  'RequestsWithdrawn',
] satisfies Input['type'][]);

const noteTypes = new Set<RecordedEvent['type']>([
  'ErrorRaised',
  'ValueRecorded',
  'DefinitionChanged',
  'Paused',
  'StageSet',
  'InputDiffers',
  'PatchSkipped',
  'CleanUpFailed',
  'RequestFailed',
  'RequestWithdrawn',
  'Suspended',
  'Resumed',
  'WorkflowTerminated',
] satisfies Note['type'][]);

export function isInput(event: RecordedEvent): event is Stamped<Input> {
  return inputTypes.has(event.type) && !isFromBacklog(event);
}

export function isSuccess(input: Input): boolean {
  return successes.some((type) => type === input.type);
}

function isDecision(event: RecordedEvent): event is Stamped<Decision> {
  return !inputTypes.has(event.type) && !noteTypes.has(event.type);
}

/**
 * Sorts a history into the turns to replay. A generator cannot go backwards, so the turns of a failure that `retry()`
 * can take on are left out, and the run is rebuilt as it was just before.
 */
export class TurnReader {
  readonly turns: RecordedTurn[] = [];
  /** Also those of the turns that are left out. */
  private readonly inputs: Stamped<Input>[] = [];
  private newInput: Stamped<Retried> | undefined;
  private point: RetryPoint | undefined;
  private isFormat1 = true;

  add(event: RecordedEvent): void {
    const { turns } = this;
    if (isInput(event)) {
      this.isFormat1 &&= !namesDefinition(event);
      if (event.type === 'Retried' && event.input !== undefined) this.newInput = event;
      const takenBack = event.type === 'Retried' ? this.takeBack(event.plan) : undefined;
      turns.push({ input: event, decisions: [], takenBack, isFormat1: this.isFormat1 });
      this.inputs.push(event);
    } else if (isFromBacklog(event)) {
      const turn = turns.at(-1);
      if (turn && !turn.fromBacklog?.push(event)) turn.fromBacklog = [event];
    } else if (event.type === 'DefinitionChanged') {
      this.isFormat1 = false;
      Object.assign(turns.at(-1) ?? {}, { isFormat1: false });
    } else if (event.type === 'Paused') {
      Object.assign(turns.at(-1) ?? {}, { pause: event });
    } else if (event.type === 'ErrorRaised' || event.type === 'ValueRecorded') {
      const turn = event.turn === undefined ? turns.at(-1) : findBySeq(turns, event.turn, ({ input }) => input.seq);
      if (turn) turn.values = (turn.values ?? new Map()).set(event.key, event);
    } else if (isDecision(event)) {
      if (event.type === 'WorkflowFailed') this.point = event.retry;
      turns.at(-1)?.decisions.push(event);
    }
  }

  /** Leaves out the turns that `plan` takes back, or else those of the failure in which the history so far ends. */
  takeBack(plan?: RetryPlan): TakenBack | undefined {
    const { turns, point } = this;
    this.point = undefined;
    if (!plan) return typeof point === 'object' ? takeBack(turns, point) : undefined;
    const at = (seq: number): Stamped<Input> | undefined => findBySeq(this.inputs, seq, (input) => input.seq);
    const all = takeBack(turns, { seq: plan.seq, repeat: true });
    return {
      ...all,
      inputs: plan.order.flatMap((entry) => (typeof entry === 'number' && at(entry)) || []),
      results: plan.results.flatMap(([key, seq]) => asStanding(at(seq), key) ?? []),
      requests: all.requests.filter(({ type }) => type === 'ChildScheduled'),
      plan,
      newInput: this.newInput,
    };
  }
}

function findBySeq<Item>(items: readonly Item[], seq: number, seqOf: (item: Item) => number): Item | undefined {
  for (let low = 0, high = items.length; low < high; ) {
    const middle = (low + high) >> 1;
    const item = items[middle] as Item;
    if (seqOf(item) === seq) return item;
    if (seqOf(item) < seq) low = middle + 1;
    else high = middle;
  }
  return undefined;
}

/** The input as the last word on the operation with this key. */
export function asStanding(input: Stamped<Input> | undefined, key: string): Stamped<Answer> | undefined {
  if (input?.type === 'Retried')
    return { type: 'OutputSupplied', key, output: input.output ?? null, seq: input.seq, at: input.at };
  if (input?.type === 'ActivityFailed') return { ...input, permanent: true };
  return input && 'key' in input ? input : undefined;
}

export function turnsOf(history: readonly RecordedEvent[]): TurnReader {
  const reader = new TurnReader();
  for (const event of history) reader.add(event);
  reader.takeBack();
  return reader;
}

export function namesDefinition(event: RecordedEvent): event is RecordedEvent & OnDefinition {
  return (event.type === 'WorkflowStarted' || event.type === 'DefinitionChanged') && event.fingerprint !== undefined;
}

/** That of the definition which the run is on. */
export function fingerprintOf(history: readonly RecordedEvent[]): string | undefined {
  return history.findLast(namesDefinition)?.fingerprint;
}

function takeBack(turns: RecordedTurn[], point: Exclude<RetryPoint, 'undos'>): TakenBack {
  const takenBack: TakenBack = {
    inputs: [],
    fromBacklog: [],
    results: [],
    requests: [],
    inDoubt: new Set(),
    taken: new Set(),
  };
  for (const { input, decisions, fromBacklog, takenBack: earlier } of turns.splice(
    turns.findLastIndex((turn) => turn.input.seq < point.seq) + 1,
  )) {
    for (const event of [...(earlier?.fromBacklog ?? []), ...(fromBacklog ?? [])]) takenBack.fromBacklog.push(event);
    for (const made of decisions) {
      if (made.type === 'ActivityScheduled' || made.type === 'ChildScheduled') takenBack.requests.push(made);
      else if (made.type === 'UndoFailed' && made.error.cause?.name === effectUnknown) takenBack.inDoubt.add(made.key);
      else if ('event' in made && made.request !== undefined) takenBack.taken.add(made.event);
    }
    if (input.type === 'ChildFailed' && input.error.name !== 'ChildStopped') takenBack.inDoubt.add(input.key);
    if (input.type === 'Retried') {
      for (const kept of earlier?.requests ?? []) takenBack.requests.push(kept);
      for (const key of earlier?.inDoubt ?? []) takenBack.inDoubt.add(key);
      for (const seq of earlier?.taken ?? []) takenBack.taken.add(seq);
      for (const kept of earlier?.inputs ?? []) takenBack.inputs.push(kept);
      for (const kept of earlier?.results ?? []) takenBack.results.push(kept);
      const supplied = input.supplies !== undefined && asStanding(input, input.supplies);
      if (supplied) takenBack.results.push(supplied);
    } else if (isSuccess(input) && input.seq !== point.seq) takenBack.results.push(input);
    else if (input.type === 'EventRaised' || (input.seq === point.seq && !point.repeat && isStillTrue(input)))
      takenBack.inputs.push(input);
  }
  return takenBack;
}

/** A wait by key must subscribe again. */
function isStillTrue({ type }: Input): boolean {
  return type !== 'NothingKept';
}

/** Follows a history, to tell without the workflow's code which of its events no step has read. */
export class UnreadEvents {
  private readonly readAt = new Map<number, number>();
  private retry: RetryPoint | undefined;

  add(event: RecordedEvent): void {
    const { readAt, retry } = this;
    if (event.type === 'EventTaken' || event.type === 'EventHandled') readAt.set(event.event, event.seq);
    else if (event.type === 'EventsDiscarded') for (const seq of event.events) readAt.set(seq, event.seq);
    else if (event.type === 'WorkflowFailed') this.retry = event.retry;
    else if (event.type === 'Retried') {
      const point = event.plan ?? retry;
      if (typeof point === 'object') for (const [seq, at] of readAt) if (at > point.seq) readAt.delete(seq);
      for (const seq of [...(event.forwarded ?? []), ...(event.plan?.dropped ?? [])]) readAt.set(seq, event.seq);
    }
  }

  /** Takes the `seq` of an `EventRaised`. */
  has(seq: number): boolean {
    return !this.readAt.has(seq);
  }
}
