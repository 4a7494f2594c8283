import type { Fiber, Steps } from '../../core/fiber.js';
import type { Answer, Input, Stamped } from '../../core/history.js';
import type { Operation, StepSite } from '../../core/operation.js';
import type { Part, Recorder } from '../../core/recorder.js';
import { checksumOf } from '../../core/rerun.js';
import type { PlanEntry } from '../../core/retry-plan.js';
import type { Run } from '../../core/run.js';
import type { Fault, Origin, Signal } from '../../core/signals.js';
import type { Visit } from '../../core/trail.js';
import { Timer } from '../timer.js';

/** When something happened. */
export interface Moment {
  /** Rises with all that is recorded. */
  readonly time: number;
  /** The `seq` of the input whose turn it was. */
  readonly turn: number;
  /** The latest execution of the step `from` that came before it. */
  readonly after: Visit | undefined;
}

export interface Scope extends Moment {
  readonly part: Part | 'loop';
  /** For a loop, the checksums of its items. */
  readonly items?: readonly number[];
  readonly key: string;
  readonly outer: Scope | undefined;
  isComplete?: boolean;
  endedCancelled?: boolean;
}

export interface Placed extends Moment {
  readonly scope: Scope | undefined;
}

export interface EnteredStep extends Placed {
  /** The one that it first had, and the one that it has. */
  readonly firstKey: string;
  readonly key: string;
  readonly visit: Visit | undefined;
}

export type Happening = Moment &
  (
    | { readonly kind: 'input'; readonly input: Stamped<Input> }
    | { readonly kind: 'carried'; readonly entry: PlanEntry }
    | {
        readonly kind: 'answer';
        readonly answer: Stamped<Answer>;
        readonly step: string;
        readonly isCancelled: boolean;
        /** A declared error, which is the service's own word that the call came to nothing. */
        readonly isRefusal: boolean;
      }
    | { readonly kind: 'cancelled'; readonly step: string; readonly key: string }
    | { readonly kind: 'assigned' }
    | { readonly kind: 'error'; readonly origin: Origin }
  );

export interface Attempt extends Moment {
  readonly last: Fault | undefined;
}

const undeclared = new Set(['ActivityFailed', 'InvalidData', 'LimitExceeded']);

/** All that one replay of a run has done, as far as a plan needs it. */
export class Recording implements Recorder {
  readonly steps: EnteredStep[] = [];
  /** In the order in which they ended, so each is before those around it. */
  readonly scopes: Scope[] = [];
  readonly happenings: Happening[] = [];
  /** By key, the operations that have an effect. */
  readonly requests = new Map<string, { readonly checksum: number; readonly isChild: boolean }>();
  /** By key, what `now()` gave a step; `NaN` if that was not always the same. */
  readonly times = new Map<string, number>();
  /** Where each `if` stood that has called it. */
  readonly guards = new Map<string, Placed>();
  readonly attempts = new Map<string, Attempt>();
  /** When `retry({ from })` stopped it, with the timers that were running. */
  wentBack: (Moment & { readonly timers: [key: string, until: number][] }) | undefined;
  outcome: Signal | undefined;
  /** False for one that was terminated. */
  hasEnded = false;
  private readonly open = new WeakMap<Fiber, Scope | undefined>();
  private readonly raised = new WeakSet<Origin>();
  private time = 0;

  constructor(
    readonly run: Run,
    private readonly given: string | undefined,
    /** That of a `GoingBack` in the history, which may have come too late to have any effect. */
    private readonly pending: string | undefined,
  ) {}

  get from(): string | undefined {
    return this.given ?? (this.wentBack && this.pending);
  }

  enter(fiber: Fiber, firstKey: string, visit: Visit | undefined): void {
    this.steps.push({ ...this.now(fiber), firstKey, key: this.run.keyOf(firstKey), scope: this.scopeOf(fiber), visit });
  }

