import type { Answer, EventRaised } from '../../core/history.js';
import { sizeOf } from '../../data/json.js';
import type { EventMessage } from './protocol.js';

export type Arrival = Answer | EventRaised | { readonly type: 'CancelRequested'; readonly reason?: string };

/** What has reached a run and has not had its turn, oldest first. */
export class Mailbox {
  private readonly arrivals = new Set<Arrival>();
  private readonly eventIds: Set<string>;

  constructor(eventIds: readonly string[] = []) {
    this.eventIds = new Set(eventIds);
  }

  add(arrival: Arrival): void {
    this.arrivals.add(arrival);
  }

  /**
   * Ignores a repeated `eventId`. An event that is handed on gets a new one, and keeps its first in `orStart`. The event
   * that `startedThis` instance loses its `orStart`, or it would start another if it stayed unread.
   */
  addEvent({ name, data, eventId, orStart }: EventMessage, raisedAt: number, startedThis: boolean): void {
    if (eventId !== undefined) {
      const ids = [eventId, orStart?.eventId ?? eventId];
      if (ids.some((id) => this.eventIds.has(id))) return;
      for (const id of ids) this.eventIds.add(id);
    }
    const kept = orStart && !startedThis && { orStart: { ...(eventId !== undefined && { eventId }), ...orStart } };
    this.add({ type: 'EventRaised', name, data, raisedAt, ...kept });
  }

  /** The oldest arrival, or with `key` the answer to that operation. */
  peek(key: string | undefined): Arrival | undefined {
    for (const arrival of this.arrivals) {
      if (key === undefined || ('key' in arrival && arrival.key === key)) return arrival;
    }
    return undefined;
  }

  remove(arrival: Arrival): void {
    this.arrivals.delete(arrival);
  }

  events(): EventRaised[] {
    return [...this.arrivals].filter((arrival) => arrival.type === 'EventRaised');
  }

  /** The newest `eventId`s that fit in `bytes` of JSON, oldest first. */
  newestEventIds(bytes: number): string[] {
    const newest: string[] = [];
    let room = bytes;
    for (const eventId of [...this.eventIds].reverse()) {
      const size = sizeOf(eventId) + 1;
      if (size > room) continue;
      room -= size;
      newest.push(eventId);
    }
    return newest.reverse();
  }
}
