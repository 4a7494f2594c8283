/**
 * An engine may keep the events that came before a run outside its history. A step then brings in those that it could
 * take, just before it looks. They are recorded in that turn, each with its `place`, and count as older than all others.
 */
import type { EventRaised, RecordedEvent, Stamped } from './history.js';

export type BacklogEvent = EventRaised & { readonly place: number };

/** Where a step looks: among the events of these folded names, from this place on. */
export interface Cursor {
  readonly names: readonly string[];
  readonly from: number;
}

export interface Search extends Cursor {
  readonly most: number;
  readonly wanted: ((event: EventRaised) => boolean) | undefined;
  /** Set if the turn can pause here, and so can do with a part. The pause is recorded under it. */
  readonly key: string | undefined;
}

export interface Part {
  readonly events: readonly BacklogEvent[];
  /** The place from which to go on in the next turn, if there is more to look at. */
  readonly next?: number | undefined;
}

export interface EventBacklog {
  /**
   * Takes out the oldest `most` events that are `wanted`, or any more than those, and each on the way for which
   * `wanted` throws. With a `most` of 0 it goes to the end for the latter. It may throw a `Stall`.
   */
  take(search: Search): Part;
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
