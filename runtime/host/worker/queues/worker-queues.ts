import { replayPartOf } from '../../../data/fingerprint.js';
import type { QueuesNow, TaskKind } from '../../../stores/queue-tables.js';
import type { Batch } from '../../batch/batch.js';
import { digestOf, isSlotRequest, slotRequestKind } from '../../queues/ids.js';
import type { Abilities } from '../../queues/requests.js';
import { isDeclared } from '../../queues/state.js';
import type { Parts } from '../parts.js';
import type { QueueClaims, Runs, WorkerQueuesPort } from '../queue-port.js';
import type { Task } from '../task.js';
import { BatchClaims } from './claims.js';
import { moveTasks } from './moves.js';
import { Placement } from './placement.js';
import { WatchedQueue } from './watched-queue.js';

type QueuedKind = TaskKind & { readonly queue: string };

/** A worker's part in the named queues: those that its build declares, and those that it finds in the store. */
export class WorkerQueues implements WorkerQueuesPort {
  private readonly watched = new Map<string, WatchedQueue>();
  readonly placement: Placement;
  private claims = 0;

  constructor(private readonly parts: Parts) {
    const { program, leftQueues, logger } = parts.context.settings;
    this.placement = new Placement(parts.context, (queue) => this.limitsKeys(queue));
    for (const { name } of program.queues ?? []) this.watch(name);
    for (const queue of leftQueues)
      logger.info({ queue }, `The worker leaves the activities of the queue ${queue} to others`);
  }

  get hasWork(): boolean {
    for (const queue of this.watched.values()) if (queue.hasWork) return true;
    return false;
  }

  get offersInstances(): boolean {
    for (const queue of this.watched.values()) if (queue.offersInstances) return true;
    return false;
  }

  get unknownKinds(): QueuedKind[] {
    const { context } = this.parts;
    return [...this.watched.values()].flatMap(({ name, heads }) =>
      heads.flatMap((head) => {
        const isUnknown = !isSlotRequest(head) && context.code.runs(head.workflow) && !context.workflowOf(head);
        return isUnknown ? { ...head, queue: name } : [];
      }),
    );
  }

  join(batch: Batch): void {
    const { id: worker, settings, environment } = this.parts.context;
    const { program } = settings;
    for (const { name, ...limits } of program.queues ?? []) {
      batch.queues.of(name).joining.push({
        worker,
        abilities: this.watch(name).abilities,
        settings: limits,
        workflows: this.placement.usersOf(name),
        isGuest: environment.scope !== undefined,
      });
    }
  }

  see({ now, queues }: QueuesNow): void {
    const { code, environment, logger, settings } = this.parts.context;
    const statuses = new Map(queues.map((status) => [status.name, status]));
    for (const name of statuses.keys()) this.watch(name);
    for (const [name, queue] of this.watched) {
      queue.see(statuses.get(name), now);
      const { state } = queue;
      const isOwn = environment.scope !== undefined || settings.program.queues?.some((own) => own.name === name);
      // It may have been paused after its removal, and before it had drained.
      const users = state.isPaused
        ? [...state.workflows, ...queue.heads.map(({ workflow }) => workflow)]
        : state.workflows;
      const isRemoved = !isOwn && !isDeclared(state) && users.some((workflow) => code.runs(workflow));
      if (isRemoved && !queue.isRemoved && (state.waitingLines > 0 || state.isPaused)) {
        logger.warn({ queue: name }, `No worker declares the queue ${name}, so what waits in it starts with no limit`);
      }
      queue.isRemoved = isRemoved;
      queue.mustStep ||= isRemoved;
    }
  }

  move(batch: Batch, tasks: readonly Task[], runs: Runs): void {
    moveTasks(batch, this.parts.context, tasks, runs);
  }

  isFlowing(queue: string): boolean {
    const watched = this.watched.get(queue);
    return watched?.isFlowing === true && watched.takesActivities;
  }

  prepare(batch: Batch, results: readonly Task[]): QueueClaims {
    return new BatchClaims(this.parts, batch, this.watched.values(), results, ++this.claims);
  }

  doubt(): void {
    for (const queue of this.watched.values()) queue.isInDoubt = true;
  }

  tidy(kind: QueuedKind): void {
    const queue = this.watch(kind.queue);
    queue.unserved.push(kind);
    queue.mustStep = true;
    this.parts.context.batcher.wake();
  }

  sweep(): void {
    for (const queue of this.watched.values()) queue.sweep();
  }

  stop(): void {
    for (const queue of this.watched.values()) queue.stop();
    // With nothing to wait for, it leaves at once.
    if (this.parts.slots.hasLeases) this.doubt();
  }

  reset(): void {
    for (const queue of this.watched.values()) queue.reset();
  }

  private limitsKeys(queue: string): boolean {
    const own = this.parts.context.settings.program.queues?.find(({ name }) => name === queue);
    return (own?.perKey?.concurrency ?? this.watch(queue).state.settings.perKey?.concurrency) !== undefined;
  }

  private watch(name: string): WatchedQueue {
    const { context, dispatcher, poller } = this.parts;
    let queue = this.watched.get(name);
    if (!queue) {
      queue = new WatchedQueue(context, dispatcher, name, this.abilities(), () => poller.pollSoon());
      this.watched.set(name, queue);
    }
    return queue;
  }

  /** The same in every queue, since an earlier build may have put any activity's tasks there. */
  private abilities(): Abilities {
    const { context } = this.parts;
    const { code, settings, scopeName } = context;
    const definitions = [
      ...code.names.map((workflow) => slotRequestKind(workflow, scopeName)),
      ...code.all.flatMap((workflow) =>
        scopeName ? context.queueOf(workflow) : [replayPartOf(workflow.fingerprint), ...(workflow.accepts ?? [])],
      ),
    ];
    const called = new Set(code.all.flatMap(({ activities }) => activities.map(({ name }) => name)));
    const activities = [...called].filter((name) => !settings.leftActivities.has(name));
    return { definitions, activities, digest: digestOf(JSON.stringify([definitions, activities])) };
  }
}
