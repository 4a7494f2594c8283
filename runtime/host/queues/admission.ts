import { type LaneRow, read, type Steps, type TaskKind, type WaitingTask } from '../../stores/queue-tables.js';
import { keyOfTask } from '../../stores/store.js';
import { isSlotRequest } from './ids.js';
import { inOrder, isSameKind, type Lane, type Line, loanPriority } from './line.js';
import { LineOrder, type Rank, type Taker } from './line-order.js';
import { borrow, close, keyIsFull } from './loans.js';
import type { LockedQueue } from './locked-queue.js';
import type { Abilities, Claim, Group } from './requests.js';
import { expectStarts, takeSlot } from './slots.js';
import { slotsLeft, startsLeft } from './usage.js';
import { canRun } from './workers.js';

/** How many slots a worker leaves free for tasks that go first and that it cannot take: in all, and for one key. */
const mostReserved = 100;

/** How many tasks of a lane it looks past: those whose deadline is over, and of a loan those whose key is full. */
const mostPassedOver = 1000;

/** Which worker can run a kind of task. */
type Runner = 'this' | 'other' | 'none';

export interface Admitted {
  readonly task: WaitingTask;
  readonly kind: TaskKind;
  readonly slot: string;
}

export function groupOf(kind: TaskKind): Group {
  return isSlotRequest(kind) ? 'instances' : kind.crashes;
}

/** Chooses the tasks that one worker starts: by priority, then key by key in turn, and within a key the oldest. */
export class Admission implements Taker {
  readonly admitted: Admitted[] = [];
  readonly isRated: boolean;
  private readonly room: Map<Group, number>;
  private roomInAll = 0;
  private startsInAll: number;
  private readonly order: LineOrder;
  /** The tasks for which it has left a slot, and by line how many, and the turn that it would then have. */
  private readonly reserved = new Set<string>();
  private readonly reservedIn = new Map<Line, { readonly count: number; readonly turn: number }>();
  /** By loan, the keys whose tasks it passes over. */
  private readonly fullKeys = new Map<Line, Set<string>>();
  private readonly cursors = new Map<Lane, number>();
  private readonly runners: (readonly [TaskKind, Runner])[] = [];

  constructor(
    private readonly queue: LockedQueue,
    private readonly claim: Claim,
    private readonly others: readonly Abilities[],
  ) {
    const { state, now } = queue;
    this.isRated = (state.settings.rate ?? state.settings.perKey?.rate) !== undefined;
    this.room = new Map(claim.room);
    for (const count of this.room.values()) this.roomInAll += count;
    this.startsInAll = startsLeft(state.settings, state, now);
    this.order = new LineOrder(queue, this);
  }

  get wanted(): number {
    return Math.min(this.roomInAll, this.startsInAll, Math.max(this.slotsInAll, 1));
  }

  /** The groups for which it had room left when nothing more could start. */
  get spent(): Group[] {
    return this.order.isCutShort ? [] : [...this.room].flatMap(([group, count]) => (count > 0 ? group : []));
  }

  *run(): Steps {
    while (this.wanted > 0) {
      const line = yield* this.order.next();
      if (!line) break;
      const lanes = this.lanesOf(line);
      if (lanes.some((lane) => this.firstOf(line, lane) === 'unread')) yield* this.readTasks();
      else yield* this.serve(line, lanes);
    }
    for (const [line, keys] of this.fullKeys) {
      const isSpent = line.lanes.every((lane) => this.firstOf(line, lane) === undefined);
      if (isSpent || !line.state.isOpen) close(this.queue, line, keys);
    }
  }

  rankOf(line: Line): Rank | undefined {
    if (line.lanes.length === 0 || !(line.lenders ? line.state.isOpen : this.hasRoomFor(line))) return undefined;
    let priority = Number.NEGATIVE_INFINITY;
    for (const lane of line.lanes) {
      if (!this.isOwn(lane.kind) && (line.lenders || !this.reservesFor(lane.kind))) continue;
      if (this.firstOf(line, lane) === undefined) continue;
      priority = Math.max(priority, lane.priorityFrom(this.cursorOf(line, lane)) ?? priority);
    }
    if (priority === Number.NEGATIVE_INFINITY) return undefined;
    const turn = this.reservedIn.get(line)?.turn ?? line.state.turn;
    return { priority: line.lenders ? loanPriority : priority, turn };
  }

  wants(lane: LaneRow): boolean {
    if (lane.priority !== loanPriority && this.slotsInAll <= 0) return false;
    return this.isOwn(lane) || this.reservesFor(lane);
  }

  private get slotsInAll(): number {
    const { state } = this.queue;
    return slotsLeft(state.settings, state) - this.reserved.size;
  }

  private hasRoomFor(line: Line): boolean {
    const { state, now } = this.queue;
    const { perKey } = state.settings;
    const left = Math.min(slotsLeft(perKey, line.state), startsLeft(perKey, line.state, now));
    return this.slotsInAll > 0 && left > (this.reservedIn.get(line)?.count ?? 0);
  }

