import type { QueueHead, TaskClaim, TaskQueue, TaskRow } from '../../stores/store.js';
import type { Workflow } from '../../workflow/program.js';
import type { Capacity } from './capacity.js';
import type { WorkerContext } from './context.js';
import { type Admission, CrashedTasks, isLimited, runsAlone } from './crashed-tasks.js';
import type { Slots } from './slots.js';
import type { NewTask, Task } from './task.js';

/** A queue that this worker can take from. */
export interface Queue extends TaskQueue {
  readonly workflow: Workflow;
  /** That of its head, as last seen. */
  position: number;
}

/** Stands for the tasks of a named queue that have had this many crashes. Its `activity` is their `pool`. */
export interface NamedQueue extends TaskQueue {
  /** How many of them may be able to start. Which ones is decided in the commit. */
  room: number;
}

type AnyQueue = Queue | NamedQueue;

/** What one batch has for the dispatcher. */
export interface Demand {
  readonly scheduled: readonly NewTask[];
  /** Abandoned as soon as they were reached. Each is made if there is a slot for it. */
  readonly abandoned: readonly NewTask[];
  /** By their instance's id, the tasks whose results the batch records. */
  readonly finished: ReadonlyMap<string, Task>;
  readonly freed: readonly Task[];
  readonly mayStart: boolean;
  readonly mayClaim: boolean;
  readonly owed: Owed;
}

/** What the worker owes the instances that it owns. See `holdsBack`. */
export type Owed = 'nothing' | 'turns' | 'trials';

export interface Dispatched {
  readonly claims: (TaskClaim & { readonly queue: Queue })[];
  /** The queues in which it has left tasks. */
  readonly filled: Set<Queue>;
  /** How many slots each has got. */
  readonly shares: Map<NamedQueue, number>;
  readonly capacity: Capacity;
}

const mostClaimed = 1000;
/** While others wait, the steps of one instance pass a slot on for this many milliseconds. That spares them the queue. */
const longestPassedOn = 100;
const longestHeldBack = 5000;

const everything: Admission<AnyQueue> = { others: true };

/**
 * Shares a worker's free slots between the tasks that it has just scheduled and those that wait in the store. Queues
 * take turns. Within one, a run's nth open task stands n places behind the head, so that instances take turns too.
 */
export class Dispatcher {
  /** Those that are thought to hold tasks, the next to be served first. */
  private waiting = new Set<AnyQueue>();
  private readonly own = new Map<Workflow, Map<string, Queue>>();
  private readonly crashed = new CrashedTasks();
  private crashedSince: number | undefined;

  constructor(
    private readonly context: WorkerContext,
    private readonly slots: Slots,
  ) {}

  /** Takes what a poll has found. Gives the queues of its workflows that it has no code for. */
  see(heads: readonly QueueHead[]): QueueHead[] {
    const found = new Map<string, Queue>();
    const unknown: QueueHead[] = [];
    for (const head of heads) {
      const queue = this.queueOf(head);
      if (queue && this.runs(head.activity)) found.set(nameOf(head), queue);
      else if (!queue && this.context.code.runs(head.workflow)) unknown.push(head);
    }
    const earlier = [...this.waiting].flatMap((queue): AnyQueue | [] =>
      'room' in queue ? queue : (found.get(nameOf(queue)) ?? this.emptied(queue) ?? []),
    );
    this.waiting = new Set([...earlier, ...found.values()]);
    this.noteCrashed();
    return unknown;
  }

  offer(queue: NamedQueue, room: number): void {
    queue.room = room;
    if (room > 0) this.waiting.add(queue);
    else this.waiting.delete(queue);
    if (queue.crashes > 0) this.noteCrashed();
  }

  /** Whether tasks wait for which the activity has no slot left. */
  isFull(activity: string): boolean {
    return [...this.waiting].some((queue) => queue.activity === activity) && !this.slots.capacity().roomFor(activity);
  }

  /** Whether a task that is to have the worker to itself waits or runs. */
  get hasLoneTask(): boolean {
    return this.hasCrashedTasks && [...this.waiting, ...this.slots.crashed].some(runsAlone);
  }

  canClaim(owed: Owed): boolean {
    if (this.waiting.size === 0) return false;
    const capacity = this.slots.capacity();
    const admission = this.admission(capacity, []);
    for (const queue of this.waiting) {
      if (this.limitOf(queue, admission, owed) > 0 && capacity.roomFor(queue.activity) > 0) return true;
    }
    return false;
  }

