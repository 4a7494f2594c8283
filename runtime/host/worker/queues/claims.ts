import type { Claimed } from '../../../stores/store.js';
import type { Batch } from '../../batch/batch.js';
import { hasReferences, parse } from '../../blobs/references.js';
import { isSlotRequest } from '../../queues/ids.js';
import type { Claim, Grant, Group } from '../../queues/requests.js';
import type { Parts } from '../parts.js';
import type { QueueClaims } from '../queue-port.js';
import type { Task, TaskBody } from '../task.js';
import type { Statement } from './held-slots.js';
import type { WatchedQueue } from './watched-queue.js';

/** How many instances a worker gives their slots in one batch. They need none of its own. */
const mostInstances = 200;

interface Part {
  readonly queue: WatchedQueue;
  readonly statement: Statement;
  readonly arrivals: number;
  /** Whether the queue has a step even if the worker has no room. */
  readonly isNeeded: boolean;
  claim?: Claim;
}

/** What one worker says to the named queues in one batch, and what it gets. */
export class BatchClaims implements QueueClaims {
  private readonly parts: Part[] = [];

  constructor(
    private readonly worker: Parts,
    private readonly batch: Batch,
    queues: Iterable<WatchedQueue>,
    results: readonly Task[],
    private readonly number: number,
  ) {
    const finished = new Set(results);
    const requests = batch.usesQueues ? batch.queues : undefined;
    for (const queue of queues) {
      const statement = queue.slots.statement(finished);
      const request = requests?.byQueue.get(queue.name);
      const arriving = requests?.arrivals.filter(({ place }) => place.queue === queue.name) ?? [];
      const calls = arriving.filter((arrival) => !isSlotRequest(arrival));
      const isNeeded = statement.hasNews || request !== undefined || arriving.length > 0 || queue.hasWork;
      this.parts.push({ queue, statement, arrivals: calls.length, isNeeded });
      if (!isNeeded) continue;
      const borrowers = calls.filter(({ place }) => place.loan !== null).length;
      const freed = statement.freed + (request?.ended.length ?? 0);
      queue.expect({ arrivals: calls.length, borrowers, freed }, batch.now);
    }
  }

  submit(shares: ReadonlyMap<object, number>, mayClaim: boolean): boolean {
    const { context, dispatcher } = this.worker;
    for (const part of this.parts) {
      const { queue, statement, isNeeded } = part;
      const room = new Map<Group, number>();
      for (const [crashes, share] of queue.shares) if (shares.has(share)) room.set(crashes, shares.get(share) ?? 0);
      if (!isNeeded && room.size === 0) continue;
      // A task that is to run alone may make room for one, as by borrowing its slot. That one is then on offer next.
      const mayTakeInstances = !dispatcher.hasLoneTask || queue.offersInstances;
      if (mayClaim && !context.isStopping && mayTakeInstances) room.set('instances', mostInstances);
      const { number } = this;
      const { holdings, freedSlots } = statement;
      part.claim = { worker: context.id, number, abilities: queue.abilities, holdings, freedSlots, room };
      const request = this.batch.queues.of(queue.name);
      request.claims.push(part.claim);
      request.unserved.push(...queue.unserved);
      request.isRemoved ||= queue.isRemoved;
    }
    return this.parts.some(({ claim }) => claim);
  }

  committed(claimed: Claimed | undefined): void {
    const { batch } = this;
    for (const { queue, statement, arrivals, claim } of this.parts) {
      if (!claim) continue;
      statement.committed();
      queue.isInDoubt = queue.mustStep = queue.isRemoved = false;
      queue.unserved.length = 0;
      if (!claimed?.queues) {
        queue.tellDispatcher();
        continue;
      }
      const { grants = [], spent } = claim.result ?? {};
      const status = claimed.queues.find(({ name }) => name === queue.name);
      queue.see(status, batch.queues.now, spent);
      if (arrivals > 0) queue.isFlowing = grants.length >= arrivals;
      for (const grant of grants) this.start(queue, grant);
    }
    // Such as one to which tasks have gone back.
    const claimedIn = new Set(this.parts.flatMap(({ queue, claim }) => (claim ? queue.name : [])));
    if (claimed?.queues?.some(({ name }) => !claimedIn.has(name))) this.worker.poller.mustPoll = true;
  }

  failed(): void {
    for (const { queue } of this.parts) queue.tellDispatcher();
  }

  private start(queue: WatchedQueue, grant: Grant): void {
    const { instance, kind, slot, isRated, body, parsed } = grant;
    const { context, slots } = this.worker;
    const queueSlot = queue.slots.add(slot, isRated);
    const workflow = isSlotRequest(kind) ? context.code.versionsOf(kind.workflow)[0] : context.workflowOf(kind);
    if (!workflow) return;
    this.batch.afterCommit(() => {
      const [caller, scheduled] = parsed ?? parse<TaskBody>(body);
      const now = context.environment.platform.clock.now();
      const start = {
        instance,
        caller,
        workflow,
        scheduled,
        crashes: kind.crashes,
        slotSince: now,
        isLeased: true,
        hasReferences: !parsed && hasReferences(body),
        pool: `queue ${queue.name}`,
        queueSlot,
        stored: parsed ? undefined : grant,
      };
      if (isSlotRequest(kind)) slots.finishAtOnce(start, { type: 'ActivityCompleted', output: null }, now);
      else slots.start(start, now);
    });
  }
}
