import { Cron } from 'croner';
import { firstTime, timeReaching, timesShowing, wallTimeAt } from './wall-clock.js';
import { type Zone, zoneNamed } from './zone.js';

const day = 24 * 60 * 60_000;
/** Longer than the wait for any date on any weekday. It ends the search for a time that the clocks always skip. */
const horizon = 50 * 365 * day;

/** The ticks of a `cron`, by crontab's rules. Croner only matches wall times, since its own rules for zones differ. */
export class Crontab {
  readonly zone: Zone;
  /** It follows the real clock through a change. Any other is a fixed time of day, which runs once. */
  readonly isInterval: boolean;
  /** A day must match both day fields, and not just one. */
  readonly needsBothDays: boolean;
  private readonly cron: Cron;

  constructor(cron: string, timezone = 'UTC') {
    const fields = cron.trim().split(/\s+/);
    const [minute, hour, dayOfMonth, , dayOfWeek] = fields.map((field) => /^[*?+]/.test(field));
    this.zone = zoneNamed(timezone);
    this.isInterval = Boolean(minute || hour);
    this.needsBothDays = Boolean(dayOfMonth || dayOfWeek);
    // Croner would take `7#1` and `7L` for every Sunday.
    const pattern = fields.join(' ').replace(/(?<=[ ,+])7(?=[#L]\S*$)/gi, '0');
    this.cron = new Cron(pattern, { utcOffset: 0, domAndDow: this.needsBothDays });
  }

  nextAfter(time: number): number | undefined {
    const { zone } = this;
    // If the clocks are about to go back, wall times that have passed will come again.
    const from = Math.min(wallTimeAt(time, zone), wallTimeAt(time + day, zone) - day);
    let repeat: number | undefined;
    for (let wall = this.wallTimeAfter(from); wall < time + horizon; wall = this.wallTimeAfter(wall)) {
      const [first, second] = this.isInterval ? timesShowing(wall, zone) : [timeReaching(wall, zone)];
      if (first !== undefined && first > time) return Math.min(first, repeat ?? first);
      if (second !== undefined && second > time) repeat ??= second;
    }
    return repeat;
  }

  /** The last tick that is after `from`, and not after `to`. */
  lastBetween(from: number, to: number): number | undefined {
    const isLast = (time: number): boolean => (this.nextAfter(time) ?? Number.POSITIVE_INFINITY) > to;
    const first = this.nextAfter(from);
    if (first === undefined || first > to) return undefined;
    return isLast(first) ? first : firstTime(first, to, isLast);
  }

  /** The next wall time that the fields match; infinite if there is none. */
  wallTimeAfter(wall: number): number {
    return this.cron.nextRun(new Date(wall))?.getTime() ?? Number.POSITIVE_INFINITY;
  }
}
