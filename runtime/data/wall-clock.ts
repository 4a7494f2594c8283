/** A wall time is what the clocks of a zone show, counted in milliseconds as if the zone were UTC. */
import type { Zone } from './zone.js';

const day = 24 * 60 * 60_000;

export function wallTimeAt(time: number, zone: Zone): number {
  return time + zone.offsetAt(time);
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

/**
 * When the clocks show `wall`, for one who comes from a time with this `offset`. Of a repeated wall time that is the one
 * with the same offset. A skipped one moves on by the length of the gap. Running instances depend on each choice.
 */
export function timeFromOffset(wall: number, offset: number, zone: Zone): number {
  const near = zone.offsetAt(wall - offset);
  return wall - (near === offset ? near : Math.min(near, zone.offsetAt(wall - near)));
}

/** Months go first, and a day that their month lacks becomes its last. */
export function addToWallTime(wall: number, months: number, days: number): number {
  const date = new Date(wall);
  const dayOfMonth = date.getUTCDate();
  // Day 0 is the last of the month before.
  date.setUTCMonth(date.getUTCMonth() + months + 1, 0);
  return date.setUTCDate(Math.min(dayOfMonth, date.getUTCDate()) + days);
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
