import { inspect } from 'node:util';
import { VirtualClock } from '../../runtime/testing/virtual-clock.js';
import { Random } from './random.js';

/** The promises of docs/api.md by number, and the other things that are checked. */
export type Rule =
  | `promise ${1 | 2 | 3 | 4 | 5 | 6 | 7 | 8}`
  | 'tasks'
  | 'isolation'
  | 'limits'
  | 'leaks'
  | 'fairness'
  | 'reports'
  | 'large values'
  | 'requests'
  | 'keys'
  | 'undo'
  | 'rescue'
  | 'replay'
  | 'order'
  | 'progress'
  | 'fault';

export interface Violation {
  readonly rule: Rule;
  readonly message: string;
}

const mostEvents = 200_000;

/** True time, the one source of chance, and the first thing that went wrong. Events happen one at a time. */
export class World {
  readonly random: Random;
  /** Milliseconds since the simulation began. */
  readonly clock = new VirtualClock(0);
  /** How often each thing of note has happened. */
  readonly counts = new Map<string, number>();
  violation: Violation | undefined;
  /** How far the store's clock is from true time. It starts just before a tick of the schedules. */
  offset = Date.UTC(2030, 0, 1) - 1500;
  /** The least and the largest that `offset` has been. */
  leastOffset = this.offset;
  mostOffset = this.offset;
  /** Whether the store's clock has stepped at all. */
  hasStepped = false;
  /** Whether the store's clock has stepped by more than the host tolerates. Hosts may then disagree for a while. */
  hasSteppedFar = false;
  /** While it lasts, faults are injected. */
  isStormy = true;
  private events = 0;

  constructor(
    seed: number,
    private readonly write?: (line: string) => void,
  ) {
    this.random = new Random(seed);
  }

  get now(): number {
    return this.clock.now();
  }

  get isTraced(): boolean {
    return Boolean(this.write);
  }

  get storeTime(): number {
    return this.now + this.offset;
  }

  /** No host's clock has shown a later time. */
  get latestTime(): number {
    return this.hasStepped ? this.now + this.mostOffset : this.storeTime;
  }

  /** No host's clock shows an earlier time. */
  get earliestTime(): number {
    return this.hasStepped ? this.now + this.leastOffset : this.storeTime;
  }

  after(delay: number, event: () => void): () => void {
    return this.clock.at(this.now + delay, event);
  }

  /** Whether a fault of this probability strikes now. */
  strikes(probability: number): boolean {
    return this.isStormy && this.random.chance(probability);
  }

  async runFor(duration: number): Promise<void> {
    const { clock } = this;
    const end = this.now + duration;
    // Called from a promise, `nextTick` runs once every promise that can settle has.
    do await new Promise(process.nextTick);
    while (this.mayGoOn() && (clock.nextDue() ?? Number.NaN) <= end && clock.fireNext());
    clock.moveTo(end);
  }

  note(what: string, ...details: unknown[]): void {
    this.counts.set(what, (this.counts.get(what) ?? 0) + 1);
    if (!this.write) return;
    const texts = details.map((detail) => (typeof detail === 'string' ? detail : show(detail)));
    this.write([String(this.now).padStart(6), what, ...texts].join(' '));
  }

  /** It does not throw, since the code under test might catch that. */
  check(holds: unknown, rule: Rule, claim: string, ...evidence: unknown[]): void {
    if (holds || this.violation) return;
    this.violation = { rule, message: [`It should hold that ${claim}`, ...evidence.map(show)].join('\n  ') };
  }

  private mayGoOn(): boolean {
    this.check(this.events++ < mostEvents, 'progress', 'the work comes to an end');
    return !this.violation;
  }
}

function show(value: unknown): string {
  return inspect(value, { depth: 6, breakLength: Number.POSITIVE_INFINITY, compact: true });
}
