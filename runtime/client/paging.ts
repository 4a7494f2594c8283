import type { Engine, HistoryEvent, InstanceRef, InstanceSummary, ListFilter } from './engine.js';
import { checkCount, checkOptions } from './options.js';
import type { HistoryOptions } from './types.js';

const pageSize = 500;

export async function* readHistory(
  engine: Engine,
  instance: InstanceRef,
  options: HistoryOptions = {},
): AsyncGenerator<HistoryEvent> {
  checkOptions(options, 'history', ['after', 'limit']);
  let after = checkCount(options.after ?? 0, 'after');
  const { limit: most = Number.POSITIVE_INFINITY } = options;
  let wanted = most === Number.POSITIVE_INFINITY ? most : checkCount(most, 'limit');
  let runId: string | undefined;
  while (wanted > 0) {
    const page = await engine.history(instance, { after, limit: Math.min(wanted, pageSize), runId });
    yield* page.events;
    if (page.next === undefined) return;
    after = page.next;
    runId = page.runId;
    wanted -= page.events.length;
  }
}

export async function* listInstances(engine: Engine, filter: ListFilter): AsyncGenerator<InstanceSummary> {
  if (filter.status?.length === 0) return;
  let cursor: string | undefined;
  do {
    const page = await engine.list(filter, { cursor, limit: pageSize });
    yield* page.instances;
    cursor = page.next;
  } while (cursor !== undefined);
}
