import type { RecordedEvent } from '../../core/history.js';
import type { Json } from '../../data/json.js';
import type { InstanceRow } from '../../stores/store.js';
import { type Resumed, resumeInSteps } from '../../workflow/resume.js';
import { MissingValue } from '../blobs/blobs.js';
import { type Details, hasStateToCheck } from '../instance/details.js';
import { replayOf } from '../rescue/replay.js';
import type { WorkerContext } from './context.js';
import { executionOptions, type LiveRun, liveRun } from './live-run.js';
import { Stopwatch } from './stopwatch.js';
import { HistoryChanged, StoredHistory } from './stored-history.js';

/** What came of replaying a row's history. With neither `run` nor `error`, it took too long. */
export interface Replay {
  readonly row: InstanceRow;
  readonly run?: LiveRun;
  readonly error?: unknown;
  readonly hasCheckedState?: boolean;
}

/** In milliseconds. A step ends with the first turn after `usualStep`, and is cut off after `longestStep`. */
const usualStep = 20;
const longestStep = 8000;

/** Replays long histories beside the batches, one at a time and in short steps, so that they hold up no other instance. */
export class Replayer {
  private readonly pending = new Map<string, Promise<void>>();
  private readonly done = new Map<string, Replay>();
  private last: Promise<void> = Promise.resolve();

  constructor(private readonly context: WorkerContext) {}

  get isBusy(): boolean {
    return this.pending.size > 0;
  }

  /** The instance is visited once that is done. */
  request(row: InstanceRow): void {
    const { context } = this;
    const { id } = row;
    if (this.pending.has(id)) return;
    this.last = this.last
      .then(() => this.replay(row))
      // The instance is visited again with the next sweep.
      .catch((error) => context.report(error))
      .finally(() => this.pending.delete(id));
    this.pending.set(id, context.batcher.track(this.last));
  }

  /** `undefined` unless it is under way. */
  progressOf(id: string): Promise<void> | undefined {
    return this.pending.get(id);
  }

  take(id: string): Replay | undefined {
    const replay = this.done.size > 0 ? this.done.get(id) : undefined;
    if (replay) this.done.delete(id);
    return replay;
  }

  private async replay(row: InstanceRow): Promise<void> {
    const source = new StoredHistory(this.context.environment, row);
    try {
      const replay = await this.replayFrom(source, row);
      if (!replay) return;
      this.done.set(row.id, replay);
    } catch (error) {
      if (error instanceof MissingValue) this.done.set(row.id, { row, error });
      else if (!(error instanceof HistoryChanged)) throw error;
    } finally {
      source.close();
    }
    this.context.batcher.visit(row.id);
  }

  /** Gives nothing if the worker is stopping. */
  private async replayFrom(source: StoredHistory, row: InstanceRow): Promise<Replay | undefined> {
    const { environment, code } = this.context;
    const { store, blobs, platform, limits } = environment;
    const history: RecordedEvent[] = [];
    while (history.length < row.historyLength) {
      if (this.context.isStopping) return undefined;
      for (const event of await source.readAfter(history.length)) history.push(event);
      await this.pause();
    }
    const details: Details = JSON.parse(row.details);
    const replay = await replayOf(details);
    const hasCheckedState = hasStateToCheck(row.status, details);
    const state = hasCheckedState ? await blobs.read<Json>((await store.read(row.id))?.state ?? 'null') : undefined;

    const { workflow, version, status } = row;
    const { isWhole } = source;
    const stored = { workflow, version: version ?? 0, history, state, isStalled: status === 'Stalled', replay };
    const stopwatch = new Stopwatch(platform.clock);
    const isSliceOver = (): boolean => stopwatch.hasPassed(usualStep);
    const options = { ...executionOptions, isSliceOver, ...(!isWhole && { wholeEvent: source.whole.bind(source) }) };
    const steps = resumeInSteps(code.versionsOf(workflow), stored, limits, options);
    let resumed: Resumed | undefined;
    const step = (): void => {
      stopwatch.restart();
      resumed = steps.next().value ?? undefined;
    };
    while (!this.context.isStopping) {
      try {
        if (code.isBounded(workflow)) step();
        else if (!platform.runWithin(longestStep, step)) return { row };
        if (resumed) return { row, run: liveRun(environment, resumed, row.runId, history, source.size, isWhole) };
      } catch (error) {
        return { row, error, hasCheckedState };
      }
      await source.readWanted();
      await this.pause();
    }
    return undefined;
  }

  private pause(): Promise<void> {
    return new Promise((resolve) => this.context.environment.platform.defer(resolve));
  }
}
