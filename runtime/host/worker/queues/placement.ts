/** Where a worker's build queues calls and instances, which may not be where an earlier build did. */
import { activityQueueSource, type QueueSource, queueSource } from '../../../activities/queue-users.js';
import { chooseVersion } from '../../../core/choose-version.js';
import type { ActivityDeclaration, Signature } from '../../../data/declarations.js';
import { InvalidData } from '../../../data/errors.js';
import { isFingerprint } from '../../../data/fingerprint.js';
import type { Json } from '../../../data/json.js';
import type { Place } from '../../../stores/queue-tables.js';
import type { WorkerRow } from '../../../stores/store.js';
import type { Workflow } from '../../../workflow/program.js';
import type { Batch } from '../../batch/batch.js';
import type { QueueEntry } from '../../instance/details.js';
import type { Instance } from '../../instance/instance.js';
import { digestOf } from '../../queues/ids.js';
import { giveUpSlot, requestSlot } from '../../queues/instance-slot.js';
import { entryOf, holderName, lendersBelow, placeOf, type Queued } from '../../queues/place.js';
import { keyOfSlot } from '../../queues/slots.js';
import type { WorkerContext } from '../context.js';
import type { PlacementPort } from '../queue-port.js';
import type { Task } from '../task.js';

export class Placement implements PlacementPort {
  private readonly sourceOfActivity: QueueSource<ActivityDeclaration>;
  private readonly sourceOfWorkflow: QueueSource<Signature>;
  /** Those of which some version has a queue. */
  private readonly queuedWorkflows: ReadonlySet<string>;
  /** Those of which another worker has a newer build. It leaves their work where it is, or the two would undo each other's moves. */
  private outdated: ReadonlySet<string> | undefined;

  constructor(
    private readonly context: WorkerContext,
    private readonly limitsKeys: (queue: string) => boolean,
  ) {
    const { program } = context.settings;
    const signatures = program.workflows.map(({ signature }) => signature);
    this.sourceOfActivity = activityQueueSource(program);
    this.sourceOfWorkflow = queueSource(program, signatures);
    this.queuedWorkflows = new Set(signatures.filter(this.sourceOfWorkflow).map(({ name }) => name));
  }

  /** The workflows that are in the queue, or call an activity that is. */
  usersOf(queue: string): string[] {
    const isIn = (user: Queued | undefined): boolean => user?.queue?.name === queue;
    return this.context.settings.program.workflows.flatMap(({ signature, activities }) =>
      isIn(this.sourceOfWorkflow(signature)) || activities.some((each) => isIn(this.sourceOfActivity(each)))
        ? signature.name
        : [],
    );
  }

  async seeWorkers(workers: readonly (WorkerRow & { readonly isAlive: boolean })[]): Promise<void> {
    const { environment, settings } = this.context;
    const own = new Set(settings.program.workflows.map(({ fingerprint }) => fingerprint));
    const others = workers
      .flatMap(({ isAlive, definitions }): string[] => (isAlive ? JSON.parse(definitions) : []))
      .filter((each) => isFingerprint(each) && !own.has(each));
    const saved = others.length > 0 ? await environment.store.definitions([...own, ...new Set(others)]) : [];
    const savedAt = new Map<string, number>();
    for (const row of saved) {
      if (own.has(row.fingerprint)) savedAt.set(row.workflow, Math.max(savedAt.get(row.workflow) ?? 0, row.savedAt));
    }
    const newer = saved.filter((row) => row.savedAt > (savedAt.get(row.workflow) ?? row.savedAt));
    this.outdated = new Set(newer.map(({ workflow }) => workflow));
  }

  placeOfCall(instance: Instance, workflow: Workflow, activity: string, input: Json): Place | undefined {
    const entry = this.entryOfCall(workflow, activity, input);
    return entry && placeOf(entry, lendersBelow(instance));
  }

  newEntryOf({ workflow, scheduled, queueSlot }: Task, input: Json): QueueEntry | undefined {
    if (queueSlot && this.isOutdated(workflow.signature.name)) return undefined;
    try {
      const entry = this.entryOfCall(workflow, scheduled.activity, input);
      const isThere = queueSlot && queueSlot.queue === entry?.name && keyOfSlot(queueSlot.name) === entry.key;
      return isThere ? undefined : entry;
    } catch (error) {
      // It was accepted where it is.
      if (error instanceof InvalidData) return undefined;
      throw error;
    }
  }

  limitsWorkflow(workflow: string): boolean {
    return this.queuedWorkflows.has(workflow);
  }

  enter(batch: Batch, instance: Instance, input: Json): void {
    const { row, details } = instance;
    const versions = this.context.code.versionsOf(row.workflow);
    const own = versions.find(({ signature }) => signature.version === row.version) ?? chooseVersion(versions, input);
    const newest = this.sourceOfWorkflow(own.signature);
    const entry = newest?.queue && entryOf(newest, newest.queue, own.signature, input);
    const had = details.queue;
    const isSame = had?.name === entry?.name && had?.key === entry?.key;
    const isNextRun = had?.isChecked === false;

    if (had?.status === 'held') {
      if (entry && isNextRun && had.name === entry.name && !isSame) {
        // From run to run it keeps its slot, unless that could pass the limit of its new key.
        if (!this.limitsKeys(entry.name)) {
          batch.queues.of(had.name).rekeyed.push({ instance: holderName(instance), key: entry.key });
          details.queue = { ...had, ...entry, isChecked: true };
          return;
        }
      } else if (isSame || this.isOutdated(row.workflow) || !(entry || isNextRun)) {
        details.queue = { ...had, ...(isSame && entry), isChecked: true };
        return;
      }
    }
    giveUpSlot(batch, instance);
    if (!entry) details.queue = undefined;
    else {
      const holder = had && !isSame ? `${instance.firstRunId} ${digestOf(entry.key)}` : had?.holder;
      requestSlot(batch, instance, { ...entry, holder });
    }
  }

  private isOutdated(workflow: string): boolean {
    return this.outdated?.has(workflow) ?? true;
  }

  private entryOfCall({ activities }: Workflow, name: string, input: Json): QueueEntry | undefined {
    const own = activities.find((activity) => activity.name === name);
    const newest = own && this.sourceOfActivity(own);
    return own && newest?.queue && entryOf(newest, newest.queue, own, input);
  }
}
