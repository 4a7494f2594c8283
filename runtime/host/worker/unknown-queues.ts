import type { TaskKind } from '../../stores/queue-tables.js';
import type { QueueHead } from '../../stores/store.js';
import type { Job } from '../batch/batch.js';
import type { Parts } from './parts.js';

const mostAtOnce = 2000;

/**
 * After an edit that was not released, tasks may wait under a definition that no worker has. Their instances are given a
 * turn, which shows whether this worker's code fits them: it puts the tasks in its own queues, or stalls the instance.
 */
export class UnknownQueues {
  private seen = new Set<string>();

  constructor(private readonly parts: Parts) {}

  get hasNew(): boolean {
    return this.all.some(({ definition }) => !this.seen.has(definition));
  }

  async adopt(): Promise<void> {
    const { context } = this.parts;
    const { store, scope } = context.environment;
    const queues = this.all;
    this.seen = new Set(queues.map(({ definition }) => definition));
    if (queues.length === 0 || scope) return;
    const alive = (await store.workers()).filter(({ isAlive }) => isAlive);
    const served = new Set(alive.flatMap(({ definitions }): string[] => JSON.parse(definitions)));
    for (const queue of queues.filter(({ definition }) => !served.has(definition))) {
      const name = 'queue' in queue ? queue.queue : undefined;
      const ids = await (name ? store.waitingOfKind(name, queue, mostAtOnce) : store.waitingIn(queue, mostAtOnce));
      await Promise.all(ids.map((id) => context.batcher.submit(this.pauseJob(id))));
      if (name) context.queues?.tidy({ ...queue, queue: name });
    }
  }

  private get all(): readonly (QueueHead | (TaskKind & { readonly queue: string }))[] {
    const { context, poller } = this.parts;
    return context.queues ? [...poller.unknownQueues, ...context.queues.unknownKinds] : poller.unknownQueues;
  }

  private pauseJob(id: string): Job {
    const { context } = this.parts;
    return {
      id,
      async run(batch) {
        const instance = batch.get(id);
        if (!instance?.isActive || (instance.row.owner ?? context.id) !== context.id) return;
        instance.pauseTasks();
        batch.wake(instance);
      },
    };
  }
}
