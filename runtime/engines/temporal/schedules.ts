import type { ScheduleOptions } from '@temporalio/client';
import { NotSupported } from '../../client/not-supported.js';
import type { ScheduleDeclaration } from '../../data/declarations.js';
import type { Workflow } from '../../workflow/program.js';
import { schedulesOf } from '../delegated/versions.js';
import type { Cluster } from './cluster.js';

/** Throws for a `cron` that Temporal would read in another way. */
export function checkSchedules(workflows: readonly Workflow[]): void {
  for (const [name, schedule] of schedulesOf(workflows)) {
    const [, , dayOfMonth = '*', , dayOfWeek = '*'] = schedule?.cron.trim().split(/\s+/) ?? [];
    const hasBothDays = dayOfMonth !== '*' && dayOfWeek !== '*';
    if (hasBothDays || /[LW?]/i.test(dayOfMonth) || /\dL|[#+?]/i.test(dayOfWeek)) {
      throw new NotSupported(
        `Temporal cannot follow the schedule of ${name}, "${schedule?.cron}": it takes a day of the month or a day ` +
          'of the week, not both, and no L, W or #. Change it, or pass `schedules: false`.',
      );
    }
  }
}

/** Makes Temporal's schedules say what the definitions say. One that an operator has paused stays paused. */
export async function syncSchedules(cluster: Cluster, workflows: readonly Workflow[]): Promise<void> {
  const { schedule: schedules } = cluster.client;
  const existing = new Set<string>();
  for await (const { scheduleId } of schedules.list()) existing.add(scheduleId);

  for (const [name, declaration] of schedulesOf(workflows)) {
    const scheduleId = `wfc:${cluster.place.taskQueue}:${name}`;
    const handle = schedules.getHandle(scheduleId);
    if (declaration) {
      const wanted = toSchedule(name, declaration, cluster.place.taskQueue);
      await schedules
        .create({ scheduleId, ...wanted })
        .catch(unless('ScheduleAlreadyRunning', () => handle.update(({ state }) => ({ ...wanted, state }))));
    } else if (existing.has(scheduleId)) {
      await handle.delete().catch(unless('ScheduleNotFoundError', () => Promise.resolve()));
    }
  }
}

function toSchedule(
  name: string,
  { cron, timezone, input = null, overlap }: ScheduleDeclaration,
  taskQueue: string,
): Pick<ScheduleOptions, 'spec' | 'action' | 'policies'> {
  return {
    spec: { cronExpressions: [cron], timezone },
    action: { type: 'startWorkflow', workflowType: name, workflowId: name, taskQueue, args: [input] },
    policies: { overlap: overlap === 'allow' ? 'ALLOW_ALL' : 'SKIP' },
  };
}

function unless(errorName: string, instead: () => Promise<void>): (error: Error) => Promise<void> {
  return (error) => (error.name === errorName ? instead() : Promise.reject(error));
}
