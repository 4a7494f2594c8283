import type { RecordedEvent } from '../../core/history.js';
import type { Json } from '../../data/json.js';
import type { InstanceRow } from '../../stores/store.js';
import { type Resumed, resumeInSteps } from '../../workflow/resume.js';
import { hasStateToCheck } from '../instance/details.js';
import type { WorkerContext } from './context.js';
import { executionOptions, type LiveRun, liveRun } from './live-run.js';

/** What came of replaying a row's history. With neither `run` nor `error`, it took too long. */
export interface Replay {
  readonly row: InstanceRow;
  readonly run?: LiveRun;
  readonly error?: unknown;
  readonly hasCheckedState?: boolean;
}

const bytesPerRead = 512 * 1024;
const longestStep = 8000;

/** Replays long histories beside the batches, one at a time and in short steps, so that they hold up no other instance. */
export class Replayer {
  private readonly pending = new Map<string, Promise<void>>();
  private readonly done = new Map<string, Replay>();
  private last: Promise<void> = Promise.resolve();

  constructor(private readonly context: WorkerContext) {}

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
    const { environment, batcher, code } = this.context;
    const { store, platform, limits } = environment;
    const history: RecordedEvent[] = [];
    let size = 0;
    while (history.length < row.historyLength) {
      if (this.context.isStopping) return;
      const chunks = await store.history(row.key, history.length + 1, row.historyLength, bytesPerRead);
      if (chunks[0]?.firstSeq !== history.length + 1) return batcher.visit(row.id);
      for (const { events } of chunks) {
        size += events.length;
        history.push(...JSON.parse(events));
      }
      await this.pause();
    }
    history.length = row.historyLength;
    const hasCheckedState = hasStateToCheck(row.status, JSON.parse(row.details));
    const state: Json | undefined = hasCheckedState
      ? JSON.parse((await store.read(row.id))?.state ?? 'null')
      : undefined;

    const { workflow, version, status } = row;
    const stored = { workflow, version: version ?? 0, history, state, isStalled: status === 'Stalled' };
    const steps = resumeInSteps(code.versionsOf(workflow), stored, limits, executionOptions);
    let resumed: Resumed | undefined;
    const step = (): void => {
      resumed = steps.next().value ?? undefined;
    };
    try {
      while (!resumed && !this.context.isStopping) {
        if (code.isBounded(workflow)) step();
        else if (!platform.runWithin(longestStep, step)) break;
        await this.pause();
      }
      if (!resumed && this.context.isStopping) return;
      this.done.set(row.id, { row, run: resumed && liveRun(environment, resumed, row.runId, history, size) });
    } catch (error) {
      this.done.set(row.id, { row, error, hasCheckedState });
    }
    batcher.visit(row.id);
  }

  private pause(): Promise<void> {
    return new Promise((resolve) => this.context.environment.platform.defer(resolve));
  }
}
