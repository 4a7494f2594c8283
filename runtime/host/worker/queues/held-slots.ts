import { formatDuration } from '../../../data/duration.js';
import { gracePeriod } from '../../../workflow/attempt.js';
import { slotRequestSeq } from '../../queues/ids.js';
import type { Holdings } from '../../queues/requests.js';
import type { WorkerContext } from '../context.js';
import type { QueueSlot, Task } from '../task.js';

interface Held extends QueueSlot {
  isHeld: boolean;
  isStarting: boolean;
  /** For a function that runs on with nothing waiting for it. It has as long as a cancelled call is waited for. */
  overrun?: { hasPassed: boolean; readonly cancel: () => void };
}

/** What a batch says of the slots, and what to do once that is durable. */
export interface Statement {
  readonly holdings: Holdings;
  /** How many slots it gives back, and whether it says anything new at all. */
  readonly freed: number;
  readonly hasNews: boolean;
  readonly freedSlots: ReadonlySet<string>;
  committed(): void;
}

const noResults: ReadonlySet<Task> = new Set();

/** The slots of one queue that a worker has. Each is kept until its task's result is durable, and its function has returned. */
export class HeldSlots {
  private held: Held[] = [];

  constructor(
    private readonly context: WorkerContext,
    private readonly queue: string,
  ) {}

  get hasNews(): boolean {
    return this.held.some((held) => this.isOver(held, noResults) || isStarted(held, noResults));
  }

  add(name: string, isRated: boolean): QueueSlot {
    const held: Held = { queue: this.queue, name, isRated, task: undefined, isHeld: true, isStarting: isRated };
    this.held.push(held);
    return held;
  }

  /** For a batch that records these results. */
  statement(results: ReadonlySet<Task>): Statement {
    const holdings: Holdings = {};
    const over: Held[] = [];
    const started: Held[] = [];
    for (const held of this.held) {
      const [isOver, hasStarted] = [this.isOver(held, results), isStarted(held, results)];
      if (isOver) over.push(held);
      if (hasStarted) started.push(held);
      const [keeps, isStarting] = [held.isHeld && !isOver, held.isStarting && !hasStarted];
      if (!keeps && !isStarting) continue;
      const [count = 0, starting = 0] = holdings[held.name] ?? [];
      holdings[held.name] = [count + Number(keeps), starting + Number(isStarting)];
    }
    const committed = (): void => {
      for (const held of started) held.isStarting = false;
      for (const held of over) {
        held.isHeld = false;
        held.overrun?.cancel();
      }
      this.held = this.held.filter(({ isHeld, isStarting }) => isHeld || isStarting);
    };
    const freedSlots = new Set(over.map(({ name }) => name));
    return { holdings, freed: over.length, freedSlots, hasNews: over.length + started.length > 0, committed };
  }

  clear(): void {
    for (const { overrun } of this.held.splice(0)) overrun?.cancel();
  }

  /** One with no task by now was never started, and has gone back to its queue. */
  private isOver(held: Held, results: ReadonlySet<Task>): boolean {
    const { task, isHeld } = held;
    if (!task || !isHeld) return isHeld;
    if (task.isLeased) return results.has(task) && !task.running?.isRunning;
    if (!task.running?.isRunning) return true;
    held.overrun ??= this.watch(held, task);
    return held.overrun.hasPassed;
  }

  private watch(held: Held, { caller, scheduled: { activity, step } }: Task): NonNullable<Held['overrun']> {
    const { environment, logger, batcher } = this.context;
    const { clock } = environment.timers;
    const cancel = clock.at(clock.now() + gracePeriod, () => {
      if (held.overrun) held.overrun.hasPassed = true;
      batcher.wake();
      logger.warn(
        { instanceId: caller.id, step, activity, queue: this.queue },
        `An attempt of ${activity} still runs ${formatDuration(gracePeriod)} after it was told to stop, and gives up ` +
          `its slot in the queue ${this.queue}. Let it heed its signal.`,
      );
    });
    return { hasPassed: false, cancel };
  }
}

/** An activity has started once its function has been called. An instance takes its start over with its slot. */
function isStarted({ isStarting, task }: Held, results: ReadonlySet<Task>): boolean {
  if (!isStarting || !task) return isStarting;
  return task.seq === slotRequestSeq ? !task.isLeased || results.has(task) : task.running?.isAboutToRun !== true;
}
