import type { RecordedEvent } from '../../core/history.js';
import type { HistoryChunk } from '../../stores/store.js';
import { parse } from '../blobs/references.js';

// A row for each event is slow to write, and a row for a whole fan-out is slow to page through.
const mostEvents = 100;
const mostCharacters = 32_768;

/** From this many events on, a history is dear to replay. */
export const longHistory = 500;

/** Packs consecutive events, each already JSON. */
export function toChunks(events: readonly string[], firstSeq: number): HistoryChunk[] {
  const chunks: HistoryChunk[] = [];
  let start = 0;
  let characters = 0;
  events.forEach((event, index) => {
    characters += event.length;
    const end = index + 1;
    if (end < events.length && end - start < mostEvents && characters < mostCharacters) return;
    const text = `[${events.slice(start, end).join(',')}]`;
    chunks.push({ firstSeq: firstSeq + start, lastSeq: firstSeq + index, events: text });
    start = end;
    characters = 0;
  });
  return chunks;
}

/** Large values stay references. */
export function parseChunks(chunks: readonly string[]): RecordedEvent[] {
  const events: RecordedEvent[] = [];
  for (const chunk of chunks) events.push(...parse<RecordedEvent[]>(chunk));
  return events;
}