  *within<T>(part: Part, key: string, steps: () => Steps<T>): Steps<T> {
    const fiber = this.run.scheduler.current;
    const scope: Scope = { ...this.now(fiber), part, key, outer: this.scopeOf(fiber) };
    this.open.set(fiber, scope);
    try {
      const value = yield* steps();
      scope.isComplete = true;
      return value;
    } finally {
      scope.endedCancelled = fiber.stopping;
      this.open.set(fiber, scope.outer);
      this.scopes.push(scope);
    }
  }

  loop({ fiber, key }: StepSite, items: readonly unknown[]): () => void {
    const outer = this.scopeOf(fiber);
    this.open.set(fiber, { ...this.now(fiber), part: 'loop', key, outer, items: items.map(checksumOf) });
    return () => void this.open.set(fiber, outer);
  }

  receive(input: Stamped<Input>): void {
    this.happenings.push({ ...this.now(), kind: 'input', input });
  }

  begin({ key, effect, input }: Operation<unknown>): void {
    if (!effect) return;
    // Replay need not evaluate its input.
    if (!this.times.has(key)) this.times.set(key, this.run.rerun?.times.get(key) ?? this.run.journal.now);
    const checksum = this.run.rerun?.inputOf(key) ?? checksumOf(input);
    this.requests.set(key, { checksum, isChild: effect === 'child' });
  }

  answer({ site }: Operation<unknown>, given: Answer): void {
    // The values are not needed, and may be large.
    const { type, key, seq, at } = given as Stamped<Answer>;
    const answer = { type, key, seq, at } as Stamped<Answer>;
    const { fiber } = site;
    const isRefusal = given.type === 'ActivityFailed' && !undeclared.has(given.error.name);
    const isCancelled = fiber.stopping;
    this.happenings.push({ ...this.now(fiber), kind: 'answer', answer, step: site.key, isCancelled, isRefusal });
  }

  cancel({ site, key }: Operation<unknown>): void {
    this.happenings.push({ ...this.now(site.fiber), kind: 'cancelled', step: site.key, key });
  }

  readTime(key: string, at: number): void {
    const fiber = this.run.scheduler.current;
    if (fiber.isOutsideStep) this.guards.set(key, { ...this.now(fiber), scope: this.scopeOf(fiber) });
    this.times.set(key, (this.times.get(key) ?? at) === at ? at : Number.NaN);
  }

  assign(fiber: Fiber): void {
    if (this.given ?? this.pending) this.happenings.push({ ...this.now(fiber), kind: 'assigned' });
  }

  raise(fiber: Fiber, origin: Origin): void {
    if (this.raised.has(origin)) return;
    this.raised.add(origin);
    this.happenings.push({ ...this.now(fiber), kind: 'error', origin });
  }

  attempt(fiber: Fiber, name: string, last: Fault | undefined): void {
    this.attempts.set(name, { ...this.now(fiber), last });
  }

  carry(entry: PlanEntry): void {
    this.happenings.push({ ...this.now(), kind: 'carried', entry });
  }

  goBack(): void {
    const timers = [...this.run.pending].filter((operation) => operation instanceof Timer);
    const running = timers.filter(({ purpose }) => purpose === 'sleep' || purpose === 'timeout');
    this.wentBack = { ...this.now(), timers: running.map(({ key, until }) => [key, until]) };
  }

  end(outcome: Signal | undefined): void {
    this.outcome = outcome;
    this.hasEnded = true;
  }

  private now(fiber?: Fiber): Moment {
    const { run } = this;
    const from = this.given ?? this.pending;
    const after = fiber && from !== undefined ? run.trail?.latest(fiber, from) : undefined;
    return { time: this.time++, turn: run.journal.cause, after };
  }

  private scopeOf(fiber: Fiber): Scope | undefined {
    const { owner } = fiber.parent;
    return this.open.has(fiber) || !owner ? this.open.get(fiber) : this.scopeOf(owner);
  }
}
