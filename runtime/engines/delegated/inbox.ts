import type { Answer, CancelRequested, EventRaised } from '../../core/history.js';
import { sizeOf } from '../../data/json.js';
import type { EventMessage, Launch } from './protocol.js';

/** A timer's answer says when it was due. */
export type Reply = Answer & { readonly until?: number };

export type InboxEntry = Reply | EventRaised | CancelRequested | { readonly type: 'Adopted' };

/** The room for `eventId`s in what one run hands to the next, and in the last view. */
export const eventIdBytes = { carried: 200_000, published: 4000 };

/** What has reached a run and has not had its turn, oldest first. */
export class Inbox {
  /** Numbers the events that have an `orStart`, by that object, which every copy of an event shares. */
  readonly orStarts = new Map<object, number>();
  private readonly entries = new Set<InboxEntry>();
  private readonly firedTimers = new Set<Reply>();
  private readonly eventIds: Set<string>;

  constructor(private readonly launch: Launch) {
    this.eventIds = new Set(launch.carried?.eventIds ?? launch.eventIds);
  }

  /** The oldest that has not had its turn. */
  get firedTimer(): Reply | undefined {
    const [first] = this.firedTimers;
    return first;
  }

  add(entry: InboxEntry): void {
    this.entries.add(entry);
    if (entry.type === 'TimerFired') this.firedTimers.add(entry);
  }

  /**
   * Ignores a repeated `eventId`. An event that is handed on gets a new one, and keeps its first in `orStart`. The event
   * that started this instance loses its `orStart`, or it would start another if it stayed unread.
   */
  addEvent({ name, data, eventId, orStart, starts, raisedAt, by }: EventMessage, now: number): void {
    if (eventId !== undefined) {
      const first = orStart?.eventId ?? eventId;
      // An instance that took over the ids of the one before has the first id already, and has turned its repeats away.
      if (this.eventIds.has(eventId) || (!this.launch.eventIds && this.eventIds.has(first))) return;
      this.eventIds.add(eventId).add(first);
    }
    const startedThis = starts !== undefined && starts === this.launch.startedBy;
    const kept = orStart && !startedThis && { orStart: { ...(eventId !== undefined && { eventId }), ...orStart } };
    if (kept) this.orStarts.set(kept.orStart, this.orStarts.size);
    this.add({ type: 'EventRaised', name, data, raisedAt: Math.min(raisedAt ?? now, now), ...kept, ...(by && { by }) });
  }

  hasHad(eventId: string): boolean {
    return this.eventIds.has(eventId);
  }

  /** The oldest entry that is not an event. */
  peekPastEvents(): InboxEntry | undefined {
    for (const entry of this.entries) if (entry.type !== 'EventRaised') return entry;
    return undefined;
  }

  /** The oldest entry, or with `key` the answer to that operation. */
  peek(key: string | undefined): InboxEntry | undefined {
    for (const entry of this.entries) {
      if (key === undefined || ('key' in entry && entry.key === key)) return entry;
    }
    return undefined;
  }

  remove(entry: InboxEntry): void {
    this.entries.delete(entry);
    if (entry.type === 'TimerFired') this.firedTimers.delete(entry);
  }

  events(): EventRaised[] {
    return [...this.entries].filter((entry) => entry.type === 'EventRaised');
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
