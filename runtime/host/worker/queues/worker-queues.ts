import { createHash } from 'node:crypto';
import { activityQueueSource, type QueueSource, queueSource } from '../../../activities/queue-users.js';
import { chooseVersion } from '../../../core/choose-version.js';
import type { ActivityDeclaration, Signature } from '../../../data/declarations.js';
import { replayPartOf } from '../../../data/fingerprint.js';
import type { Json } from '../../../data/json.js';
import type { Place, QueuesNow, TaskKind } from '../../../stores/queue-tables.js';
import type { Workflow } from '../../../workflow/program.js';
import type { Batch } from '../../batch/batch.js';
import type { Instance } from '../../instance/instance.js';
import { isSlotRequest, slotRequestKind } from '../../queues/ids.js';
import { giveUpSlot, requestSlot } from '../../queues/instance-slot.js';
import { entryOf, lendersBelow, placeOf, type Queued } from '../../queues/place.js';
import type { Abilities } from '../../queues/requests.js';
import { isDeclared } from '../../queues/state.js';
import type { Parts } from '../parts.js';
import type { QueueClaims, WorkerQueuesPort } from '../queue-port.js';
import type { Task } from '../task.js';
import { BatchClaims } from './claims.js';
import { WatchedQueue } from './watched-queue.js';

type QueuedKind = TaskKind & { readonly queue: string };

/** A worker's part in the named queues: those that its build declares, and those that it finds in the store. */
export class WorkerQueues implements WorkerQueuesPort {
  private readonly watched = new Map<string, WatchedQueue>();
  private readonly sourceOfActivity: QueueSource<ActivityDeclaration>;
  private readonly sourceOfWorkflow: QueueSource<Signature>;
  /** Those of which some version has a queue. */
  private readonly queuedWorkflows: ReadonlySet<string>;
  private claims = 0;

  constructor(private readonly parts: Parts) {
    const { program, leftQueues, logger } = parts.context.settings;
    const signatures = program.workflows.map(({ signature }) => signature);
    this.sourceOfActivity = activityQueueSource(program);
    this.sourceOfWorkflow = queueSource(program, signatures);
    this.queuedWorkflows = new Set(signatures.filter(this.sourceOfWorkflow).map(({ name }) => name));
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
      const isIn = (user: Queued | undefined): boolean => user?.queue?.name === name;
      const users = program.workflows.filter(
        ({ signature, activities }) =>
          isIn(this.sourceOfWorkflow(signature)) || activities.some((each) => isIn(this.sourceOfActivity(each))),
      );
      batch.queues.of(name).joining.push({
        worker,
        abilities: this.watch(name).abilities,
        settings: limits,
        workflows: users.map(({ signature }) => signature.name),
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
      const isRemoved = !isOwn && !isDeclared(state) && state.workflows.some((workflow) => code.runs(workflow));
      if (isRemoved && !queue.isRemoved && (state.waitingLines > 0 || state.isPaused)) {
        logger.warn({ queue: name }, `No worker declares the queue ${name}, so what waits in it starts with no limit`);
      }
      queue.isRemoved = isRemoved;
      queue.mustStep ||= isRemoved;
    }
  }

  placeOfCall({ details, firstRunId }: Instance, workflow: Workflow, name: string, input: Json): Place | undefined {
    const own = workflow.activities.find((activity) => activity.name === name);
    const newest = own && this.sourceOfActivity(own);
    if (!own || !newest?.queue) return undefined;
    return placeOf(entryOf(newest, newest.queue, own, input), lendersBelow(details, firstRunId));
  }

  limitsWorkflow(workflow: string): boolean {
    return this.queuedWorkflows.has(workflow);
  }

  enter(batch: Batch, instance: Instance, input: Json): void {
    const { row, details } = instance;
    const versions = this.parts.context.code.versionsOf(row.workflow);
    const own = versions.find(({ signature }) => signature.version === row.version) ?? chooseVersion(versions, input);
    const newest = this.sourceOfWorkflow(own.signature);
    if (!newest?.queue) return;
    const entry = { ...entryOf(newest, newest.queue, own.signature, input), isChecked: true } as const;
    const had = details.queue;
    if (had?.status === 'held' && had.name === entry.name && had.key === entry.key) {
      details.queue = { ...had, isChecked: true };
    } else {
      giveUpSlot(batch, instance);
      requestSlot(batch, instance, entry);
    }
  }

  isFlowing(queue: string): boolean {
    const watched = this.watched.get(queue);
    return watched?.isFlowing === true && watched.abilities.activities.length > 0;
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

  reset(): void {
    for (const queue of this.watched.values()) queue.reset();
  }

  private watch(name: string): WatchedQueue {
    const { context, dispatcher, poller } = this.parts;
    let queue = this.watched.get(name);
    if (!queue) {
      queue = new WatchedQueue(context, dispatcher, name, this.abilitiesIn(name), () => poller.pollSoon());
      this.watched.set(name, queue);
    }
    return queue;
  }

  /** An activity may have been in this queue under an earlier build, and still have tasks there. */
  private abilitiesIn(queue: string): Abilities {
    const { context } = this.parts;
    const { code, settings, scopeName } = context;
    const definitions = [
      ...code.names.map((workflow) => slotRequestKind(workflow, scopeName)),
      ...code.all.flatMap((workflow) =>
        scopeName ? context.queueOf(workflow) : [replayPartOf(workflow.fingerprint), ...(workflow.accepts ?? [])],
      ),
    ];
    const called = new Set(code.all.flatMap(({ activities }) => activities.map(({ name }) => name)));
    const activities = settings.leftQueues.has(queue)
      ? []
      : [...called].filter((name) => !settings.leftActivities.has(name));
    const digest = createHash('sha256')
      .update(JSON.stringify([definitions, activities]))
      .digest('hex')
      .slice(0, 12);
    return { definitions, activities, digest };
  }
}
