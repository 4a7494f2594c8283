import type { RecordedEvent } from '../../../../runtime/core/history.js';
import type { Entry } from '../../../../runtime/stores/memory/database.js';
import type { StoredTask } from '../../../../runtime/stores/memory/queue.js';
import type { InstanceRow } from '../../../../runtime/stores/store.js';
import type { Commit } from '../../database.js';
import { placeFor, queueNames, queueOfActivity } from '../../deploys.js';
import { endings, lifeOf, type RunRecord } from '../../run-record.js';
import type { Simulation } from '../../simulation.js';
import { checkBooks } from './books.js';
import { checkGrants, checkStart } from './limits.js';
import { checkOrder } from './order.js';
import { QueueRecord, summaryOf, type Ticket } from './queue-record.js';
import { followSettings } from './settings.js';

/** Follows the named queues through each commit, by their tasks and by the histories, and not by the host's counters. */
export class Queues {
  readonly all = queueNames.map((name) => new QueueRecord(name));
  /** By life, the parent of each attached child. */
  private readonly parents = new Map<string, string>();
  /** The instances that have their slots, and have had no turn since. */
  private readonly unstarted = new WeakSet<Ticket>();

  constructor(private readonly simulation: Simulation) {}

  named(name: string): QueueRecord {
    return this.all.find((queue) => queue.name === name);
  }

  ticketOf({ place, instance, seq }: StoredTask): Ticket | undefined {
    return place && this.named(place.queue).tickets.get(`${instance} ${seq}`);
  }

  /** Before the commit's events. An instance has its slot once the task that waited for it is finished. */
  begin({ changes }: Commit): void {
    const { tickets, holders } = this.named('runs');
    for (const { instance, seq } of changes.finishedTasks) {
      if (seq !== 0) continue;
      const ticket = tickets.get(`${instance} ${seq}`);
      tickets.delete(`${instance} ${seq}`);
      holders.set(ticket.life, ticket);
      this.unstarted.add(ticket);
    }
  }

  recorded({ process }: Commit, run: RunRecord, event: RecordedEvent): void {
    const { world, family } = this.simulation;
    const queue = this.named('runs');
    const holder = queue.holders.get(run.life);
    if (endings.has(event.type) && event.type !== 'WorkflowContinued') queue.holders.delete(run.life);
    if (event.type !== 'WorkflowStarted' && event.type !== 'Retried') return;
    const isLimited = process.deploy && family.find(({ name }) => name === run.workflow).isQueued;
    world.check(holder || !isLimited, 'limits', 'an instance has no turn until it has its slot', run.id, event);
    if (this.unstarted.delete(holder)) checkStart(this.simulation, queue, holder, holder.settings);
  }

  /** After the commit's events. */
  check(commit: Commit): void {
    const { database } = this.simulation;
    for (const { before, row } of commit.changes.writes) {
      const parent = row.parentId === null ? undefined : JSON.parse(row.details).parent;
      if (parent && !parent.detached) this.parents.set(lifeOf(row), parent.firstRunId);
      // One that is held up before its start could not make it within the rate, and waits again.
      const { holders } = this.named('runs');
      // A build with no queues lets the next run go on without the slot.
      if (!commit.process.deploy && !JSON.parse(row.details).queue) holders.delete(lifeOf(row));
      const holder = wasHeldUp(before, row) ? holders.get(lifeOf(row)) : undefined;
      if (this.unstarted.has(holder) && (holder.settings.rate ?? holder.settings.perKey?.rate))
        holders.delete(holder.life);
    }
    for (const queue of this.all) {
      if (!database.namedQueues.has(queue.name) && !commit.changes.queues) continue;
      followSettings(this.simulation, queue, commit);
      const granted = this.followTasks(queue, commit);
      checkGrants(this.simulation, queue, granted);
      checkOrder(this.simulation, queue, granted);
      checkBooks(this.simulation, queue);
    }
  }

  /** Gives those that the commit has leased. */
  private followTasks(queue: QueueRecord, commit: Commit): Ticket[] {
    const { world, database, ledger } = this.simulation;
    const earlier = new Map(queue.tickets);
    const granted: Ticket[] = [];
    queue.tickets.clear();
    for (const entry of database.byKey.values()) {
      for (const task of entry.tasks.values()) {
        if (task.place?.queue !== queue.name) continue;
        const id = `${task.instance} ${task.seq}`;
        const known = earlier.get(id);
        const ticket = known?.task.position === task.position ? known : this.newTicket(entry, task);
        if (commit.granted.includes(task)) {
          world.note(ticket === known ? 'slot granted after a wait' : 'slot granted at once', summaryOf(ticket));
          granted.push(ticket);
          ticket.grantedIn = ledger.commits;
          ticket.settings = queue.settings;
        }
        if (task.worker !== null || task.definition === null) ticket.passedBy.clear();
        const { deadline } = task.place;
        ticket.isLate = deadline !== null && (world.hasStepped || deadline < world.now + world.offset);
        const isStartedLate = ticket.isLate && !world.hasStepped && commit.granted.includes(task);
        world.check(!isStartedLate, 'limits', 'no call starts past its deadline', task);
        ticket.task = task;
        queue.tickets.set(id, ticket);
      }
    }
    return granted;
  }

  private newTicket(entry: Entry, task: StoredTask): Ticket {
    const { world, ledger, database } = this.simulation;
    const { row } = entry;
    const isInstance = task.seq === 0;
    const scheduled = ledger.runs.get(row.runId)?.events[task.seq - 1];
    const { key, priority } = placeFor(isInstance ? JSON.parse(database.payloadOf(entry, 'input')) : scheduled.input);
    const { place } = task;
    // An instance that is retried goes by the input with which it first had a slot, and a later run may have another `n`.
    const hasPriority = place.priority === priority || (isInstance && row.details.includes('"wasRetried"'));
    const isRight = place.queue === (isInstance ? 'runs' : queueOfActivity[task.activity]) && place.key === key;
    world.check(isRight && hasPriority, 'tasks', 'a task has the queue, the key and the priority of its input', task);

    const isOpenTimeout = ({ purpose, until }): boolean => purpose === 'timeout' && until <= place.deadline;
    const { open, events } = ledger.runs.get(row.runId) ?? {};
    const hasFired = events?.slice(task.seq).some(({ type }) => type === 'TimerFired');
    const mayExpire = place.deadline === null || hasFired || [...open.values()].some(isOpenTimeout);
    world.check(mayExpire, 'tasks', 'a task has a deadline only under a timeout that is due by then', task);

    const life = lifeOf(row);
    const above: string[] = [];
    for (let next = isInstance ? this.parents.get(life) : life; next; next = this.parents.get(next)) above.push(next);
    const common = { life, isInstance, key, above, workflow: row.workflow, priority: place.priority };
    return { ...common, storedIn: ledger.commits, task, passedBy: new Set() };
  }
}

/** A worker of another build may revive one in the very commit that stalls it. */
function wasHeldUp(before: InstanceRow | undefined, row: InstanceRow): boolean {
  const stalls = ({ details }: InstanceRow): number => JSON.parse(details).stalledUnder?.length ?? 0;
  return row.status === 'Suspended' || row.status === 'Stalled' || (!!before && stalls(row) > stalls(before));
}
