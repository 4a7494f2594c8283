import type { Answer, RecordedEvent, Stamped } from '../../core/history.js';
import {
  firstKeyOf,
  type PlanEntry,
  placeOf,
  type RetryPlan,
  renewedKey,
  type StandingLoop,
} from '../../core/retry-plan.js';
import { isSuccess } from '../../core/turns.js';
import type { EnteredStep, Happening, Recording } from './recording.js';
import { type Redone, redoneOf } from './redone.js';

type Answered = Happening & { kind: 'answer' };

/** Works out from a replay of the whole of `history` how `retry()` is to go on. */
export function planOf(recording: Recording, history: readonly RecordedEvent[], fromStart: boolean): RetryPlan {
  return new Planner(recording, history).plan(fromStart);
}

class Planner {
  private readonly redone: Redone;
  /** By the key that it has, each step that is done again. */
  private readonly steps = new Map<string, EnteredStep>();
  private readonly renewed: Map<string, number>;
  /** The last answer that each operation had. */
  private readonly answers = new Map<string, Answered>();
  private readonly failedKeys = new Set<string | undefined>();
  private readonly results = new Map<string, number>();
  private readonly unmade = new Set<string>();
  private readonly order: PlanEntry[] = [];
  /** The places of the steps that `from` passes, for which nothing has had to wait so far. */
  private readonly passedPlaces: string[] = [];
  private readonly liveTimeouts: ReadonlySet<string>;
  /** The keys of the operations that had ended when the run began to. */
  private readonly ended = new Set<string>();
  /** The inputs and keys that are in `order` already, or must not be. */
  private readonly settled = new Set<number | string>();

  constructor(
    private readonly recording: Recording,
    private readonly history: readonly RecordedEvent[],
  ) {
    this.redone = redoneOf(recording);
    this.renewed = new Map(recording.run.rerun?.renewed);
    for (const step of this.redone.steps) if (!this.steps.has(step.key)) this.steps.set(step.key, step);
    for (const { key } of this.redone.failures) this.failedKeys.add(key);
    for (const each of recording.happenings) if (each.kind === 'answer') this.answers.set(each.answer.key, each);
    for (const each of recording.happenings) {
      if (each.kind === 'cancelled' && each.time < this.redone.turningPoint.time) this.ended.add(each.key);
    }
    this.liveTimeouts = this.timeoutsOfRedoneWork();
    // A result that was supplied just after its hold had ended is the last word on that call.
    for (const [key, { type }] of recording.run.kept) {
      const last = this.answers.get(key)?.answer;
      if (type === 'OutputSupplied' && last && !isSuccess(last)) this.answers.delete(key);
    }
  }

  plan(fromStart: boolean): RetryPlan {
    const { recording, redone, results } = this;
    const { run, happenings, wentBack, requests } = recording;
    this.repeatSendsToNewChildren();
    let seq = fromStart ? 1 : redone.turningPoint.turn;
    for (const step of this.steps.values()) {
      seq = Math.min(seq, step.turn);
      if (this.needsNewKey(step)) this.renew(step.firstKey);
    }

    // What stood at an earlier retry, and has not been reached since, still does, unless `from` passes a loop around it.
    const passedLoops = [...(run.rerun?.loops.values() ?? [])].filter(([key]) => this.steps.has(key));
    const passedWork = new Set(passedLoops.flatMap(([, , work]) => work));
    for (const [key, answer] of run.kept) {
      if (this.answers.has(key) || this.steps.has(key)) continue;
      if (passedWork.has(key)) this.renew(firstKeyOf(key));
      else results.set(key, (answer as Stamped<Answer>).seq);
    }
    const since = happenings.filter(({ turn }) => turn >= seq);
    for (const each of since) {
      if (each.kind === 'input' && each.input.type === 'CancelRequested' && !this.keepsCancel(each))
        this.settled.add(each.input.seq);
      else if (each.kind === 'answer' && !this.isTimerThatStands(each)) this.settled.add(each.answer.seq);
    }
    for (const each of happenings) {
      // What an earlier order had for these is in the turns that stay.
      if (each.turn >= seq) break;
      if (each.kind === 'answer' && each.answer.type === 'TimerFired') this.settled.add(each.answer.seq);
    }
    for (const happening of since) this.follow(happening);
    while (typeof this.order.at(-1) === 'object') this.order.pop();

    const inputs = [...results.keys()].flatMap((key): [string, number][] => {
      const checksum = requests.get(key)?.checksum ?? run.rerun?.inputOf(key);
      return checksum === undefined ? [] : [[key, checksum]];
    });
    const unread = run.inbox.unread(Number.POSITIVE_INFINITY).filter(({ request }) => request);
    return {
      seq,
      order: this.order,
      renewed: [...this.renewed],
      results: [...results],
      inputs,
      loops: this.loops(),
      attempts: this.attempts(seq),
      taken: this.taken(),
      resumed: this.resumed(),
      unmade: [...this.unmade],
      timers: wentBack?.timers ?? [],
      times: this.times(),
      skipped: run.patches.skipped,
      dropped: [...(run.rerun?.dropped ?? []), ...this.eventsOfFrom()],
      ...(wentBack && { unread: unread.map((event) => event.seq) }),
    };
  }

