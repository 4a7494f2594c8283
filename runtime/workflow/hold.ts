import type { Steps } from '../core/fiber.js';
import type { Answer, ReportedError } from '../core/history.js';
import { Operation, type StepSite } from '../core/operation.js';
import type { HeldStep, Release, Run } from '../core/run.js';
import { cancellation } from '../core/signals.js';
import type { Mark } from '../core/trail.js';
import type { ErrorRecord, Waiting } from '../data/status.js';

class Hold extends Operation<Release> implements HeldStep {
  constructor(
    site: StepSite,
    readonly error: ErrorRecord,
    readonly activity: string | undefined,
  ) {
    super(site);
  }

  /** Holds are shown before all else, so they are listed apart. */
  waiting(): Waiting[] {
    return [];
  }

  protected override get isShown(): boolean {
    return true;
  }

  override get isWorking(): boolean {
    return true;
  }

  shown(): Waiting {
    const { name, message } = this.error;
    return { ...this.describe('held', this.activity), key: this.key, error: { name, message: message.slice(0, 200) } };
  }

  release(release: Release): void {
    this.settle(release);
  }

  override expects({ type }: Answer): boolean {
    return type === 'OutputSupplied' && this.activity !== undefined;
  }

  protected override accept(answer: Answer): void {
    if (answer.type === 'OutputSupplied') this.settle(answer);
  }

  override restart(): void {
    this.settle('retry');
  }

  /** A result that is kept under its key is for the next attempt. */
  protected override begin(): void {
    this.site.run.rerun?.noteBegun(this.site.key, this);
    this.request();
  }

  protected request(): void {
    const { run, id: step } = this.site;
    run.journal.decide({ type: 'StepHeld', step, key: this.key, error: this.error });
    run.holds = (run.holds ?? new Set()).add(this);
  }

  protected override close(): void {
    this.site.run.holds?.delete(this);
    super.close();
  }
}

/** Waits until somebody acts. Only a call, which has an `activity`, can be given an output. */
export function* hold(site: StepSite, error: ReportedError, activity?: string): Steps<Release> {
  const { run, fiber, id: step, key } = site;
  let release: Release;
  run.progress.mark(step, 'failed');
  try {
    release = yield* new Hold(site, { ...error, step: error.step ?? step }, activity).result();
  } finally {
    run.journal.decide({ type: 'HoldEnded', step, key });
  }
  // Another step that was let go with it has failed.
  if (fiber.stopping && typeof release === 'string') throw cancellation;
  run.progress.mark(step, 'reached');
  return release;
}

/** Lets go all held steps, or those with this id or key. The oldest goes on first. */
export function releaseHolds(run: Run, release: 'retry' | 'giveUp', which?: string): void {
  for (const held of [...(run.holds ?? [])].reverse()) {
    if (which === undefined || which === held.site.id || which === held.site.key) held.release(release);
  }
}

/** Stops every branch, with the undos and `finally` blocks of only what came from that step on. */
export function goBack(run: Run, from: string): void {
  const holds = [...(run.holds ?? [])];
  if (run.root.cancelled || holds.length === 0) return;
  const visits = new Set(holds.flatMap(({ site }) => run.trail?.latest(site.fiber, from) ?? []));
  let assignedAt = Number.POSITIVE_INFINITY;
  for (const visit of visits) assignedAt = Math.min(assignedAt, visit.assignedAt ?? assignedAt);
  run.goingBack = { from, visits, assignedAt };
  run.recorder?.goBack();
  run.cancel();
}

/**
 * Whether `goBack` leaves alone the clean-up of something that began at `mark`. Only what the run is sure to come to
 * again, before anything is done afresh, may be spared. On replay, history says so.
 */
export function isSpared({ goingBack, values }: Run, key: string, mark: Mark | undefined): boolean {
  if (!goingBack) return false;
  const visit = mark?.past.get(goingBack.from);
  const mayDepend = (visit !== undefined && goingBack.visits.has(visit)) || (mark?.time ?? 0) > goingBack.assignedAt;
  return !values.decide(`${key}:passed`, () => mayDepend);
}

export interface Holds {
  readonly count: number;
  /** The oldest few. */
  readonly shown: readonly Waiting[];
  /** That of the oldest. */
  readonly error: ErrorRecord;
  /** For each step that `retry({ from })` can go back to, the steps whose armed undos it would pass. */
  readonly ways: readonly (readonly [step: string, undos: readonly string[]])[];
}

const mostShown = 100;

export function holdsOf(run: Run, isRescued: (name: string) => boolean): Holds | undefined {
  const all = [...(run.holds ?? [])].filter(({ site }) => !isRescued(site.id) && !isRescued(site.key));
  const oldest = all.slice(0, mostShown);
  const ways = new Map<string, Set<string>>();
  // No cancellation reaches a step that is held in an undo, so nothing can go back until that has ended.
  for (const { site } of all.some(({ site }) => site.fiber.cleaningUp) || run.root.cancelled ? [] : oldest) {
    for (const [step, visit] of run.trail?.mark(site.fiber).past ?? []) {
      const undos = ways.get(step) ?? new Set();
      for (const undo of run.trail?.undosAfter(visit) ?? []) undos.add(undo);
      if (step !== '' && !run.cleanUpSteps?.has(step)) ways.set(step, undos);
    }
  }
  return (
    all[0] && {
      count: all.length,
      shown: oldest.map((held) => held.shown()),
      error: all[0].error,
      ways: [...ways].map(([step, undos]) => [step, [...undos].reverse()]),
    }
  );
}
