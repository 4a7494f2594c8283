import type { Json } from '../../data/json.js';
import { resumeInSteps, type StoredRun } from '../../workflow/resume.js';
import type { Batch } from '../batch/batch.js';
import { TurnTimeout } from '../batch/participant.js';
import { mostReadAtOnce, weigh } from '../blobs/batch-blobs.js';
import { MissingValue } from '../blobs/blobs.js';
import { hasStateToCheck } from '../instance/details.js';
import { longHistory, parseChunks } from '../instance/history-chunks.js';
import type { Instance } from '../instance/instance.js';
import { replayOf } from '../rescue/replay.js';
import { follows } from './catch-up.js';
import type { WorkerContext } from './context.js';
import { executionOptions, findTasks, type LiveRun, liveRun } from './live-run.js';
import type { Replay } from './replayer.js';
import { Stopwatch } from './stopwatch.js';

/** A run that is further behind than this is replayed. */
const longestCatchUp = 5000;
/** What takes longer than this many milliseconds is begun again beside the batches. */
const longestLoad = 200;

/** Gets the run of an instance that has begun into memory, when the cache does not have it as it now stands. */
export class RunLoader {
  /** Whether the run's published `state` has been held against its history. */
  hasCheckedState = false;
  private state: Json | undefined;
  private missed: readonly string[] | undefined;
  private isRead = false;
  private replayer: StoredRun['replay'];
  /** The length of what it is to replay, with the large values. */
  private size = 0;
  private isTooLarge = false;

  constructor(
    private readonly batch: Batch,
    private readonly instance: Instance,
    private readonly context: WorkerContext,
    /** The same run, as it was some turns ago. */
    private behind: LiveRun | undefined,
    private failure: Replay | undefined,
  ) {
    const { historyLength } = instance.row;
    const gap = historyLength - (behind?.historyLength ?? 0);
    const isStored = historyLength === instance.before?.historyLength;
    const isCheap = historyLength < longHistory && (behind?.size ?? 0) <= mostReadAtOnce;
    if (isCheap || instance.details.replan || gap < 0 || gap > longestCatchUp || !isStored) this.behind = undefined;
  }

  /** Whether it is to be replayed beside the batches. */
  get isLong(): boolean {
    return this.isTooLarge || (this.instance.row.historyLength >= longHistory && !this.behind && !this.failure);
  }

  /** Whether all that `load` needs is its history. */
  get needsHistory(): boolean {
    return this.instance.row.historyLength < longHistory && !this.behind;
  }

  get mustRead(): boolean {
    if (this.isRead || this.failure) return false;
    const { row, details, storedHistory } = this.instance;
    if (this.behind || !storedHistory || details.replan || hasStateToCheck(row.status, details)) return true;
    const { ids, length } = weigh(this.instance.historyTexts);
    this.size = length;
    return ids.size > 0 || length > mostReadAtOnce;
  }

  async read(): Promise<void> {
    const { batch, instance, behind } = this;
    const { row, details } = instance;
    this.isRead = true;
    if (behind) {
      const chunks = await batch.environment.store.history(
        row.key,
        behind.historyLength + 1,
        row.historyLength,
        mostReadAtOnce,
      );
      this.missed = chunks.filter(({ lastSeq }) => lastSeq <= row.historyLength).map(({ events }) => events);
      return this.readValues(this.missed);
    }
    this.replayer = await replayOf(details);
    await batch.loadHistories([instance]);
    await this.readValues(instance.historyTexts);
    if (!hasStateToCheck(row.status, details)) return;
    const [json] = await batch.transaction.payloads([row.key], 'state');
    this.state = await batch.environment.blobs.read<Json>(json ?? 'null');
    this.hasCheckedState = true;
  }

  /** Runs the workflow's code, and throws where that does not fit. Gives nothing if it has turned out to be `isLong`. */
  load(): LiveRun | undefined {
    const { failure, behind, instance } = this;
    if (failure) {
      this.hasCheckedState = failure.hasCheckedState === true;
      throw failure.error ?? new TurnTimeout(instance.id);
    }
    const stopwatch = new Stopwatch(this.context.environment.platform.clock);
    const isTooSlow = (): boolean => stopwatch.hasPassed(longestLoad);
    return behind ? this.catchUp(behind, isTooSlow) : this.replay(isTooSlow);
  }

  private async readValues(texts: readonly string[]): Promise<void> {
    const { blobs } = this.batch;
    const { ids, length } = weigh(blobs.notice(texts));
    this.size = length;
    this.isTooLarge = length > mostReadAtOnce;
    try {
      if (!this.isTooLarge) await blobs.load(ids);
    } catch (error) {
      // It stalls the instance, unless that has changed meanwhile: then the commit fails.
      if (!(error instanceof MissingValue)) throw error;
      this.failure = { row: this.instance.row, error };
    }
  }

  /** Spares a replay, which for a long run that several workers take in turn would make the whole quadratic. */
  private catchUp(run: LiveRun, isTooSlow: () => boolean): LiveRun | undefined {
    const { missed = [], instance } = this;
    const events = this.batch.blobs.whole(parseChunks(missed));
    this.behind = undefined;
    if (run.historyLength + events.length !== instance.row.historyLength) return undefined;
    if (!follows(run.execution, events, isTooSlow)) return undefined;
    run.historyLength += events.length;
    run.size += this.size;
    findTasks(run);
    return run;
  }

  private replay(isTooSlow: () => boolean): LiveRun | undefined {
    const { instance, state } = this;
    const { environment, code } = this.context;
    const { workflow, version, status, runId } = instance.row;
    const history = this.batch.blobs.whole(instance.history());
    instance.forgetStoredHistory();
    const stored = {
      workflow,
      version: version ?? 0,
      history,
      state,
      isStalled: status === 'Stalled',
      replay: this.replayer,
    };
    const options = { ...executionOptions, isSliceOver: isTooSlow };
    const steps = resumeInSteps(code.versionsOf(workflow), stored, environment.limits, options);
    let resumed = steps.next().value;
    while (!resumed && !isTooSlow()) resumed = steps.next().value;
    return resumed ? liveRun(environment, resumed, runId, history, this.size) : undefined;
  }
}
