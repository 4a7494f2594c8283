import {
  type LaneQuery,
  type LaneRow,
  type LeasedTask,
  type Loan,
  type Place,
  type QueueCount,
  type QueueRecord,
  type QueueStatus,
  type QueueStep,
  type QueuesNow,
  type QueueTables,
  type QueueWrite,
  runAtOnce,
  type TaskKind,
  type WaitingTask,
} from '../queue-tables.js';
import type { TaskId } from '../store.js';
import type { MemoryDatabase, NamedQueue } from './database.js';
import { laneName, queueName, type StoredTask } from './queue.js';

type Waiting = StoredTask & { readonly definition: string; readonly place: NonNullable<StoredTask['place']> };

/** Gives the queues that the step locked, as it left them. */
export function runQueueStep(database: MemoryDatabase, step: QueueStep, now: number): QueueStatus[] {
  const tables = new MemoryQueueTables(database, now);
  runAtOnce(step(tables));
  return statusOf(database, tables.locked);
}

export function statusOf(database: MemoryDatabase, names: readonly string[]): QueueStatus[] {
  return names.flatMap((name) => {
    const queue = database.namedQueues.get(name);
    if (!queue) return [];
    let [firstWake, lastWake]: (number | null)[] = [];
    for (const time of queue.wakes.values()) {
      firstWake = Math.min(time, firstWake ?? time);
      lastWake = Math.max(time, lastWake ?? time);
    }
    const heads = [...queue.lanes.values()].flatMap((lanes) => lanes.slice(0, 1));
    return { name, state: queue.state, heads, firstWake: firstWake ?? null, lastWake: lastWake ?? null };
  });
}

export function queueCounts(database: MemoryDatabase): QueueCount[] {
  const counts = new Map<string, QueueCount>();
  for (const { place } of allWaiting(database)) {
    const { waiting = 0, since = place.since } = counts.get(place.queue) ?? {};
    counts.set(place.queue, { queue: place.queue, waiting: waiting + 1, since: Math.min(since, place.since) });
  }
  return [...counts.values()];
}

export function waitingOfKind(database: MemoryDatabase, queue: string, kind: TaskKind, limit: number): number[] {
  const tasks = allWaiting(database).filter(
    (task) => task.place.queue === queue && queueName(task) === queueName(kind),
  );
  return tasks.slice(0, limit).map(({ instance }) => instance);
}

function allWaiting(database: MemoryDatabase): Waiting[] {
  return [...database.byKey.values()].flatMap(({ tasks }) => [...tasks.values()].filter(isWaiting));
}

function isWaiting(task: StoredTask | undefined): task is Waiting {
  return task?.place !== undefined && task.worker === null && task.definition !== null;
}

/** Where the lane stands, or would. */
function indexIn(lanes: readonly LaneRow[], { priority, turn }: LaneRow): number {
  let [from, to] = [0, lanes.length];
  while (from < to) {
    const middle = (from + to) >> 1;
    const other = lanes[middle] as LaneRow;
    if (other.priority > priority || (other.priority === priority && other.turn < turn)) from = middle + 1;
    else to = middle;
  }
  return from;
}

class MemoryQueueTables implements QueueTables {
  locked: readonly string[] = [];

  constructor(
    private readonly database: MemoryDatabase,
    private readonly now: number,
  ) {}

  setLoan(instance: number, { queue, key, loan }: Loan): void {
    for (const task of this.database.byKey.get(instance)?.tasks.values() ?? []) {
      const { place } = task;
      if (place?.queue === queue && place.key === (key ?? place.key))
        this.database.setTask({ ...task, place: { ...place, loan } });
    }
  }

  places(instances: readonly number[], tasks: readonly TaskId[]): (Place & TaskKind)[] {
    const { database } = this;
    const ofInstances = instances.flatMap((key) => [...(database.byKey.get(key)?.tasks.values() ?? [])]);
    return [...ofInstances, ...tasks.map((task) => database.task(task))].filter(isWaiting).map((task) => {
      const { instance, definition, activity, crashes } = task;
      const { queue, key, loan, priority } = task.place;
      const workflow = database.byKey.get(instance)?.row.workflow ?? '';
      return { queue, key, loan, priority, workflow, definition, activity, crashes };
    });
  }

