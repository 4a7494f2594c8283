import type { RecordedEvent } from '../core/history.js';
import { formatTime } from '../data/time.js';
import type { HistoryEvent } from './engine.js';

export function toHistoryEvent(event: RecordedEvent): HistoryEvent {
  const {
    seq,
    at,
    sum: _sum,
    sums: _sums,
    intents: _intents,
    place: _place,
    plan: _plan,
    ...rest
  } = { place: 0, plan: undefined, ...event };
  return {
    seq,
    at: formatTime(at),
    ...rest,
    ...('until' in event && { until: formatTime(event.until) }),
    ...('deadline' in event && event.deadline !== undefined && { deadline: formatTime(event.deadline) }),
    ...('unreadSince' in event && event.unreadSince !== undefined && { unreadSince: formatTime(event.unreadSince) }),
    ...('raisedAt' in event && { raisedAt: formatTime(event.raisedAt) }),
  };
}