  /** They bound it again, unless an `onTimeout` would then run beside work that stands. */
  private timeoutsOfRedoneWork(): Set<string> {
    const [bounding, standing] = [new Set<string>(), new Set<string>()];
    for (const step of this.recording.steps) {
      const answer = this.answers.get(step.key)?.answer;
      for (let { scope } = step; scope; scope = scope.outer) {
        if (!scope.part.startsWith('timed') || !scope.isComplete) continue;
        if (this.steps.has(step.key)) bounding.add(scope.key);
        else if (answer && isSuccess(answer) && scope.part === 'timed with fallback') standing.add(scope.key);
      }
    }
    return new Set([...bounding].filter((key) => !standing.has(key)));
  }

  /** For a key of an earlier order, which has no entry of its own here unless the run has come to it since. */
  private isStillAhead(key: string): boolean {
    const answer = this.answers.get(key)?.answer;
    const isOver =
      this.ended.has(key) || (answer !== undefined && !this.results.has(key) && !this.recording.run.kept.has(key));
    return !this.steps.has(key) && !isOver && !this.failedKeys.has(key);
  }

  private taken(): RetryPlan['taken'] {
    const taken = new Map<string, number>();
    for (const event of this.history) {
      if (event.type === 'EventTaken' && this.settled.has(event.key)) taken.set(event.key, event.event);
    }
    return [...taken];
  }

  private resumed(): string[] {
    const { happenings } = this.recording;
    const { time } = this.redone.turningPoint;
    const cut = happenings.flatMap((each) => (each.kind === 'cancelled' && each.time > time ? each.step : []));
    return [...new Set([...cut, ...[...this.failedKeys].filter((key) => key !== undefined)])];
  }

  private renew(firstKey: string): void {
    this.renewed.set(firstKey, (this.renewed.get(firstKey) ?? 0) + 1);
  }

