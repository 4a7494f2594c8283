import { fnv } from './checksum.js';
import { placeOf, type RetryPlan, type StandingLoop } from './retry-plan.js';

export function checksumOf(input: unknown): number {
  return fnv(JSON.stringify(input ?? null));
}

/** What the steps of a run need to know of the plan of its last `retry()`. */
export class Rerun {
  readonly renewed: ReadonlyMap<string, number>;
  readonly timers: ReadonlyMap<string, number>;
  readonly attempts: ReadonlyMap<string, 'retry' | 'fail'>;
  readonly loops: ReadonlyMap<string, StandingLoop>;
  readonly times: ReadonlyMap<string, number>;
  readonly taken: ReadonlyMap<string, number>;
  readonly resumed: ReadonlySet<string>;
  /** By the id that a child would have now, the one under which it was taken on. */
  readonly childIds = new Map<string, string>();
  readonly dropped: readonly number[];
  /** The keys of the operations that the plan's order has yet to reach. */
  readonly ahead = new Set<string>();
  /** Of those, the ones that have never been asked for. */
  readonly unmade: Set<string>;
  private readonly inputs: ReadonlyMap<string, number>;
  /** The last operation at each place that the order waits for. */
  private readonly awaited = new Map<string, { readonly isOpen: boolean } | undefined>();

  private readonly succeeded = new Set<string>();
  private readonly begun = new Set<string>();
  /** A step of the order has begun since this was last cleared. */
  hasMovedOn = false;

  constructor({ order, renewed, inputs, loops, attempts, taken, resumed, unmade, timers, times, dropped }: RetryPlan) {
    this.taken = new Map(taken);
    this.resumed = new Set(resumed);
    this.renewed = new Map(renewed);
    this.timers = new Map(timers);
    this.loops = new Map(loops.map((loop) => [loop[0], loop]));
    this.times = new Map(times);
    this.dropped = dropped;
    this.unmade = new Set(unmade);
    this.inputs = new Map(inputs);
    this.attempts = new Map(attempts);
    for (const entry of order) {
      if (typeof entry === 'string') this.ahead.add(entry);
      else if (typeof entry === 'object') this.awaited.set(entry[0], undefined);
    }
  }

  noteOpened(key: string): void {
    if (!this.ahead.has(key)) return;
    this.begun.add(key);
    this.hasMovedOn = true;
  }

  hasBegun(key: string): boolean {
    return this.begun.has(key) || !this.ahead.has(key);
  }

  noteSucceeded(stepKey: string): void {
    const place = placeOf(stepKey);
    if (this.awaited.has(place)) this.succeeded.add(place);
  }

  hasSucceeded(place: string): boolean {
    return this.succeeded.has(place);
  }

  noteBegun(stepKey: string, operation: { readonly isOpen: boolean }): void {
    const place = placeOf(stepKey);
    if (this.awaited.has(place)) this.awaited.set(place, operation);
  }

  isUnderWay(place: string): boolean {
    return this.awaited.get(place)?.isOpen === true;
  }

  /** The checksum of the input with which the operation did its work, if it has. */
  inputOf(key: string): number | undefined {
    return this.inputs.get(key);
  }

  /** Work that stands is known by its index. An item that is new at its index is taken for the same, made afresh. */
  hasShiftedItems(key: string, items: readonly unknown[]): boolean {
    const earlier = this.loops.get(key)?.[1];
    if (!earlier) return false;
    const known = new Set(earlier);
    const hasMoved = (checksum: number, index: number): boolean => checksum !== earlier[index] && known.has(checksum);
    return items.length !== earlier.length || items.map(checksumOf).some(hasMoved);
  }

  hasOtherInput(key: string, input: unknown): boolean {
    const earlier = this.inputs.get(key);
    return earlier !== undefined && earlier !== checksumOf(input);
  }
}
