import type { InstanceWrite } from '../../stores/store.js';
import type { Platform } from '../platform.js';

const mostConflictsInARow = 30;
const mostTurnsLostInARow = 3;
const shortestRest = 50;
const longestRest = 1000;

/** Paces the work that follows a failed batch, so that a fault neither spins the process nor holds up the innocent. */
export class Backoff {
  /** Instances of a refused batch. Each is tried alone, from the time given, and stays out of all other batches till then. */
  private readonly asideUntil = new Map<string, number>();
  /** Those that were refused, and not written since. A try alone proves nothing if it only asks for a replay or a trial. */
  private readonly unwritten = new Set<string>();
  private refusedAt = 0;
  private conflicts = 0;
  private turnsLost = 0;
  private restLength = 0;
  private endRest: (() => void) | undefined;
  private cancelAlarm: (() => void) | undefined;
  private wasLastAlone = false;

  constructor(
    private readonly platform: Platform,
    private readonly wake: () => void,
  ) {}

  /** While the store is unavailable, only what a caller waits for is tried. */
  get isResting(): boolean {
    return this.endRest !== undefined;
  }

  succeeded(hadTurns: boolean, writes: readonly InstanceWrite[]): void {
    if (this.unwritten.size > 0) this.noteWritten(writes);
    if (hadTurns) this.turnsLost = 0;
    this.conflicts = 0;
    this.restLength = 0;
  }

  rest(): void {
    const { clock } = this.platform;
    this.endRest?.();
    this.restLength = Math.min(Math.max(this.restLength * 2, shortestRest), longestRest);
    this.endRest = clock.at(clock.now() + this.restLength, () => {
      this.endRest = undefined;
      this.wake();
    });
  }

  /** Counts a lost race. False once too many were lost in a row for that to be chance. */
  mayRaceAgain(): boolean {
    return ++this.conflicts <= mostConflictsInARow;
  }

  /**
   * Counts a lost race that cost the turns of these instances. One that others keep writing to could do that for ever,
   * so in the end each has its turn alone, where it only posts to the others.
   */
  lostTurns(ids: Iterable<string>, isUrgent = false): void {
    if (++this.turnsLost >= mostTurnsLostInARow || isUrgent) for (const id of ids) this.setAside(id, 0);
  }

  refused(ids: Iterable<string>, wasAlone: boolean): void {
    this.refusedAt = this.platform.clock.now();
    for (const id of ids) {
      this.setAside(id, wasAlone || this.unwritten.has(id) ? longestRest : 0);
      this.unwritten.add(id);
    }
  }

  isSetAside(id: string): boolean {
    return this.asideUntil.has(id);
  }

  /** The next instance to try alone. Where other work waits, the two take turns. */
  nextAlone(othersWait: boolean): string | undefined {
    if (this.asideUntil.size === 0) return undefined;
    this.wasLastAlone = !(othersWait && this.wasLastAlone);
    if (!this.wasLastAlone) return undefined;

    const { clock } = this.platform;
    let [next, soonest] = ['', Number.POSITIVE_INFINITY];
    for (const [id, until] of this.asideUntil) if (until < soonest) [next, soonest] = [id, until];
    if (soonest <= clock.now() && this.asideUntil.delete(next)) return next;
    this.cancelAlarm?.();
    this.cancelAlarm = clock.at(soonest, this.wake);
    return undefined;
  }

  close(): void {
    this.endRest?.();
    this.cancelAlarm?.();
    this.endRest = undefined;
    this.asideUntil.clear();
  }

  private setAside(id: string, delay: number): void {
    // One that may be innocent does not queue behind those that keep failing.
    if (!this.asideUntil.has(id)) this.asideUntil.set(id, delay && this.platform.clock.now() + delay);
  }

  private noteWritten(writes: readonly InstanceWrite[]): void {
    if (this.platform.clock.now() > this.refusedAt + 2 * longestRest) this.unwritten.clear();
    for (const { row } of writes) this.unwritten.delete(row.id);
  }
}
