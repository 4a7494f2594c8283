import type { Database } from './database.js';
import { clock } from './schema.js';

/** How long a reading is used, and so how long it takes to notice that the database's clock was set. */
const lifetime = 1000;
/** How far the estimate may be behind, beyond what the distance to the database makes unavoidable. */
const tolerance = 25;
/** This machine's time is counted a little short, in case its clock runs faster than the database's. */
const rate = 0.999;
const mostReadings = 3;

/** The database's time, without a round trip: what its last answers said, and the monotonic time since. */
export class Clock {
  private time = 0;
  private readAt = Number.NEGATIVE_INFINITY;
  /** The most by which `time` can have been behind at `readAt`. */
  private lag = 0;
  private fastestTrip = Number.POSITIVE_INFINITY;

  constructor(private readonly database: Database) {}

  /** The database read `time` for a request that was sent at `sentAt`, and whose answer has just come. */
  observe(time: number, sentAt: number): void {
    const now = performance.now();
    const trip = now - sentAt;
    const latest = time + 1 + trip;
    const estimate = this.estimate(now);
    // An earlier reading that came sooner is the better one, unless this one shows that the clock was set back.
    this.time = estimate > time && estimate < latest && now - this.readAt < lifetime ? estimate : time;
    this.readAt = now;
    this.lag = latest - this.time;
    this.fastestTrip = Math.min(this.fastestTrip, trip);
  }

  async now(): Promise<number> {
    for (let readings = 0; readings < mostReadings && !this.isGood(); readings++) {
      const sentAt = performance.now();
      const [row] = await this.database.queryAsWriter<[number]>(`SELECT ${clock}`);
      this.observe((row as [number])[0], sentAt);
    }
    return Math.floor(this.estimate(performance.now()));
  }

  private isGood(): boolean {
    const distance = Math.min(2 * this.fastestTrip, lifetime / 2);
    return performance.now() - this.readAt < lifetime && this.lag <= tolerance + distance;
  }

  private estimate(now: number): number {
    return this.time + (now - this.readAt) * rate;
  }
}