  lock(names: readonly string[]): QueuesNow {
    this.locked = names;
    return { now: this.now, queues: statusOf(this.database, names) };
  }

  records(queue: string, ids: readonly string[]): (QueueRecord | undefined)[] {
    const { records, wakes } = this.queue(queue);
    return ids.map((id) => {
      const state = records.get(id);
      return state === undefined ? undefined : { id, state, wakeAt: wakes.get(id) ?? null };
    });
  }

  dueRecords(queue: string, by: number, beyond: number, limit: number): string[] {
    const due = [...this.queue(queue).wakes].filter(([, time]) => time <= by || time > beyond);
    due.sort(([oneId, one], [otherId, other]) => one - other || (oneId < otherId ? -1 : 1));
    return due.slice(0, limit).map(([id]) => id);
  }

  wakeRecords(queue: string): void {
    const { records, wakes } = this.queue(queue);
    for (const id of records.keys()) wakes.set(id, 0);
  }

  lanes(queue: string, kinds: readonly TaskKind[], limit: number): LaneRow[][] {
    return kinds.map((kind) => this.queue(queue).lanes.get(queueName(kind))?.slice(0, limit) ?? []);
  }

  waiting(queue: string, lanes: readonly LaneQuery[]): WaitingTask[][] {
    const { database } = this;
    return lanes.map(({ kind, record, limit }) =>
      database
        .firstTasks(laneName(queue, record, kind), limit, database.laneTasks)
        .filter(isWaiting)
        .map(({ instance, seq, position, place: { key, priority, deadline } }) => ({
          instance,
          seq,
          key,
          priority,
          position,
          deadline,
        })),
    );
  }

  lease(worker: string, tasks: readonly TaskId[]): (LeasedTask | undefined)[] {
    return tasks.map((id) => {
      const task = this.database.task(id);
      if (task) this.database.setTask({ ...task, worker });
      return task && { body: task.body, wasLeased: task.wasLeased === true };
    });
  }

  write({ name, state, records, removedLanes, addedLanes, tasks }: QueueWrite): void {
    const { database } = this;
    const queue = this.queue(name);
    if (state === null) database.namedQueues.delete(name);
    else if (state !== undefined) database.namedQueues.set(name, Object.assign(queue, { state }));
    for (const record of records) {
      if (record.state === null) queue.records.delete(record.id);
      else queue.records.set(record.id, record.state);
      if (record.state === null || record.wakeAt === null) queue.wakes.delete(record.id);
      else queue.wakes.set(record.id, record.wakeAt);
    }
    for (const lane of removedLanes) {
      const lanes = queue.lanes.get(queueName(lane)) ?? [];
      lanes.splice(indexIn(lanes, lane), 1);
      if (lanes.length === 0) queue.lanes.delete(queueName(lane));
    }
    for (const lane of addedLanes) {
      const lanes = queue.lanes.get(queueName(lane)) ?? [];
      queue.lanes.set(queueName(lane), lanes);
      lanes.splice(indexIn(lanes, lane), 0, lane);
    }
    for (const task of tasks) {
      const { instance, seq, definition, activity, crashes, position, worker, body } = task;
      const { key, loan, priority, since, deadline, wasLeased } = task;
      const place = { queue: name, key, loan, priority, since, deadline };
      database.setTask({
        instance,
        seq,
        definition,
        activity,
        crashes,
        position,
        worker,
        body,
        place,
        ...(wasLeased && { wasLeased }),
      });
    }
  }

  private queue(name: string): NamedQueue {
    return this.database.namedQueues.get(name) ?? { state: '', records: new Map(), wakes: new Map(), lanes: new Map() };
  }
}