  /** Gives each new task a slot or a position, and says what to claim. */
  dispatch({ scheduled, abandoned, finished, freed, mayStart, mayClaim, owed }: Demand): Dispatched {
    const { now } = this;
    const capacity = this.slots.capacity();
    for (const task of freed) if (!task.running?.isRunning) capacity.giveBack(task.pool);
    const admission = this.admission(capacity, freed);
    const startsNew = mayStart && admission.others;
    for (const task of abandoned) {
      const { activity } = task.scheduled;
      if (startsNew && !task.place && this.runs(activity) && capacity.take(activity, 1)) task.slotSince = now;
    }

    const candidates = new Map<AnyQueue, NewTask[]>();
    for (const task of scheduled) {
      const { activity } = task.scheduled;
      const queue = this.ownQueue(task.workflow, activity);
      task.position = queue.position + task.rank;
      if (!this.runs(activity)) continue;
      const since = startsNew && task.rank === 1 ? finished.get(task.from.caller.id)?.slotSince : undefined;
      if (since !== undefined && now - since < longestPassedOn && capacity.take(activity, 1)) task.slotSince = since;
      else if (!candidates.get(queue)?.push(task)) candidates.set(queue, [task]);
    }

    const wanted = new Map<AnyQueue, number>();
    for (const queue of this.waiting) {
      wanted.set(queue, mayStart && mayClaim ? this.limitOf(queue, admission, owed) : 0);
    }
    for (const [queue, tasks] of candidates) if (!wanted.has(queue)) wanted.set(queue, startsNew ? tasks.length : 0);

    const dispatched: Dispatched = { claims: [], filled: new Set(), shares: new Map(), capacity };
    for (const [queue, count] of share(wanted, capacity, this.slots.prefetch.quick)) {
      if ('room' in queue) {
        if (count > 0) dispatched.shares.set(queue, count);
        continue;
      }
      const tasks = candidates.get(queue) ?? [];
      const isWaiting = this.waiting.has(queue);
      if (tasks.length > (isWaiting ? 0 : count)) dispatched.filled.add(queue);
      if (count === 0) continue;
      if (isWaiting) {
        const { definition, activity, crashes } = queue;
        dispatched.claims.push({ definition, activity, crashes, worker: this.context.id, limit: count, queue });
      } else {
        if (count < tasks.length) tasks.sort((one, other) => one.rank - other.rank);
        for (const task of tasks.slice(0, count)) task.slotSince = now;
      }
    }
    return dispatched;
  }

  /** `claimed` is what each claim got. */
  committed({ claims, filled, shares }: Dispatched, claimed: readonly (readonly TaskRow[])[]): void {
    for (const queue of filled) this.waiting.add(queue);
    // It comes back, behind the others, if it has more to offer.
    for (const queue of shares.keys()) this.waiting.delete(queue);
    for (const [index, { queue, limit }] of claims.entries()) {
      const tasks = claimed[index] ?? [];
      this.waiting.delete(queue);
      queue.position = tasks.at(-1)?.position ?? queue.position;
      if (tasks.length < limit) this.emptied(queue);
      else this.waiting.add(queue);
    }
  }

  private get now(): number {
    return this.context.environment.platform.clock.now();
  }

  private get hasCrashedTasks(): boolean {
    return this.crashedSince !== undefined || this.slots.crashed.size > 0;
  }

  private runs(activity: string): boolean {
    return !this.context.settings.leftActivities.has(activity);
  }

  private noteCrashed(): void {
    const hasCrashed = [...this.waiting].some(({ crashes }) => crashes > 0);
    this.crashedSince = hasCrashed ? (this.crashedSince ?? this.now) : undefined;
  }

  private emptied(queue: Queue): undefined {
    queue.position = 0;
  }

  private admission(capacity: Capacity, freed: readonly Task[]): Admission<AnyQueue> {
    if (!this.hasCrashedTasks) return everything;
    const running = [...this.slots.crashed].filter((task) => task.running?.isRunning || !freed.includes(task));
    return this.crashed.admit(running, [...this.waiting], capacity.isUnused, this.now);
  }

  private limitOf(queue: AnyQueue, admission: Admission<AnyQueue>, owed: Owed): number {
    if (this.holdsBack(queue, owed)) return 0;
    const most = 'room' in queue ? Math.min(queue.room, mostClaimed) : mostClaimed;
    if (isLimited(queue)) return queue === admission.queue ? Math.min(Math.max(admission.limit ?? 0, 0), most) : 0;
    return admission.others ? most : 0;
  }

  /** Turns go first, so that a task's next crash is not put down to them, and can be put down to it. */
  private holdsBack(queue: AnyQueue, owed: Owed): boolean {
    const isHeld = owed === 'trials' ? queue.crashes > 0 : owed === 'turns' && runsAlone(queue);
    return isHeld && this.now - (this.crashedSince ?? 0) < longestHeldBack;
  }

  private queueOf(head: QueueHead): Queue | undefined {
    const { definition, activity, crashes, position } = head;
    const workflow = this.context.workflowOf(head);
    if (!workflow) return undefined;
    const isOwn = crashes === 0 && this.context.queueOf(workflow) === definition;
    return isOwn
      ? Object.assign(this.ownQueue(workflow, activity), { position })
      : { definition, activity, crashes, workflow, position };
  }

  private ownQueue(workflow: Workflow, activity: string): Queue {
    let queue = this.own.get(workflow)?.get(activity);
    if (!queue) {
      queue = { definition: this.context.queueOf(workflow), activity, crashes: 0, workflow, position: 0 };
      this.own.set(workflow, (this.own.get(workflow) ?? new Map<string, Queue>()).set(activity, queue));
    }
    return queue;
  }
}

function nameOf({ definition, activity, crashes }: TaskQueue): string {
  return `${crashes} ${definition} ${activity}`;
}

/** Gives each queue an equal part of the free slots, and then what others have left of theirs. */
function share(
  wanted: ReadonlyMap<AnyQueue, number>,
  capacity: Capacity,
  quick: ReadonlySet<string>,
): Map<AnyQueue, number> {
  const granted = new Map<AnyQueue, number>();
  let left = wanted.size;
  for (const [queue, count] of wanted) {
    granted.set(queue, capacity.take(queue.activity, Math.min(count, Math.ceil(capacity.free / left--))));
  }
  for (const [queue, count] of granted) {
    granted.set(queue, count + capacity.take(queue.activity, (wanted.get(queue) ?? 0) - count));
  }
  for (const [queue, count] of granted) {
    if (quick.has(queue.activity))
      granted.set(queue, count + capacity.takeSpare(queue.activity, (wanted.get(queue) ?? 0) - count));
  }
  return granted;
}
