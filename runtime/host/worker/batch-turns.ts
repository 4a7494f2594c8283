import type { Batch } from '../batch/batch.js';
import { type Plan, TurnTimeout } from '../batch/participant.js';
import { Unreadable } from '../encryption/unreadable.js';
import type { Instance } from '../instance/instance.js';
import { markForTurns } from './clock-check.js';
import type { Parts } from './parts.js';
import { Stopwatch } from './stopwatch.js';
import { isSuspect, ordinaryLimit, suspectLimit, trialLimit } from './suspects.js';
import { type Interruption, type Pace, Turns } from './turns.js';

/** Once a batch has recorded or replayed this many events, the instances that are left wait for the next. */
const eventsPerBatch = 2500;
const replayedPerBatch = 10_000;

/** After this many milliseconds of turns, an instance that has had one waits for the next batch. Later on, all do. */
const usualBatch = 50;
const longestBatch = 500;
const longestSlice = 20;

/** How many events a wide run may record in a batch: by itself, and for a second after others have had turns beside it. */
const wideShareAlone = 1000;
const wideShareBesideOthers = 200;
const sharedFor = 1000;

/** Instances whose inboxes and histories are read in one call. */
const mostAtOnce = 250;

/** Chooses the instances that one worker gives turns to during one batch, and runs those turns. */
export class BatchTurns {
  readonly turns = new Map<Instance, Turns>();
  /** Those that it takes, and gives no turn before the commit. */
  readonly deferred = new Set<Instance>();
  /** Those whose turn might take a result with it that must not be lost a second time. */
  readonly heldBack = new Set<Instance>();
  /** Those that are to stall, for which nothing is read. */
  private readonly faulty = new Set<Instance>();
  private replayed = 0;
  private batchTime: Stopwatch | undefined;

  constructor(
    private readonly parts: Parts,
    private readonly batch: Batch,
    private readonly plan: Plan,
  ) {}

  /** False if no instance that is awake was for it. */
  async giveTurns(): Promise<boolean> {
    const { batch } = this;
    const taken: Turns[] = [];
    for (const instance of batch.awake) {
      if (taken.length === mostAtOnce) break;
      if (!this.take(instance)) continue;
      if (this.mustWait(instance)) this.deferred.add(instance);
      else taken.push(this.turnsOf(instance));
    }
    if (taken.length === 0) return false;

    const { context } = this.parts;
    if (this.turns.size > 1) context.sharedAt = context.environment.timers.clock.now();
    const sound = taken.filter(({ instance }) => !this.faulty.has(instance));
    const instances = sound.map(({ instance }) => instance);
    await markForTurns(batch, context);
    await batch.loadInboxes(instances);
    await batch.loadInputs(instances.filter((instance) => !instance.hasBegun));
    await batch.loadHistories(sound.filter((turns) => turns.needsHistory).map(({ instance }) => instance));
    for (let next = 0; next < taken.length; ) {
      const { reached, interruption } = this.advanceFrom(taken, next);
      next = reached;
      if (interruption) await interruption();
    }
    return true;
  }

  /** Takes those that are still awake, for a later batch. */
  deferRest(): void {
    for (const instance of this.batch.awake) if (this.take(instance)) this.deferred.add(instance);
  }

  private get isShared(): boolean {
    const { sharedAt, environment } = this.parts.context;
    return environment.timers.clock.now() - sharedAt < sharedFor;
  }

  private take(instance: Instance): boolean {
    const { context } = this.parts;
    const { row, details } = instance;
    if (!this.plan.mayRun(row.id) || (!instance.isActive && row.status !== 'Stalled')) return false;
    const isOwn = row.owner === context.id && row.status !== 'Stalled';
    if ((row.owner ?? context.id) !== context.id) return false;
    if (!isOwn && !context.mayTry(row, details)) {
      row.owner = null;
      return false;
    }
    row.owner = context.id;
    this.batch.awake.delete(instance);
    return true;
  }

  private mustWait(instance: Instance): boolean {
    const { context, trials, replayer } = this.parts;
    const { id, row, before } = instance;
    // Every worker that starts tries it, so without a lease its turn could take them all down and never be suspected.
    if (row.status === 'Stalled' && before?.owner !== context.id) return true;
    if (this.replayed >= replayedPerBatch || this.heldBack.has(instance) || replayer.progressOf(id)) return true;
    return trials.isNeededBy(instance) && !this.isOnTrial(instance);
  }

  private isOnTrial({ id }: Instance): boolean {
    return this.plan.alone === id && this.parts.trials.current === id;
  }

  private turnsOf(instance: Instance): Turns {
    const { context, cache, replayer } = this.parts;
    let turns = this.turns.get(instance);
    if (!turns) {
      const { details, firstRunId } = instance;
      if (details.unreadable) context.faults.set(firstRunId, new Unreadable("The instance's row"));
      if (context.faults.has(firstRunId)) this.faulty.add(instance);
      turns = new Turns(this.batch, instance, context, cache.take(instance.id)?.run, replayer.take(instance.id));
      if (turns.needsHistory) this.replayed += instance.row.historyLength;
      this.turns.set(instance, turns);
    }
    return turns;
  }

  /** Goes on for as long as the instances have the same time limit, and none is interrupted. */
  private advanceFrom(taken: readonly Turns[], start: number): { reached: number; interruption?: Interruption } {
    const { context, trials } = this.parts;
    const limit = this.limitOf(taken[start]);
    let reached = start;
    let interruption: Interruption | undefined;
    const { platform, timers } = context.environment;
    // On a virtual clock, where a batch ends must not depend on how fast the machine is.
    this.batchTime ??= new Stopwatch(timers.clock);
    const { batchTime } = this;
    const sliceTime = new Stopwatch(platform.clock);
    const pace: Pace = {
      wideShare: this.isShared ? wideShareBesideOthers : wideShareAlone,
      isBatchLong: () => batchTime.hasPassed(usualBatch),
      isSliceOver: () => limit !== undefined && sliceTime.hasPassed(longestSlice),
    };
    const advance = (): void => {
      for (let turns = taken[reached]; turns; turns = taken[++reached]) {
        if (reached > start && (limit === suspectLimit || this.limitOf(turns) !== limit || pace.isSliceOver())) return;
        // One that was interrupted may have been left in the middle of what it must do together.
        const isFull = this.batch.recorded >= eventsPerBatch || (reached > 0 && batchTime.hasPassed(longestBatch));
        if (isFull && !turns.hasAdvanced) this.deferred.add(turns.instance);
        else interruption = turns.advance(pace);
        if (interruption) return;
      }
    };
    try {
      if (limit === undefined) advance();
      else if (!platform.runWithin(limit, advance)) {
        throw new TurnTimeout((taken[reached] ?? taken[start])?.instance.id ?? '');
      }
    } catch (error) {
      if (error instanceof TurnTimeout) trials.noteSlow(error.instanceId);
      throw error;
    }
    return { reached, interruption };
  }

  private limitOf(turns: Turns | undefined): number | undefined {
    if (!turns) return undefined;
    const { instance } = turns;
    if (this.isOnTrial(instance)) return trialLimit(instance.details);
    if (isSuspect(instance.details)) return suspectLimit;
    return this.parts.context.code.isBounded(instance.row.workflow) ? undefined : ordinaryLimit;
  }
}
