import type { Decision, EventRaised, Input, Note, Paused, RecordedEvent, Stamped } from './history.js';
import { describe, differingInput, isSame } from './same-decision.js';
import { Stall } from './stall.js';

export interface LogLine {
  readonly step: string;
  readonly message: string;
  /** For a line that is not the workflow's own, and may quote data: the same without. */
  readonly withoutData?: string;
}

/** What one input led to. An engine stores the events, and only then acts on them and writes the logs. */
export interface Turn {
  /** The input and its decisions; empty if the input changed nothing. */
  readonly events: readonly RecordedEvent[];
  readonly logs: readonly LogLine[];
}

/**
 * How a replay treats the code:
 * - `trust`: it is the run's own definition or an accepted edit of it, and history has the say on all that may be edited.
 * - `verify`: it is any other, and must give the same inputs and `state` too.
 * - `adopt`: the run has no fingerprint. The same steps will do, and what its history lacks is recorded afterwards.
 */
export type Replay = 'trust' | 'verify' | 'adopt';

type Recorded<Type extends Decision['type']> = Stamped<Decision & { readonly type: Type }>;

/** Takes the decisions of the current turn: records them when it is live, and checks them when it is replayed. */
export class Journal {
  /** The `seq` of the turn's input. */
  turn = 0;
  /** The same, but for `Continued` that of the input whose work it goes on with. */
  cause = 0;
  /** How many decisions the turn has made. */
  decided = 0;
  /** When the workflow was last woken. */
  now = Number.NEGATIVE_INFINITY;
  /** Unset in a live turn. */
  replay: Replay | undefined;
  /** Format 1 recorded this turn, or an engine began the run in it. Where the rules have changed, it keeps the old. */
  isFormat1 = false;
  /** A `where` is being tried on an event that history does not have, and so must leave no trace. */
  isProbing = false;
  private events: RecordedEvent[] = [];
  private logs: LogLine[] = [];
  private expected: readonly Stamped<Decision>[] | undefined;
  private unrecordedStage: string | undefined;

  get replaying(): boolean {
    return this.expected !== undefined;
  }

  /** What the live turn has recorded so far. */
  get recorded(): readonly RecordedEvent[] {
    return this.events;
  }

  get isAllMatched(): boolean {
    return this.decided === this.expected?.length;
  }

  /** With `expected`, the turn is a replay. */
  begin(input: Stamped<Input>, expected?: readonly Stamped<Decision>[]): void {
    this.turn = input.seq;
    if (input.type !== 'Continued') this.cause = input.seq;
    this.now = input.rewinds ? input.at : Math.max(this.now, input.at);
    this.events = [input];
    this.logs = [];
    this.expected = expected;
    this.decided = 0;
  }

  end(pause?: Paused): Turn {
    const missed = this.expected?.[this.decided];
    if (missed)
      throw new Stall(missed.step ?? '', `The history has ${describe(missed)}, which the code does not reach`);
    this.recordStage();
    if (pause) this.note(pause);
    return { events: this.events, logs: this.logs };
  }

  /** The next recorded decision, if this is a replay and it has that key. */
  peek(key: string): Stamped<Decision> | undefined {
    const next = this.expected?.[this.decided];
    return next && 'key' in next && next.key === key ? next : undefined;
  }

  /** Whether this is a replay, and history does not go on with such a decision where the code might. */
  omits(isIt: (next: Stamped<Decision>) => boolean): boolean {
    const next = this.expected?.[this.decided];
    return this.replaying && this.replay !== 'verify' && !(next && isIt(next));
  }

  /** Whether the next recorded decision is that step's own. Its undo has the same key, and a patch may have. */
  holdsStep(key: string): boolean {
    const next = this.peek(key);
    return next !== undefined && next.type !== 'UndoStarted' && next.type !== 'PatchApplied';
  }

  /** Gives the decision as history has it, which on replay may differ in its details. */
  decide<Made extends Decision>(decision: Made): Recorded<Made['type']> {
    if (!this.expected) {
      this.decided++;
      this.recordStage();
      return this.append(decision) as Recorded<Made['type']>;
    }
    const recorded = this.expected[this.decided++];
    const step = recorded?.step ?? ('step' in decision ? decision.step : '');
    if (!recorded || !isSame(recorded, decision)) {
      throw new Stall(step, `The history has ${describe(recorded)} where the code has ${describe(decision)}`);
    }
    const input = this.replay === 'verify' && differingInput(recorded, decision);
    if (input)
      throw new Stall(
        step,
        `The history has ${describe(recorded)} with another input than the code gives: \`${input}\` differs`,
      );
    return recorded as Recorded<Made['type']>;
  }

  note(note: Note): void {
    if (!this.expected) this.append(note);
  }

  /** For what must not happen while it `isProbing`. */
  leaveTrace(): void {
    if (this.isProbing) throw new Error('The result depends on more than the event');
  }

  /** Only in a live turn. */
  bringIn(event: EventRaised): Stamped<EventRaised> {
    return this.append({ ...event }) as Stamped<EventRaised>;
  }

  /** Only the last stage before a decision is recorded, so a loop that never waits cannot flood the history. */
  noteStage(stage: string): void {
    if (!this.expected) this.unrecordedStage = stage;
  }

  log(line: LogLine): void {
    this.logs.push(line);
  }

  private recordStage(): void {
    if (this.unrecordedStage === undefined) return;
    this.append({ type: 'StageSet', stage: this.unrecordedStage });
    this.unrecordedStage = undefined;
  }

  private append(event: Decision | Note | EventRaised): RecordedEvent {
    const recorded = event as typeof event & { seq: number; at: number };
    recorded.seq = this.turn + this.events.length;
    recorded.at = this.now;
    this.events.push(recorded);
    return recorded;
  }
}
