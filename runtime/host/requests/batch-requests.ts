import type { Batch } from '../batch/batch.js';
import { type BatchRecords, recordsOf } from '../records/batch-records.js';
import { expiringOf, groupOf, recordIdOf, requestIn, type StoredRequest, toRecord } from './record.js';

interface Entry {
  request: StoredRequest | undefined;
  isChanged: boolean;
  /** The store cannot have it, and was not asked. */
  isAssumed: boolean;
}

const ofBatch = new WeakMap<Batch, BatchRequests>();

export function requestsOf(batch: Batch): BatchRequests {
  let requests = ofBatch.get(batch);
  if (!requests) {
    requests = new BatchRequests(batch);
    ofBatch.set(batch, requests);
  }
  return requests;
}

/** The requests of one batch, as values. One that is made, taken and answered in it becomes a record once, or never. */
export class BatchRequests {
  /** By the instance's id, and then the request's. */
  private readonly entries = new Map<string, Map<string, Entry>>();
  private readonly records: BatchRecords;

  constructor(private readonly batch: Batch) {
    this.records = recordsOf(batch);
    this.records.beforeChanges = () => {
      for (const instance of this.entries.keys()) this.flush(instance);
    };
  }

  /** Has it read along with the next that must be. */
  want(instance: string, id: string): void {
    if (!this.of(instance).has(id)) this.records.want(recordIdOf(instance, id));
  }

  assumeNew(instance: string, id: string): void {
    const entries = this.of(instance);
    if (!entries.has(id)) entries.set(id, { request: undefined, isChanged: false, isAssumed: true });
  }

  /** As `read`, for one that is in memory. */
  peek(instance: string, id: string): StoredRequest | undefined {
    return this.of(instance).get(id)?.request;
  }

  async read(instance: string, id: string): Promise<StoredRequest | undefined> {
    if (!this.of(instance).has(id)) {
      const row = await this.records.get(recordIdOf(instance, id));
      this.of(instance).set(id, { request: row && requestIn(row), isChanged: false, isAssumed: false });
    }
    return this.peek(instance, id);
  }

  async unanswered(instance: string): Promise<StoredRequest[]> {
    this.flush(instance);
    return (await this.records.all(groupOf(instance))).map(requestIn);
  }

  /** It must have been read, or assumed to be new. */
  write(instance: string, request: StoredRequest): void {
    const entries = this.of(instance);
    const { id } = request.header;
    entries.set(id, { request, isChanged: true, isAssumed: entries.get(id)?.isAssumed ?? false });
  }

  async clear(instance: string, isPurged: boolean): Promise<void> {
    const { records } = this;
    this.flush(instance);
    records.clear(groupOf(instance));
    for (const row of isPurged ? await records.ownedBy(expiringOf(instance)) : []) {
      const { header, name } = requestIn(row);
      records.put({ ...row, owner: null, content: JSON.stringify({ header, name, isPurged }) });
    }
    for (const [id, { isAssumed, request }] of this.of(instance))
      if (request || !isAssumed) this.of(instance).delete(id);
  }

  private of(instance: string): Map<string, Entry> {
    let entries = this.entries.get(instance);
    if (!entries) {
      entries = new Map();
      this.entries.set(instance, entries);
    }
    return entries;
  }

  private flush(instance: string): void {
    const { records } = this;
    for (const entry of this.of(instance).values()) {
      const { request, isChanged, isAssumed } = entry;
      if (!request || !isChanged || (isAssumed && request.isPrivate && request.answer)) continue;
      const record = toRecord(instance, request, this.batch.now);
      if (isAssumed) records.assumeNew(record.id);
      records.put(record);
      entry.isChanged = entry.isAssumed = false;
    }
  }
}
