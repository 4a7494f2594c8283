import type { QueueStatus, TaskKind } from '../../../stores/queue-tables.js';
import { groupOf } from '../../queues/admission.js';
import { loanPriority } from '../../queues/line.js';
import { type Offer, offerOf } from '../../queues/offer.js';
import type { Abilities, Group } from '../../queues/requests.js';
import { newState, type QueueState } from '../../queues/state.js';
import { canRun } from '../../queues/workers.js';
import type { WorkerContext } from '../context.js';
import type { Dispatcher, NamedQueue } from '../dispatcher.js';
import { HeldSlots } from './held-slots.js';

/** How many tasks it makes room for where it cannot tell how many could start. */
const guess = 100;

/** What a batch is about to do to a queue. */
export interface Coming {
  readonly arrivals: number;
  readonly borrowers: number;
  readonly freed: number;
}

/** One named queue as a worker last saw it, and the slots that it has there. */
export class WatchedQueue {
  readonly slots: HeldSlots;
  state: QueueState = newState();
  /** The store may count slots for it that it does not know of. */
  isInDoubt = false;
  /** It is to ask for a step that no task needs. */
  mustStep = false;
  /** No worker declares it, and this one runs a workflow that used it. */
  isRemoved = false;
  readonly unserved: TaskKind[] = [];
  isFlowing = true;
  /** By crashes, what stands for it among the dispatcher's queues. */
  readonly shares = new Map<number, NamedQueue>();
  private status: QueueStatus;
  private offer: Offer;
  private now = 0;
  /** By group, the revision at which a claim found nothing more. */
  private readonly spentAt = new Map<Group, number>();
  private alarm: { readonly time: number; hasRung: boolean; readonly cancel: () => void } | undefined;

  constructor(
    private readonly context: WorkerContext,
    private readonly dispatcher: Dispatcher,
    readonly name: string,
    public abilities: Abilities,
    private readonly pollSoon: () => void,
  ) {
    this.slots = new HeldSlots(context, name);
    this.status = this.emptyStatus();
    this.offer = offerOf(this.status, this.state, 0);
  }

  get heads(): QueueStatus['heads'] {
    return this.status.heads;
  }

  /** Even if not, it takes those that it runs and that an earlier build has put here. */
  get takesActivities(): boolean {
    return this.abilities.activities.length > 0 && !this.context.settings.leftQueues.has(this.name);
  }

  /** Whether it needs a step, apart from activities that it has room for. */
  get hasWork(): boolean {
    if (this.isInDoubt || this.slots.hasNews) return true;
    return !this.context.isStopping && (this.mustStep || this.offer.isDue || this.offersInstances);
  }

  get offersInstances(): boolean {
    return this.groupsOnOffer().has('instances');
  }

  /** `undefined` if the store no longer has the queue. `spent` is from a claim of this worker that left it so. */
  see(status: QueueStatus | undefined, now: number, spent: readonly Group[] = []): void {
    if (status?.state !== this.status.state) this.state = status ? JSON.parse(status.state) : newState();
    this.status = status ?? this.emptyStatus();
    this.now = now;
    if (this.alarm && this.alarm.time <= now) this.spentAt.clear();
    for (const group of spent) this.spentAt.set(group, this.state.revision);
    this.offer = offerOf(this.status, this.state, now);
    this.setAlarm(this.offer.changesAt);
    this.tellDispatcher();
  }

  /** Says what could start if nothing else changes. */
  tellDispatcher(): void {
    this.share(this.groupsOnOffer(), this.roomIn(this.offer));
  }

  /** The same for a batch that will have a step anyway. */
  expect({ arrivals, borrowers, freed }: Coming, now: number): void {
    const offer = offerOf(this.status, this.state, Math.max(now, this.now), freed);
    const groups = new Set(this.ownHeads(offer).map(groupOf));
    const waiting = groups.size > 0 ? Number.POSITIVE_INFINITY : arrivals + (this.state.waitingLines > 0 ? freed : 0);
    const room = Math.max(Math.min(this.roomIn(offer), waiting), borrowers, offer.isDue ? guess : 0);
    const mayTake = this.takesActivities || groups.size > Number(groups.has('instances'));
    this.share(groups.add(0), mayTake && !this.state.isPaused ? room : 0);
  }

  /** A claim that found nothing may have been held up by a lock, or by a worker that has no room. */
  sweep(): void {
    this.spentAt.clear();
    this.mustStep ||= this.offer.isUntidy;
    this.tellDispatcher();
  }

  stop(): void {
    this.abilities = { definitions: [], activities: [], digest: '' };
  }

  reset(): void {
    this.slots.clear();
    this.isInDoubt = false;
    this.setAlarm(undefined);
  }

  private emptyStatus(): QueueStatus {
    return { name: this.name, state: '', heads: [], firstWake: null, lastWake: null };
  }

  private ownHeads({ heads }: Offer): QueueStatus['heads'] {
    return heads.filter((head) => canRun(this.abilities, head));
  }

  private groupsOnOffer(): Set<Group> {
    const groups = this.ownHeads(this.offer).map(groupOf);
    return new Set(groups.filter((group) => this.spentAt.get(group) !== this.state.revision));
  }

  private roomIn({ room, heads }: Offer): number {
    return heads.some(({ priority }) => priority === loanPriority) ? room + guess : room;
  }

  private share(groups: ReadonlySet<Group>, room: number): void {
    for (const crashes of groups) {
      if (crashes === 'instances' || this.shares.has(crashes)) continue;
      this.shares.set(crashes, { definition: '', activity: `queue ${this.name}`, crashes, room: 0 });
    }
    for (const [crashes, share] of this.shares) this.dispatcher.offer(share, groups.has(crashes) ? room : 0);
  }

  private setAlarm(time: number | undefined): void {
    if (time !== undefined && time === this.alarm?.time && !this.alarm.hasRung) return;
    this.alarm?.cancel();
    this.alarm = undefined;
    if (time === undefined || this.context.isStopping) return;
    const { clock } = this.context.environment.timers;
    const alarm = {
      time,
      hasRung: false,
      cancel: clock.at(clock.now() + time - this.now, () => {
        alarm.hasRung = true;
        this.pollSoon();
      }),
    };
    this.alarm = alarm;
  }
}
