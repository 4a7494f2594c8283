import type { RecordedEvent } from '../../core/history.js';
import type { InstanceRow } from '../../stores/store.js';
import type { Sliced } from '../../workflow/sliced.js';
import { idsAhead, mostReadAtOnce, weigh } from '../blobs/batch-blobs.js';
import { valueFields } from '../blobs/encoder.js';
import { hasReferences, lengthOfBlobs, Reference, withValues } from '../blobs/references.js';
import type { Environment } from '../environment.js';
import { parseChunks } from '../instance/history-chunks.js';
import { checkLength } from './held-values.js';

const bytesPerRead = 512 * 1024;
/** Events that are no longer than this, on average, cost less to keep than to read twice. */
const longestKept = 400;
const omitted = new Reference('of an event');

/** The history has been replaced since its row was read. */
export class HistoryChanged extends Error {}

/**
 * A history to replay. Beyond its first few megabytes it holds no large data: an event is read again when the replay
 * comes to it, and let go afterwards.
 */
export class StoredHistory {
  /** Its length as JSON, with each large value counted once. */
  size = 0;
  private readonly counted = new Set<string>();
  /** The `seq` of each event that lacks its data. */
  private readonly stripped = new Set<number>();
  private window = new Map<number, RecordedEvent>();
  private wanted: number | undefined;

  constructor(
    private readonly environment: Environment,
    private readonly row: InstanceRow,
  ) {}

  get isWhole(): boolean {
    return this.stripped.size === 0;
  }

  /** Some of the events after the first `count`. */
  async readAfter(count: number): Promise<RecordedEvent[]> {
    const { texts, events } = await this.read(count + 1);
    const { ids, length } = weigh(texts);
    const textLength = length - lengthOfBlobs(ids);
    for (const id of ids) if (!this.counted.has(id)) this.size += lengthOfBlobs([id]);
    for (const id of ids) this.counted.add(id);
    this.size += textLength;
    if (!texts.some(hasReferences) && textLength <= events.length * longestKept) return events;
    if (this.size > 2 * mostReadAtOnce) return events.map((event) => this.strip(event));
    return withValues(events, await this.environment.blobs.load(ids));
  }

  /** Yields until `readWanted` has brought the event. */
  *whole<Event extends RecordedEvent>(event: Event, along: readonly Event[] = []): Sliced<Event> {
    if (!this.stripped.has(event.seq)) return event;
    while (!this.window.has(event.seq)) {
      checkLength(along, this.environment.platform);
      this.wanted = event.seq;
      yield;
    }
    return this.window.get(event.seq) as Event;
  }

  async readWanted(): Promise<void> {
    const { wanted } = this;
    if (wanted === undefined) return;
    this.wanted = undefined;
    this.window.clear();
    const events = (await this.read(wanted)).events.filter(({ seq }) => this.stripped.has(seq));
    const { ids, count } = idsAhead(events);
    const values = await this.environment.blobs.load(ids);
    this.window = new Map(events.slice(0, count).map((event) => [event.seq, withValues(event, values)]));
  }

  /** The run that was replayed keeps hold of this object. */
  close(): void {
    for (const each of [this.counted, this.stripped, this.window]) each.clear();
  }

  private async read(from: number): Promise<{ texts: string[]; events: RecordedEvent[] }> {
    const { key, historyLength } = this.row;
    const chunks = await this.environment.store.history(key, from, historyLength, bytesPerRead);
    const texts = chunks.map(({ events }) => events);
    const events = parseChunks(texts).filter(({ seq }) => seq >= from && seq <= historyLength);
    if (events[0]?.seq !== from) throw new HistoryChanged();
    return { texts, events };
  }

  private strip(event: RecordedEvent): RecordedEvent {
    const fields = valueFields.filter((field) => field in event);
    if (fields.length > 0 || 'error' in event) this.stripped.add(event.seq);
    for (const field of fields) Object.assign(event, { [field]: omitted });
    return event;
  }
}
