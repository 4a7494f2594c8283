import type { ScheduleOptions } from '@temporalio/client';
import type { ScheduleDeclaration } from '../../data/declarations.js';
import type { Workflow } from '../../workflow/program.js';
import { schedulesOf } from '../../workflow/versions.js';
import type { Cluster } from './cluster.js';
import { toScheduleSpec } from './schedule-spec.js';

/** Throws for a `cron` that Temporal would read in another way. */
export function checkSchedules(workflows: readonly Workflow[]): void {
  for (const [name, schedule] of schedulesOf(workflows)) if (schedule) toScheduleSpec(name, schedule, Date.now());
}

/** Makes Temporal's schedules say what the definitions say. One that an operator has paused stays paused. */
export async function syncSchedules(cluster: Cluster, workflows: readonly Workflow[]): Promise<void> {
  const { schedule: schedules } = cluster.client;
  const existing = new Set<string>();
  for await (const { scheduleId } of schedules.list()) existing.add(scheduleId);

  for (const [name, declaration] of schedulesOf(workflows)) {
    const scheduleId = `wfc:${cluster.options.taskQueue}:${name}`;
    const handle = schedules.getHandle(scheduleId);
    if (declaration) {
      const wanted = toSchedule(name, declaration, cluster.options.taskQueue);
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
  declaration: ScheduleDeclaration,
  taskQueue: string,
): Pick<ScheduleOptions, 'spec' | 'action' | 'policies'> {
  const { input = null, overlap } = declaration;
  return {
    spec: toScheduleSpec(name, declaration, Date.now()),
    action: { type: 'startWorkflow', workflowType: name, workflowId: name, taskQueue, args: [input] },
    policies: { overlap: overlap === 'allow' ? 'ALLOW_ALL' : 'SKIP' },
  };
}

function unless(errorName: string, instead: () => Promise<void>): (error: Error) => Promise<void> {
  return (error) => (error.name === errorName ? instead() : Promise.reject(error));
}
