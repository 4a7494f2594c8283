/**
 * An engine may keep the events that came before a run outside its history. A step then brings in those that it could
 * take, just before it looks. They are recorded in that turn, each with its `place`, and count as older than all others.
 */
import type { EventRaised, RecordedEvent, Stamped } from './history.js';

export type BacklogEvent = EventRaised & { readonly place: number };

export interface EventBacklog {
  /**
   * Takes out the oldest `most` events of these folded names that are `wanted`, or any more than those. If `wanted`
   * throws, it takes all of these names. It may throw a `Stall`.
   */
  take(names: readonly string[], most: number, wanted?: (event: EventRaised) => boolean): BacklogEvent[];
}

export function isFromBacklog(event: RecordedEvent): event is Stamped<BacklogEvent> {
  return event.type === 'EventRaised' && event.place !== undefined;
}

/** The lower, the older. */
export function ageOrder({ place, seq = 0 }: EventRaised & { readonly seq?: number }): number {
  return place === undefined ? seq : place - Number.MAX_SAFE_INTEGER;
}

export function oldestFirst(one: EventRaised, other: EventRaised): number {
  return ageOrder(one) - ageOrder(other);
}
