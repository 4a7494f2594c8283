import type { Changes, InstanceRow } from '../store.js';
import { StoreError } from '../store-error.js';
import { hasAllBlobs } from './blobs.js';
import type { MemoryDatabase } from './database.js';

/** Throws unless all of the changes can be applied, since nothing here can be rolled back. */
export function checkChanges(database: MemoryDatabase, changes: Changes): void {
  const { workers, unchanged, removed, writes, finishedTasks } = changes;
  const isCurrent = ({ key, runId, revision }: InstanceRow): boolean => {
    const row = database.byKey.get(key)?.row;
    return row?.runId === runId && row.revision === revision;
  };
  if (!workers.every((id) => database.workers.has(id))) conflict('a worker is not registered');
  if (![...unchanged, ...removed, ...writes.flatMap(({ before }) => before ?? [])].every(isCurrent)) {
    conflict('an instance has changed');
  }
  if (!finishedTasks.every((task) => database.task(task)?.worker === task.worker)) conflict('a task is not leased');
  if (changes.blobs && !hasAllBlobs(database.blobs, changes.blobs)) conflict('a large value was deleted');
  if (changes.records && !database.records.accepts(changes.records)) conflict('a record has changed');
  checkIds(database, changes);
  checkNewTasks(database, changes);
}

function checkIds(database: MemoryDatabase, { removed, writes, clearEventIds }: Changes): void {
  const freed = new Set(removed.map(({ id }) => id));
  for (const { before, row } of writes) if (before && before.id !== row.id) freed.add(before.id);
  const cleared = new Set(clearEventIds);
  for (const { before, row, eventIds } of writes) {
    if (before?.id !== row.id && database.byId.has(row.id) && !freed.has(row.id)) conflict('an id is taken');
    const known = cleared.has(row.id) ? undefined : database.eventIds.get(row.id);
    if (known && eventIds.some((id) => known.has(id))) conflict('an event id is there already');
  }
}

/** A host never does this, and a database would reject it. */
function checkNewTasks(database: MemoryDatabase, { writes, finishedTasks }: Changes): void {
  for (const { before, tasks, clearTasks, removedTasks } of writes) {
    if (!before || clearTasks) continue;
    const stored = database.byKey.get(before.key)?.tasks;
    const again = tasks.filter(({ seq }) => stored?.has(seq));
    if (again.length === 0) continue;
    const finished = finishedTasks.filter(({ instance }) => instance === before.key).map(({ seq }) => seq);
    const gone = new Set([...removedTasks, ...finished]);
    if (again.some(({ seq }) => !gone.has(seq))) throw new StoreError('refused', 'A task is stored already.');
  }
}

function conflict(reason: string): never {
  throw new StoreError('conflict', `Another transaction came first: ${reason}.`);
}
