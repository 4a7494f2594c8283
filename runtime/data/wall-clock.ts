/** A wall time is what the clocks of a zone show, counted in milliseconds as if the zone were UTC. */
import type { Zone } from 'luxon';

const minute = 60_000;
const day = 24 * 60 * minute;

export function wallTimeAt(time: number, zone: Zone): number {
  return time + Math.round(zone.offset(time) * minute);
}

/** When the clocks show `wall`, in order: never if they skip it, and twice if they go back over it. */
export function timesShowing(wall: number, zone: Zone): number[] {
  const offsets = new Set([wall - day, wall + day].map((time) => wallTimeAt(time, zone) - time));
  return [...offsets].map((offset) => wall - offset).filter((time) => wallTimeAt(time, zone) === wall);
}

/** When the clocks first show `wall`, or else jump past it. */
export function timeReaching(wall: number, zone: Zone): number {
  return timesShowing(wall, zone)[0] ?? firstTime(wall - day, wall + day, (time) => wallTimeAt(time, zone) > wall);
}

/** By bisection, for a condition that is false at `from`, true at `to`, and changes once. */
export function firstTime(from: number, to: number, holds: (time: number) => boolean): number {
  let [early, late] = [from, to];
  while (late - early > 1) {
    const middle = Math.floor((early + late) / 2);
    if (holds(middle)) late = middle;
    else early = middle;
  }
  return late;
}
