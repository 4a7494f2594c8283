import { type Context, context, ROOT_CONTEXT } from '@opentelemetry/api';
import type { Pace } from '../../client/calls/call.js';
import { type BatchAnswer, batchPath, batchType, mostBatchCalls, smallBytes } from '../../client/calls/protocol.js';
import { traceHeaders } from '../../client/trace-context.js';
import { defer } from './defer.js';
import { type EncodedCall, toLine, toRequest } from './encoding.js';
import { fromResponse, isRefusedWhole } from './errors.js';
import type { Transport } from './transport.js';

/** One attempt at a call. */
export interface Attempt {
  readonly call: EncodedCall;
  /** The instance that it is about. */
  readonly id: string | undefined;
  readonly pace: Pace | undefined;
  resolve(answer: unknown): void;
  reject(error: unknown): void;
}

interface Entry {
  readonly attempt: Attempt;
  readonly context: Context;
  readonly trace: Record<string, string>;
  line?: string;
  batch?: Batch;
  isCalledOff?: true;
}

/** The calls of one request. A single one goes to its own route. */
interface Batch {
  readonly entries: Entry[];
  readonly controller: AbortController;
  readonly sentAt: number;
  /** The bytes that are left for more calls. */
  room: number;
}

/** A larger call gains little from a batch. */
const largestLine = smallBytes / 4;
/** How long a request holds back later changes of its instances, since its answer may never come. */
const longestHold = 5000;
/** After a batch is refused, calls go one by one for this long. By then the server may have been upgraded. */
const refusalMillis = 60_000;

/** Sends the calls of one turn of the event loop in as few requests as let each keep its pace and its order. */
export class Batcher {
  private queue: Entry[] = [];
  /** By instance, the latest unanswered request that changes it. */
  private readonly changing = new Map<string, Batch>();
  private isFlushDue = false;
  private holdTimer: ReturnType<typeof setTimeout> | undefined;
  private refusedUntil = 0;

  constructor(private readonly transport: Transport) {}

  /** Gives a function that calls it off. A request is aborted with the last of its calls. */
  add(attempt: Attempt): () => void {
    const entry: Entry = { attempt, context: context.active(), trace: traceHeaders() };
    this.queue.push(entry);
    this.flushSoon();
    return () => {
      entry.isCalledOff = true;
      if (!entry.batch) this.flushSoon();
      else if (entry.batch.entries.every(({ isCalledOff }) => isCalledOff)) entry.batch.controller.abort();
    };
  }

  private flushSoon(): void {
    if (this.isFlushDue || this.queue.length === 0) return;
    this.isFlushDue = true;
    defer(() => this.flush());
  }

  private flush(): void {
    this.isFlushDue = false;
    clearTimeout(this.holdTimer);
    const now = performance.now();
    const entries = this.queue.filter(({ isCalledOff }) => !isCalledOff);
    this.queue = [];
    if (now < this.refusedUntil) {
      for (const entry of entries) this.sendAlone(entry);
      return;
    }

    // Apart, since reads go on while writes are stuck. Reads go first, as they do on an embedded engine.
    const kinds: Record<'reads' | 'waits' | 'changes', Batch[]> = { reads: [], waits: [], changes: [] };
    const open: Partial<Record<keyof typeof kinds, Batch>> = {};
    const held = new Set<string>();
    let heldUntil = Number.POSITIVE_INFINITY;
    for (const entry of entries) {
      const { call, id, pace } = entry.attempt;
      const changed = call.body === undefined ? undefined : id;
      const kind = call.body !== undefined ? 'changes' : pace === 'waits' ? 'waits' : 'reads';
      const bytes = entries.length === 1 || pace === 'slow' ? Infinity : bytesOf(entry);
      let batch = bytes <= largestLine && hasRoom(open[kind], bytes) ? open[kind] : undefined;
      const earlier = changed === undefined ? undefined : this.changing.get(changed);
      const isBlocked = earlier !== undefined && earlier !== batch && now < earlier.sentAt + longestHold;
      if (changed !== undefined && (isBlocked || held.has(changed))) {
        if (earlier) heldUntil = Math.min(heldUntil, earlier.sentAt + longestHold);
        held.add(changed);
        this.queue.push(entry);
        continue;
      }
      if (!batch) {
        batch = newBatch();
        kinds[kind].push(batch);
        if (bytes <= largestLine) open[kind] = batch;
      }
      batch.entries.push(entry);
      batch.room -= bytes;
      entry.batch = batch;
      if (changed !== undefined) this.changing.set(changed, batch);
    }
    for (const batch of Object.values(kinds).flat()) void this.send(batch);
    if (held.size > 0) this.holdTimer = setTimeout(() => this.flushSoon(), heldUntil - now);
  }

  private sendAlone(entry: Entry): void {
    if (entry.isCalledOff) return;
    entry.batch = newBatch();
    entry.batch.entries.push(entry);
    void this.send(entry.batch);
  }

  private async send(batch: Batch): Promise<void> {
    const { entries, controller } = batch;
    try {
      await (entries.length === 1 ? this.fetchOne(entries[0] as Entry, controller) : this.fetchAll(batch));
    } catch (error) {
      if (entries.length > 1 && isRefusedWhole(error)) {
        this.refusedUntil = performance.now() + refusalMillis;
        for (const entry of entries) this.sendAlone(entry);
      } else for (const { attempt } of entries) attempt.reject(error);
    }
    for (const { attempt } of entries) {
      if (attempt.id !== undefined && this.changing.get(attempt.id) === batch) this.changing.delete(attempt.id);
    }
    this.flushSoon();
  }

  private async fetchOne({ attempt, context: own, trace }: Entry, controller: AbortController): Promise<void> {
    const request = toRequest(attempt.call, trace);
    attempt.resolve(await context.with(own, () => this.transport.fetch(request, controller)));
  }

  private async fetchAll({ entries, controller }: Batch): Promise<void> {
    const body = entries.map(({ line }) => line).join('');
    const request = { method: 'POST', path: batchPath, headers: { 'content-type': batchType }, body } as const;
    // An instrumented `fetch` must not put the whole request in the trace of its first call.
    const response = await context.with(ROOT_CONTEXT, () => this.transport.fetch(request, controller));
    const { answers }: { answers?: BatchAnswer[] } = response ?? {};
    if (!Array.isArray(answers) || answers.length !== entries.length) {
      throw fromResponse(this.transport.server, 200, undefined);
    }
    for (const [index, entry] of entries.entries()) {
      const answer = answers[index];
      try {
        if (answer === null && entry.attempt.call.body === undefined) this.sendAlone(entry);
        else entry.attempt.resolve(this.transport.read(answer?.status ?? 200, answer?.body));
      } catch (error) {
        entry.attempt.reject(error);
      }
    }
  }
}

function newBatch(): Batch {
  return { entries: [], controller: new AbortController(), sentAt: performance.now(), room: smallBytes };
}

function hasRoom(batch: Batch | undefined, bytes: number): boolean {
  return batch !== undefined && bytes <= batch.room && batch.entries.length < mostBatchCalls;
}

/** At least the bytes of its line, in UTF-8. */
function bytesOf(entry: Entry): number {
  const { call } = entry.attempt;
  if ((call.body?.length ?? 0) > largestLine) return Infinity;
  entry.line ??= toLine(call, entry.trace);
  return entry.line.length * (/[^\n -~]/.test(entry.line) ? 3 : 1);
}
