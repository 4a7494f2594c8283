import type { RecordedEvent } from '../core/history.js';
import { firstBatch, pageBytes } from '../data/batch.js';
import { InvalidStatus } from '../data/errors.js';
import type { HistoryPage, HistoryRequest, InstanceRef } from './engine.js';
import { toHistoryEvent } from './history-event.js';
import { quote } from './options.js';

/** Each run counts its events from 1, so going on in another would join two histories into one that never was. */
export function checkSameRun({ id }: InstanceRef, request: HistoryRequest, runId: string): void {
  if (request.runId === undefined || request.runId === runId) return;
  throw new InvalidStatus(`Instance ${quote(id)} began a new run while its history was being read. Read it again`);
}

/** As many of the events that were read as a page holds. `hasMore` is whether the run has others after them. */
export function toHistoryPage(read: readonly RecordedEvent[], hasMore: boolean, runId: string): HistoryPage {
  const events = firstBatch(read.map(toHistoryEvent), pageBytes);
  const last = events.at(-1);
  return last && (hasMore || events.length < read.length) ? { events, next: last.seq, runId } : { events };
}
