import { formatDuration } from '../../data/duration.js';
import type { Parts } from './parts.js';
import type { Task } from './task.js';

/** An attempt is long after this many milliseconds, and sooner if others wait for its slot. */
const long = 30_000;
const longWhenFull = 5000;

/** Logs the attempts that may hang: a line for each activity, about its oldest, and again each time that its age has doubled. */
export class LongAttempts {
  /** By activity, when it may next be logged. */
  private readonly quietUntil = new Map<string, number>();

  constructor(private readonly parts: Parts) {}

  log(): void {
    const { context, slots, dispatcher } = this.parts;
    const now = context.environment.platform.clock.now();
    const oldest = new Map<string, { readonly task: Task; count: number }>();
    for (const task of slots.tasks.sort((one, other) => one.startedAt - other.startedAt)) {
      if (now - task.startedAt < longWhenFull) break;
      if (!task.running?.isRunning) continue;
      const found = oldest.get(task.scheduled.activity) ?? { task, count: 0 };
      oldest.set(task.scheduled.activity, found);
      found.count++;
    }
    for (const [activity, { task, count }] of oldest) {
      const age = now - task.startedAt;
      const isFull = dispatcher.isFull(task.pool);
      if ((age < long && !isFull) || now < (this.quietUntil.get(activity) ?? now)) continue;
      this.quietUntil.set(activity, now + Math.max(age, 2 * long));
      const { step, attempt } = task.scheduled;
      const fields = { instanceId: task.caller.id, step, attempt, activity, longAttempts: count };
      const advice =
        task.isLeased && !task.outcome
          ? 'If it may hang, give it an attemptTimeout'
          : 'Nothing waits for it, so let it heed its signal';
      const others = isFull ? ', and other calls wait for a slot' : '';
      const time = formatDuration(Math.round(age / 1000) * 1000);
      context.logger.warn(fields, `An attempt of ${activity} has run for ${time}${others}. ${advice}.`);
    }
  }
}
