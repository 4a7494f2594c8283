import type { InstanceResult, ResultRef, ResultSoFar } from '../../client/engine.js';
import { isNamedBy, notFound } from '../../client/refusals.js';
import type { InstanceRow, PastResult, StoredResult } from '../../stores/store.js';
import { MissingValue, type Source, untilWhole } from '../blobs/blobs.js';
import { hasReferences } from '../blobs/references.js';
import { firstRunIdOf } from '../instance/details.js';
import type { Platform } from '../platform.js';
import { mayPass, StorePoll } from './store-poll.js';

interface Waiter {
  /** It has a `run` from the first look on. */
  ref: ResultRef;
  readonly resolve: (result: InstanceResult) => void;
  readonly reject: (error: unknown) => void;
  readonly signal: AbortSignal | undefined;
  abort?: () => void;
}

type Started = Pick<InstanceRow, 'id' | 'workflow' | 'runId'>;

/** The callers of `result()`. An end in this engine is handed over; one in another process is read, all in one batch. */
export class ResultWaiters {
  private readonly waiters = new Map<string, Set<Waiter>>();
  private readonly unchecked = new Set<string>();
  private readonly justStarted = new Map<string, Started>();
  private isChecking = false;
  private readonly poll: StorePoll;

  constructor(
    private readonly source: Source,
    private readonly platform: Platform,
    watch: (onChange: () => void) => () => void,
  ) {
    const recheckAll = (): void => {
      for (const id of this.waiters.keys()) this.recheck(id);
    };
    this.poll = new StorePoll(platform, watch, () => this.waiters.size, recheckAll);
  }

  wait(ref: ResultRef, signal: AbortSignal | undefined): Promise<InstanceResult> {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const run = this.runJustStarted(ref);
      const waiter: Waiter = { ref: run === undefined ? ref : withRun(ref, run), resolve, reject, signal };
      if (signal) {
        waiter.abort = () => this.reject(waiter, signal.reason);
        signal.addEventListener('abort', waiter.abort);
      }
      this.add(waiter);
      if (run === undefined) this.recheck(ref.id);
    });
  }

  /** For an instance that a worker here is running. A caller who goes straight on to its result needs no read. */
  noteStarted(row: Started): void {
    // No news can reach a caller before the promises that can settle now have done so.
    if (this.justStarted.size === 0) process.nextTick(() => this.justStarted.clear());
    this.justStarted.set(row.id, row);
  }

  runJustStarted(ref: ResultRef): string | undefined {
    const row = this.justStarted.get(ref.id);
    return row && ref.run === undefined && isNamedBy(row, ref) ? row.runId : undefined;
  }

  settle(ended: PastResult & { readonly workflow: string }): void {
    for (const waiter of this.waiters.get(ended.id) ?? []) {
      const { ref } = waiter;
      const resolve = (result: InstanceResult): void => this.resolve(waiter, result);
      const isAwaited = isNamedBy(ended, ref) && (ref.run ?? ended.firstRunId) === ended.firstRunId;
      if (!isAwaited) continue;
      if (!hasReferences(ended.result)) resolve(JSON.parse(ended.result));
      else this.source.blobs.read<InstanceResult>(ended.result).then(resolve, () => this.recheck(ended.id));
    }
  }

  recheck(id: string): void {
    if (!this.waiters.has(id)) return;
    this.unchecked.add(id);
    if (this.isChecking) return;
    this.isChecking = true;
    this.platform.defer(() => void this.check());
  }

  rejectAll(error: Error): void {
    for (const waiters of this.waiters.values()) for (const waiter of waiters) this.reject(waiter, error);
  }

  private resolve(waiter: Waiter, result: InstanceResult): void {
    this.remove(waiter);
    waiter.resolve(result);
  }

  private reject(waiter: Waiter, error: unknown): void {
    this.remove(waiter);
    waiter.reject(error);
  }

  private rejectIfLasting(waiter: Waiter, error: unknown): void {
    if (!mayPass(error)) this.reject(waiter, error);
  }

  private add(waiter: Waiter): void {
    const { id } = waiter.ref;
    this.waiters.set(id, (this.waiters.get(id) ?? new Set<Waiter>()).add(waiter));
    this.poll.start();
  }

  private remove(waiter: Waiter): void {
    if (waiter.abort) waiter.signal?.removeEventListener('abort', waiter.abort);
    const { id } = waiter.ref;
    const waiters = this.waiters.get(id);
    if (!waiters?.delete(waiter) || waiters.size > 0) return;
    this.waiters.delete(id);
    this.unchecked.delete(id);
    if (this.waiters.size === 0) this.poll.stop();
  }

  private async check(): Promise<void> {
    while (this.unchecked.size > 0) {
      const ids = [...this.unchecked];
      this.unchecked.clear();
      // One who comes during the read may have retried or replaced the instance, and must not get the old result.
      const waiters = ids.flatMap((id) => [...(this.waiters.get(id) ?? [])]);
      try {
        const found = new Map((await this.source.store.results(ids)).map((stored) => [stored.id, stored]));
        await Promise.all(waiters.map((waiter) => this.answer(waiter, found.get(waiter.ref.id))));
      } catch (error) {
        for (const waiter of waiters) this.rejectIfLasting(waiter, error);
      }
    }
    this.isChecking = false;
  }

  private async answer(waiter: Waiter, holder: StoredResult | undefined): Promise<void> {
    try {
      const { run, result } = await readResult(this.source, waiter.ref, holder);
      if (result) this.resolve(waiter, result);
      else if (waiter.ref.run === undefined) waiter.ref = withRun(waiter.ref, run);
    } catch (error) {
      this.rejectIfLasting(waiter, error);
    }
  }
}

/** `holder` is the instance that has the id now, which may have replaced the one that is asked for. */
export async function readResult(
  source: Source,
  ref: ResultRef,
  holder: StoredResult | undefined,
): Promise<ResultSoFar> {
  try {
    return await resultIn(source, ref, holder);
  } catch (error) {
    if (!(error instanceof MissingValue)) throw error;
    return untilWhole(async () => resultIn(source, ref, (await source.store.results([ref.id]))[0]));
  }
}

async function resultIn(
  { store, blobs }: Source,
  ref: ResultRef,
  holder: StoredResult | undefined,
): Promise<ResultSoFar> {
  if (holder && isNamedBy(holder, ref)) {
    const run = holder.runId === ref.run ? ref.run : firstRunIdOf(holder, JSON.parse(holder.details));
    if (run === (ref.run ?? run))
      return { run, result: holder.result === undefined ? undefined : await blobs.read<InstanceResult>(holder.result) };
  }
  const past = ref.run === undefined ? undefined : await store.pastResult(ref.id, ref.run);
  if (past === undefined) throw notFound(ref);
  return { run: ref.run, result: await blobs.read<InstanceResult>(past) };
}

/** Not a spread, which with a new field after it would give each object a hidden class of its own. */
function withRun({ id, workflow }: ResultRef, run: string | undefined): ResultRef {
  return { id, workflow, run };
}
