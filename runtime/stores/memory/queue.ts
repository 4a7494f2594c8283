import type { Place, QueuedTask } from '../queue-tables.js';
import type { TaskQueue, TaskRow } from '../store.js';

export interface StoredTask extends TaskRow {
  /** In a named queue. */
  readonly place?: Place & Pick<QueuedTask, 'since' | 'deadline'>;
}

/** A binary heap in the order of a queue. It is plain data, so that a test can clone a database. */
export type TaskHeap = StoredTask[];

export function queueName({ definition, activity, crashes }: TaskQueue | TaskRow): string {
  return `${crashes} ${definition} ${activity}`;
}

export function laneName(queue: string, record: string, kind: TaskQueue | TaskRow): string {
  return `${queue} ${queueName(kind)} ${record}`;
}

export function pushTask(heap: TaskHeap, task: StoredTask): void {
  let index = heap.length;
  while (index > 0) {
    const parentIndex = (index - 1) >> 1;
    const parent = heap[parentIndex];
    if (!parent || !comesFirst(task, parent)) break;
    heap[index] = parent;
    index = parentIndex;
  }
  heap[index] = task;
}

export function dropFirstTask(heap: TaskHeap): void {
  const last = heap.pop();
  if (!last || heap.length === 0) return;
  let index = 0;
  for (;;) {
    const [left, right] = [heap[2 * index + 1], heap[2 * index + 2]];
    const child = left && right && comesFirst(right, left) ? right : left;
    if (!child || !comesFirst(child, last)) break;
    heap[index] = child;
    index = 2 * index + (child === left ? 1 : 2);
  }
  heap[index] = last;
}

function comesFirst(a: StoredTask, b: StoredTask): boolean {
  const ahead = (b.place?.priority ?? 0) - (a.place?.priority ?? 0);
  return (ahead || a.position - b.position || a.instance - b.instance || a.seq - b.seq) < 0;
}
