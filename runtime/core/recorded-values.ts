import type { ErrorRaised, ValueNote, ValueRecorded } from './history.js';
import type { Journal } from './journal.js';

/**
 * What an edit could change, and no decision tells: the errors that values raised, and the fields that types dropped.
 * A live turn notes them in history, and its replay reads them back, so that the past stays as it was.
 */
export class RecordedValues {
  private ofTurn: ReadonlyMap<string, ValueNote> | undefined;
  private unrecorded: ValueNote[] | undefined;
  private errors = 0;
  private lastError: Raised | undefined;

  constructor(private readonly journal: Journal) {}

  /** Whether history has all that this turn's values decided. Otherwise they are evaluated, and recorded. */
  get areKnown(): boolean {
    const { replay } = this.journal;
    return replay === 'trust' || replay === 'verify';
  }

  /** Whether this turn has anything recorded, which most have not. */
  get hasAny(): boolean {
    return this.ofTurn !== undefined;
  }

  begin(recorded: ReadonlyMap<string, ValueNote> | undefined): void {
    this.ofTurn = recorded;
    this.errors = 0;
    this.lastError = undefined;
  }

  errorAt(key: string): ErrorRaised | undefined {
    const found = this.ofTurn?.get(key);
    return found?.type === 'ErrorRaised' ? found : undefined;
  }

  valueAt(key: string): ValueRecorded | undefined {
    const found = this.ofTurn?.get(key);
    return found?.type === 'ValueRecorded' ? found : undefined;
  }

  record(note: ValueNote): void {
    const { journal } = this;
    if (!journal.replaying) journal.note(note);
    else {
      this.unrecorded ??= [];
      this.unrecorded.push({ ...note, turn: journal.turn });
    }
  }

  /** A choice that leaves nothing else in history. */
  decide(key: string, choose: () => boolean): boolean {
    if (this.areKnown) return this.valueAt(key) !== undefined;
    const choice = choose();
    if (choice) this.record({ type: 'ValueRecorded', key });
    return choice;
  }

  /** The turn's next error in the words that it first had. One that repeats the last is not recorded again. */
  wordingOf(error: Raised): Raised {
    const key = `#${++this.errors}`;
    if (this.areKnown) {
      this.lastError = this.errorAt(key) ?? this.lastError;
      return this.lastError?.name === error.name ? this.lastError : error;
    }
    const { name, message, step } = error;
    const isRepeat =
      name === this.lastError?.name && message === this.lastError.message && step === this.lastError.step;
    if (!isRepeat) this.record({ type: 'ErrorRaised', step, key, name, message });
    this.lastError = error;
    return error;
  }

  /** A past turn cannot be added to, so what replay found in one is noted in the next live one. */
  recordFound(): void {
    for (const note of this.unrecorded ?? []) this.journal.note(note);
    this.unrecorded = undefined;
  }
}

type Raised = Pick<ErrorRaised, 'name' | 'message' | 'step'>;
