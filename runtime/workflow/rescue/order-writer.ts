import type { Answer, Stamped } from '../../core/history.js';
import { firstKeyOf, type PlanEntry, placeOf, renewedKey } from '../../core/retry-plan.js';
import { isSuccess } from '../../core/turns.js';
import type { EnteredStep, Happening } from './recording.js';
import type { Answered, Work } from './work.js';

/** Goes through the turns that are taken back, and lists what stands of them. See `RetryPlan`. */
export class OrderWriter {
  readonly order: PlanEntry[] = [];
  readonly unmade = new Set<string>();
  /** The inputs and keys that are in `order` already, or must not be. */
  private readonly settled = new Set<number | string>();
  /** The places of the steps that `from` passes, for which nothing has had to wait so far. */
  private readonly passedPlaces: string[] = [];
  private readonly liveTimeouts: ReadonlySet<string>;
  /** The keys of the operations that had ended when the run began to. */
  private readonly ended = new Set<string>();

  /** It adds to `results`. */
  constructor(
    private readonly work: Work,
    seq: number,
    private readonly results: Map<string, number>,
  ) {
    const { happenings } = work.recording;
    this.liveTimeouts = this.timeoutsOfRedoneWork();
    for (const each of happenings) {
      if (each.kind === 'cancelled' && each.time < work.redone.turningPoint.time) this.ended.add(each.key);
      else if (each.kind === 'answer' && (each.turn < seq || !this.isTimerThatStands(each)))
        this.settled.add(each.answer.seq);
      else if (isCancel(each) && !this.keepsCancel(each)) this.settled.add(each.input.seq);
    }
    for (const each of happenings) if (each.turn >= seq) this.follow(each);
    if (happenings.some((each) => isCancel(each) && this.keepsCancel(each))) this.holdBackUnfinished();
    while (typeof this.order.at(-1) === 'object') this.order.pop();
  }

  has(key: string): boolean {
    return this.settled.has(key);
  }

  private follow(happening: Happening): void {
    const { turningPoint } = this.work.redone;
    if (happening.kind === 'input') this.apply(happening.input.seq);
    else if (happening.kind === 'answer') this.followAnswer(happening);
    else if (happening.kind === 'carried') {
      const { entry } = happening;
      if (typeof entry === 'number') this.apply(entry);
      else if (typeof entry === 'string' ? this.isStillAhead(entry) : this.work.recording.from === undefined)
        this.add(entry);
    } else if (happening.kind === 'cancelled') {
      if (happening.time > turningPoint.time || this.work.isPassed(happening)) return;
      this.holdBack(happening.step);
      if (!this.work.steps.has(happening.step) && !this.liveTimeouts.has(happening.key)) this.add(happening.key);
    } else if (happening.kind === 'assigned') {
      // From here on, other branches may depend on what `from` passes.
      if (this.work.isPassed(happening)) for (const place of this.passedPlaces.splice(0)) this.add([place]);
    } else {
      // An error that was handled stands, or else the step would run beside what took its place.
      const { key } = happening.origin;
      const answered = key === undefined || this.work.failedKeys.has(key) ? undefined : this.work.answers.get(key);
      if (!answered || answered.answer.type === 'TimerFired') return;
      if (!this.work.steps.has(answered.step) && !this.work.isPassed(happening) && !isSuccess(answered.answer))
        this.keep(answered.answer);
    }
  }

  private followAnswer(answered: Answered): void {
    const { answer, step: key, isCancelled, time } = answered;
    const step = this.work.steps.get(key);
    const isOver = isSuccess(answer) || (answer.type === 'TimerFired' && answer.key === key);
    if (this.isTimerThatStands(answered)) {
      this.apply(answer.seq);
      this.add(answer.key);
    } else if (isSuccess(answer) && (!step || (answer.type === 'EventPublished' && !this.work.needsNewKey(step))))
      this.keep(answer);
    else if (this.work.isPassed(answered) || (step && this.work.isPassed(step))) {
      if (isOver) this.passedPlaces.push(placeOf(key));
    } else if (isCancelled) {
      if (time < this.work.redone.turningPoint.time) this.holdBack(key);
    } else if (step && isOver && !this.isUnwinding(step, time)) this.add([placeOf(key)]);
  }

