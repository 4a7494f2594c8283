import type { Clock } from '../activities/clock.js';

interface Alarm {
  readonly time: number;
  readonly callback: () => void;
}

/** A clock that moves only when told to. Alarms of one instant ring in the order in which they were set. */
export class VirtualClock implements Clock {
  /** In the order in which they will ring. */
  private readonly alarms: Alarm[] = [];

  constructor(private time: number = Date.UTC(2030, 0, 1)) {}

  now(): number {
    return this.time;
  }

  at(time: number, callback: () => void): () => void {
    const alarm = { time: Math.max(time, this.time), callback };
    this.alarms.splice(this.indexAfter(alarm.time), 0, alarm);
    return () => {
      const index = this.alarms.lastIndexOf(alarm, this.indexAfter(alarm.time) - 1);
      if (index >= 0) this.alarms.splice(index, 1);
    };
  }

  /** When the next alarm is due; `undefined` if none is set. */
  nextDue(): number | undefined {
    return this.alarms[0]?.time;
  }

  /** Moves forward without ringing anything. */
  moveTo(time: number): void {
    this.time = Math.max(this.time, time);
  }

  /** Moves to the next alarm and rings that one alone. False if there is none. */
  fireNext(): boolean {
    const alarm = this.alarms.shift();
    if (!alarm) return false;
    this.moveTo(alarm.time);
    alarm.callback();
    return true;
  }

  private indexAfter(time: number): number {
    let low = 0;
    let high = this.alarms.length;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.alarms[middle]?.time ?? time) <= time) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
