import type { Batch } from '../batch/batch.js';
import { TurnTimeout } from '../batch/participant.js';
import type { Instance } from '../instance/instance.js';
import type { WorkerContext } from './context.js';
import type { Replayer } from './replayer.js';
import { failTrial, needsTrial } from './suspects.js';

const mostSlowRemembered = 10_000;

/** Gives one suspect after another its trial. See `suspects.ts`. */
export class Trials {
  current: string | undefined;
  /** The ids whose turn this worker has cut off. */
  private readonly slow = new Set<string>();
  /** By id, how many trials each has failed. */
  private readonly waiting = new Map<string, number>();

  constructor(
    private readonly context: WorkerContext,
    private readonly replayer: Replayer,
  ) {}

  isNeededBy({ id, details }: Instance): boolean {
    return needsTrial(details) || (this.slow.size > 0 && this.slow.has(id));
  }

  noteSlow(id: string): void {
    if (this.slow.size === mostSlowRemembered) this.slow.clear();
    this.slow.add(id);
  }

  notePassed(id: string): void {
    if (this.slow.size > 0) this.slow.delete(id);
  }

  /** The worker must own the instance. */
  add({ id, details }: Instance): void {
    this.waiting.set(id, details.failedTrials ?? 0);
    if (this.current === undefined) void this.context.batcher.track(this.runAll());
  }

  private async runAll(): Promise<void> {
    const { context, waiting } = this;
    while (waiting.size > 0 && !context.isStopping) {
      const [id] = [...waiting].reduce((least, next) => (next[1] < least[1] ? next : least));
      waiting.delete(id);
      this.current = id;
      // After a fault of the store, the next sweep finds the instance again.
      await this.run(id).catch(() => {});
    }
    this.current = undefined;
  }

  private async run(id: string): Promise<void> {
    const { batcher, code, logger } = this.context;
    const isNoted = await this.change(id, (_, { row, details }) => {
      details.trial = { worker: this.context.id, build: code.buildOf(row.workflow) };
    });
    if (!isNoted) return;
    try {
      await batcher.visitAlone(id);
      const replay = this.replayer.progressOf(id);
      if (replay) await replay.then(() => batcher.visitAlone(id));
    } catch (error) {
      await this.change(id, (batch, instance) => {
        if (error instanceof TurnTimeout) failTrial(batch, instance, 'TimeoutError', logger);
        instance.details.trial = undefined;
        if (error instanceof TurnTimeout) batch.wake(instance);
      });
    }
  }

  /** False if the instance is no longer this worker's to try. */
  private async change(id: string, change: (batch: Batch, instance: Instance) => void): Promise<boolean> {
    let isChanged = false;
    await this.context.batcher.submit({
      id,
      run: async (batch) => {
        const instance = batch.get(id);
        isChanged = instance?.row.owner === this.context.id && this.isNeededBy(instance);
        if (instance && isChanged) change(batch, instance);
      },
    });
    return isChanged;
  }
}