  private runnerOf(kind: TaskKind): Runner {
    for (const [other, runner] of this.runners) if (isSameKind(other, kind)) return runner;
    const isOwn = canRun(this.claim.abilities, kind);
    const runner = isOwn ? 'this' : this.others.some((abilities) => canRun(abilities, kind)) ? 'other' : 'none';
    this.runners.push([kind, runner]);
    return runner;
  }

  private isOwn(kind: TaskKind): boolean {
    return this.runnerOf(kind) === 'this' && (this.room.get(groupOf(kind)) ?? 0) > 0;
  }

  /** Or else a worker that fills each slot as it frees it would starve the tasks that only others can run. */
  private reservesFor(kind: TaskKind, line?: Line): boolean {
    const { concurrency, rate, perKey } = this.queue.state.settings;
    if (this.runnerOf(kind) === 'none') return false;
    if ((concurrency ?? rate) !== undefined && this.reserved.size < mostReserved) return true;
    return line !== undefined && perKey !== undefined && (this.reservedIn.get(line)?.count ?? 0) < mostReserved;
  }

  /** Those whose tasks count. */
  private lanesOf(line: Line): Lane[] {
    return line.lanes.filter(({ kind }) => this.isOwn(kind) || (!line.lenders && this.reservesFor(kind, line)));
  }

  private cursorOf(line: Line, lane: Lane): number {
    const { now } = this.queue;
    const fullKeys = this.fullKeys.get(line);
    const cursor = lane.skip(this.cursors.get(lane) ?? 0, (task) => {
      if ((task.deadline ?? now) < now) return true;
      const id = keyOfTask(task);
      return this.queue.leased.has(id) || this.reserved.has(id) || fullKeys?.has(task.key) === true;
    });
    if (cursor > 0) this.cursors.set(lane, cursor);
    return cursor;
  }

  private firstOf(line: Line, lane: Lane): ReturnType<Lane['at']> {
    const cursor = this.cursorOf(line, lane);
    return cursor > mostPassedOver + this.queue.leased.size + this.reserved.size ? undefined : lane.at(cursor);
  }

  /** For all the lines that it is likely to come to, in one call. */
  private *readTasks(): Steps {
    const { queue, wanted } = this;
    const lines = this.order.first(wanted);
    // One more, which tells whether the lane is then empty.
    const share = Math.ceil(wanted / lines.length) + 1;
    const unread = lines.flatMap((line) =>
      this.lanesOf(line).flatMap((lane) => {
        if (this.firstOf(line, lane) !== 'unread') return [];
        const limit = lane.limit + Math.max(share, lane.limit);
        return { lane, kind: lane.kind, record: line.id, isLoan: line.lenders !== undefined, limit };
      }),
    );
    const found = yield* read(queue.tables.waiting(queue.name, unread));
    for (const [index, { lane, limit }] of unread.entries()) {
      lane.load(found[index] ?? [], limit);
      this.cursors.delete(lane);
    }
    // Or else each key that is passed over would be a round trip.
    const isPassing = ({ record }: { readonly record: string }): boolean => this.fullKeys.has(queue.line(record));
    yield* queue.load(
      unread.flatMap((query, index) => (isPassing(query) ? (found[index] ?? []) : [])).map(({ key }) => key),
    );
  }

  private *serve(line: Line, lanes: readonly Lane[]): Steps {
    const { queue } = this;
    let first: { readonly task: WaitingTask; readonly lane: Lane } | undefined;
    for (const lane of lanes) {
      const task = this.firstOf(line, lane);
      if (typeof task === 'object' && (!first || inOrder(task, first.task) < 0)) first = { task, lane };
    }
    if (!first) return;
    const { task, lane } = first;
    if (!this.isOwn(lane.kind)) return this.reserve(line, task);
    const slot = line.lenders ? yield* borrow(queue, line, task) : line.id;
    if (slot === keyIsFull) return void this.fullKeys.set(line, (this.fullKeys.get(line) ?? new Set()).add(task.key));
    if (slot === undefined) return;

    const group = groupOf(lane.kind);
    this.room.set(group, (this.room.get(group) ?? 0) - 1);
    this.roomInAll--;
    this.startsInAll--;
    takeSlot(queue, slot);
    if (this.isRated) expectStarts(queue, slot, 1);
    queue.leased.add(keyOfTask(task));
    this.admitted.push({ task, kind: lane.kind, slot });
    line.state.turn = queue.nextNumber();
    if (!line.lenders) queue.state.lastServed = line.id;
    const reserved = this.reservedIn.get(line);
    if (reserved) this.reservedIn.set(line, { ...reserved, turn: line.state.turn });
  }

  /** It changes nothing that is stored. */
  private reserve(line: Line, task: WaitingTask): void {
    this.reserved.add(keyOfTask(task));
    this.startsInAll--;
    const count = (this.reservedIn.get(line)?.count ?? 0) + 1;
    // Behind all turns so far, and before the next that is given out.
    const turn = this.queue.state.counter + 1 - 1 / (this.reserved.size + 1);
    this.reservedIn.set(line, { count, turn });
  }
}
