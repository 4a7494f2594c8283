import type { ScheduleDeclaration } from '../../data/declarations.js';
import { Schedule } from '../calls/schedules.js';
import { clockTolerance } from '../steady-clock.js';
import type { WorkerContext } from './context.js';

const pauseAfterFault = 1000;

interface Alarm {
  /** By the store's clock. */
  readonly setAt: number;
  readonly time: number;
  readonly cancel: () => void;
}

/** Starts the workflows that have a `schedule`. */
export class Scheduler {
  private readonly alarms = new Map<Schedule, Alarm>();

  constructor(private readonly context: WorkerContext) {}

  /** `now` is the store's time. */
  async start(declared: readonly (readonly [workflow: string, ScheduleDeclaration])[], now: number): Promise<void> {
    await Promise.all(declared.map(([workflow, declaration]) => this.run(new Schedule(workflow, declaration, now))));
  }

  /** An alarm knows nothing of a machine that has slept, or of a clock that was set. */
  check(now: number): void {
    for (const [schedule, { setAt, time }] of [...this.alarms]) {
      if (time <= now || now < setAt - clockTolerance) void this.run(schedule);
    }
  }

  stop(): void {
    for (const { cancel } of this.alarms.values()) cancel();
  }

  private async run(schedule: Schedule): Promise<void> {
    const { context } = this;
    this.alarms.get(schedule)?.cancel();
    this.alarms.delete(schedule);
    if (context.isStopping) return;
    const job = schedule.job((now) => {
      const next = schedule.nextAfter(now);
      if (next !== undefined) this.setAlarm(schedule, next - now, now, next);
    });
    await context.batcher.submit(job).catch((error) => {
      context.report(error);
      this.setAlarm(schedule, pauseAfterFault, 0, Number.POSITIVE_INFINITY);
    });
  }

  private setAlarm(schedule: Schedule, delay: number, setAt: number, time: number): void {
    const { clock } = this.context.environment.timers;
    if (this.context.isStopping) return;
    this.alarms.set(schedule, { setAt, time, cancel: clock.at(clock.now() + delay, () => void this.run(schedule)) });
  }
}
