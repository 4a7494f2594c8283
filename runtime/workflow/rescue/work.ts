import type { RecordedEvent } from '../../core/history.js';
import { isSuccess } from '../../core/turns.js';
import type { EnteredStep, Happening, Recording } from './recording.js';
import { type Redone, redoneOf } from './redone.js';

export type Answered = Happening & { kind: 'answer' };

/** What became of each of a run's operations, by key, and the key that it is to have from now on. */
export class Work {
  readonly redone: Redone;
  /** By the key that it has, each step that is done again. */
  readonly steps = new Map<string, EnteredStep>();
  readonly renewed: Map<string, number>;
  /** The last answer that each operation had. */
  readonly answers = new Map<string, Answered>();
  /** Those whose errors the run ended with. */
  readonly failedKeys = new Set<string>();

  constructor(
    readonly recording: Recording,
    readonly history: readonly RecordedEvent[],
  ) {
    this.redone = redoneOf(recording);
    this.renewed = new Map(recording.run.rerun?.renewed);
    for (const step of this.redone.steps) if (!this.steps.has(step.key)) this.steps.set(step.key, step);
    for (const { key } of this.redone.failures) if (key !== undefined) this.failedKeys.add(key);
    for (const each of recording.happenings) if (each.kind === 'answer') this.answers.set(each.answer.key, each);
    // A result that was supplied just after its hold had ended is the last word on that call.
    for (const [key, { type }] of recording.run.kept) {
      const last = this.answers.get(key)?.answer;
      if (type === 'OutputSupplied' && last && !isSuccess(last)) this.answers.delete(key);
    }
    this.repeatSendsToNewChildren();
    for (const step of this.steps.values()) if (this.needsNewKey(step)) this.renew(step.firstKey);
  }

  renew(firstKey: string): void {
    this.renewed.set(firstKey, (this.renewed.get(firstKey) ?? 0) + 1);
  }

  /** A call that may have had its effect, and was not undone, keeps the key by which its service knows it. */
  needsNewKey(step: EnteredStep): boolean {
    const request = this.recording.requests.get(step.key);
    const { answer, isRefusal = false } = this.answers.get(step.key) ?? {};
    if (answer?.type === 'EventPublished') return this.isFrom(step);
    const hasWorked = answer ? isSuccess(answer) : this.recording.run.kept.get(step.key)?.type === 'OutputSupplied';
    return (
      !request || hasWorked || this.redone.undone.has(step) || ((request.isChild || isRefusal) && this.isPassed(step))
    );
  }

  isFrom({ visit }: EnteredStep): boolean {
    return this.redone.visits.has(visit);
  }

  isPassed({ after }: Pick<Happening, 'after'>): boolean {
    return this.redone.visits.has(after);
  }

  /** What was sent to a child that is started afresh went with the old one. */
  private repeatSendsToNewChildren(): void {
    const children = new Set<string>();
    const sends = new Set<string>();
    for (const event of this.history) {
      if (event.type === 'ChildScheduled' && this.steps.has(event.key)) children.add(event.id);
      else if ((event.type === 'SendScheduled' || event.type === 'AskScheduled') && children.has(event.to))
        sends.add(event.key);
    }
    for (const step of this.recording.steps) {
      if (sends.has(step.key) && !this.steps.has(step.key)) this.steps.set(step.key, step);
    }
  }
}