  /** The run will not come to such a step, unless it fails again. */
  private isUnwinding(step: EnteredStep, time: number): boolean {
    for (let { scope } = step; scope && time > this.work.redone.turningPoint.time; scope = scope.outer) {
      if (scope.part === 'undo' || scope.part === 'finally on error') return true;
    }
    return false;
  }

  private isTimerThatStands(answered: Answered): boolean {
    const { answer, step, time } = answered;
    if (answer.type !== 'TimerFired' || this.work.steps.has(step) || this.work.isPassed(answered)) return false;
    if (answer.key.endsWith(':timeout'))
      return time < this.work.redone.turningPoint.time && !this.work.failedKeys.has(answer.key);
    return !answer.key.endsWith(':grace');
  }

  /** They bound it again, unless an `onTimeout` would then run beside work that stands. */
  private timeoutsOfRedoneWork(): Set<string> {
    const [bounding, standing] = [new Set<string>(), new Set<string>()];
    for (const step of this.work.recording.steps) {
      const answer = this.work.answers.get(step.key)?.answer;
      for (let { scope } = step; scope; scope = scope.outer) {
        if (!scope.part.startsWith('timed') || !scope.isComplete) continue;
        if (this.work.steps.has(step.key)) bounding.add(scope.key);
        else if (answer && isSuccess(answer) && scope.part === 'timed with fallback') standing.add(scope.key);
      }
    }
    return new Set([...bounding].filter((key) => !standing.has(key)));
  }

  /** For a key of an earlier order, which has no entry of its own here unless the run has come to it since. */
  private isStillAhead(key: string): boolean {
    const answer = this.work.answers.get(key)?.answer;
    const isOver =
      this.ended.has(key) || (answer !== undefined && !this.results.has(key) && !this.work.recording.run.kept.has(key));
    return !this.work.steps.has(key) && !isOver && !this.work.failedKeys.has(key);
  }

  /** `retry()` overrules a cancel that came while the run was failing, but not one that came after `retry({ from })`. */
  private keepsCancel({ time }: Happening): boolean {
    const { wentBack } = this.work.recording;
    return this.work.redone.staysCancelled || (wentBack !== undefined && time > wentBack.time);
  }

  private apply(seq: number): void {
    if (!this.settled.has(seq)) this.order.push(seq);
    this.settled.add(seq);
  }

  /** Each retry carries on the order of the last, which must not make it grow. */
  private add(entry: Exclude<PlanEntry, number>): void {
    const isKnown =
      typeof entry === 'string'
        ? this.settled.has(entry)
        : String(this.order.at(-1)) === entry[0] && typeof this.order.at(-1) === 'object';
    if (!isKnown) this.order.push(entry);
    if (typeof entry === 'string') this.settled.add(entry);
  }

  private keep({ key, seq }: Stamped<Answer>): void {
    this.results.set(key, seq);
    this.add(key);
  }

  /** A cancel that came while the run went back is applied before anything is done again. */
  private holdBackUnfinished(): void {
    const { wentBack, requests } = this.work.recording;
    for (const [key, { isChild }] of wentBack ? requests : []) {
      const answer = this.work.answers.get(key)?.answer;
      if (this.work.steps.has(key) || !(isChild || (answer && isSuccess(answer)))) this.holdBack(key);
    }
  }

  /** An operation that was cancelled is not asked for before it has had the same chance to be. */
  private holdBack(key: string): void {
    const first = firstKeyOf(key);
    const { requests, run } = this.work.recording;
    if (!requests.has(key)) return;
    const next = renewedKey(first, this.work.renewed.get(first));
    this.add(next);
    if (next !== key || run.rerun?.unmade.has(key)) this.unmade.add(next);
  }
}

function isCancel(happening: Happening): happening is Happening & { kind: 'input' } {
  return happening.kind === 'input' && happening.input.type === 'CancelRequested';
}