  /** A call that may have had its effect, and was not undone, keeps the key by which its service knows it. */
  private needsNewKey(step: EnteredStep): boolean {
    const request = this.recording.requests.get(step.key);
    const { answer, isRefusal = false } = this.answers.get(step.key) ?? {};
    if (answer?.type === 'EventPublished') return this.isFrom(step);
    const hasWorked = answer ? isSuccess(answer) : this.recording.run.kept.get(step.key)?.type === 'OutputSupplied';
    return (
      !request || hasWorked || this.redone.undone.has(step) || ((request.isChild || isRefusal) && this.isPassed(step))
    );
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

  private follow(happening: Happening): void {
    const { turningPoint } = this.redone;
    if (happening.kind === 'input') this.apply(happening.input.seq);
    else if (happening.kind === 'answer') this.followAnswer(happening);
    else if (happening.kind === 'carried') {
      const { entry } = happening;
      if (typeof entry === 'number') this.apply(entry);
      else if (typeof entry === 'string' ? this.isStillAhead(entry) : this.recording.from === undefined)
        this.add(entry);
    } else if (happening.kind === 'cancelled') {
      if (happening.time > turningPoint.time || this.isPassed(happening)) return;
      this.holdBack(happening.step);
      if (!this.steps.has(happening.step) && !this.liveTimeouts.has(happening.key)) this.add(happening.key);
    } else if (happening.kind === 'assigned') {
      // From here on, other branches may depend on what `from` passes.
      if (this.isPassed(happening)) for (const place of this.passedPlaces.splice(0)) this.add([place]);
    } else {
      // An error that was handled stands, or else the step would run beside what took its place.
      const { key } = happening.origin;
      const answered = key === undefined ? undefined : this.answers.get(key);
      if (!answered || answered.answer.type === 'TimerFired' || this.failedKeys.has(key)) return;
      if (!this.steps.has(answered.step) && !this.isPassed(happening) && !isSuccess(answered.answer))
        this.keep(answered.answer);
    }
  }

  private followAnswer(answered: Answered): void {
    const { answer, step: key, isCancelled, time } = answered;
    const step = this.steps.get(key);
    const isOver = isSuccess(answer) || (answer.type === 'TimerFired' && answer.key === key);
    if (this.isTimerThatStands(answered)) {
      this.apply(answer.seq);
      this.add(answer.key);
    } else if (isSuccess(answer) && (!step || (answer.type === 'EventPublished' && !this.needsNewKey(step))))
      this.keep(answer);
    else if (this.isPassed(answered) || (step && this.isPassed(step))) {
      if (isOver) this.passedPlaces.push(placeOf(key));
    } else if (isCancelled) {
      if (time < this.redone.turningPoint.time) this.holdBack(key);
    } else if (step && isOver) this.add([placeOf(key)]);
  }

  private isTimerThatStands(answered: Answered): boolean {
    const { answer, step, time } = answered;
    if (answer.type !== 'TimerFired' || this.steps.has(step) || this.isPassed(answered)) return false;
    if (answer.key.endsWith(':timeout'))
      return time < this.redone.turningPoint.time && !this.failedKeys.has(answer.key);
    return !answer.key.endsWith(':grace');
  }

  /** `retry()` overrules a cancel that came while the run was failing, but not one that came after `retry({ from })`. */
  private keepsCancel({ time }: Happening): boolean {
    const { wentBack } = this.recording;
    return this.redone.staysCancelled || (wentBack !== undefined && time > wentBack.time);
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

  /** An operation that was cancelled is not asked for before it has had the same chance to be. */
  private holdBack(key: string): void {
    const first = firstKeyOf(key);
    const { requests, run } = this.recording;
    if (!requests.has(key)) return;
    const next = renewedKey(first, this.renewed.get(first));
    this.add(next);
    if (next !== key || run.rerun?.unmade.has(key)) this.unmade.add(next);
  }

  /** A step that the end cut short starts again, with the time of the retry. */
  private times(): RetryPlan['times'] {
    const { run, times, happenings } = this.recording;
    const standing = new Map([...(run.rerun?.times ?? []), ...times]);
    for (const each of happenings) {
      if (each.kind === 'cancelled' && each.time > this.redone.turningPoint.time) standing.delete(each.step);
    }
    for (const [key, guard] of this.recording.guards) if (this.redone.includes(guard)) standing.delete(key);
    const isOver = (key: string): boolean => !this.recording.requests.has(key) || this.results.has(key);
    return [...standing].filter(([key, at]) => !Number.isNaN(at) && !this.steps.has(key) && isOver(key));
  }

  private loops(): RetryPlan['loops'] {
    const { run, steps, requests } = this.recording;
    const unreached = ([key, items, work]: StandingLoop): [string, readonly number[], string[]] => [
      key,
      items,
      work.filter((each) => this.results.has(each) && !this.answers.has(each)),
    ];
    const loops = new Map([...(run.rerun?.loops ?? [])].map(([key, loop]) => [key, unreached(loop)]));
    for (const step of new Map(steps.map((each) => [each.key, each])).values()) {
      if (!this.results.has(step.key) || !requests.has(step.key)) continue;
      for (let { scope } = step; scope; scope = scope.outer) {
        const work = loops.get(scope.key)?.[2] ?? [];
        if (scope.items) loops.set(scope.key, [scope.key, scope.items, work]);
        work.push(step.key);
      }
    }
    return [...loops.values()].filter(([, , work]) => work.length > 0);
  }

  /** They follow one another as they did, and none counts against the policy. */
  private attempts(seq: number): RetryPlan['attempts'] {
    const { attempts, run } = this.recording;
    const standing = new Map([...(run.rerun?.attempts ?? [])].filter(([name]) => !attempts.has(name)));
    for (const [name, attempt] of attempts) {
      const { last, turn } = attempt;
      const isFailure = last?.origin !== undefined && this.redone.failures.has(last.origin);
      if (turn >= seq && !isFailure && !this.isPassed(attempt)) standing.set(name, last ? 'fail' : 'retry');
    }
    return [...standing];
  }

  /** To go back to a wait is to wait for another event. */
  private eventsOfFrom(): number[] {
    const keys = new Set([...this.steps.values()].flatMap((step) => (this.isFrom(step) ? step.key : [])));
    return this.history.flatMap((event) => (event.type === 'EventTaken' && keys.has(event.key) ? event.event : []));
  }

  private isFrom({ visit }: EnteredStep): boolean {
    return this.redone.visits.has(visit);
  }

  private isPassed({ after }: Pick<Happening, 'after'>): boolean {
    return this.redone.visits.has(after);
  }
}
