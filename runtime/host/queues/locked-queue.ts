import {
  type LaneRow,
  type QueuedTask,
  type QueueRecord,
  type QueueStatus,
  type QueueTables,
  read,
  type Steps,
  type WaitingTask,
} from '../../stores/queue-tables.js';
import { keyOfTask } from '../../stores/store.js';
import { lendersIn } from './ids.js';
import { isSameKind, Line } from './line.js';
import type { Abilities, Arrival, Holdings } from './requests.js';
import { newState, type QueueState } from './state.js';

/** An instance that has a slot. This shape is stored, as are the next two. */
export interface Holder {
  slot: string;
  /** Until its first turn, the slot whose start it has yet to make. */
  starting?: string | undefined;
  lendsQueue: boolean;
  lendsKey: boolean;
  /** The slot is freed once it is lent no more. */
  hasEnded: boolean;
  /** The loans that are closed until it has something to lend. */
  parked: string[];
}

interface Held {
  /** Of the claim that last changed it. */
  number: number;
  holdings: Holdings;
}

/** The records that are not lines, by the first word of their id. */
interface Records {
  instance: Holder;
  worker: Held;
  abilities: Abilities;
}

export function recordId(type: keyof Records, name: string): string {
  return `${type} ${name}`;
}

/** One queue during a step: what has been read of it, and what the step has done to that. */
export class LockedQueue {
  readonly state: QueueState;
  readonly lines = new Map<string, Line>();
  /** By `keyOfTask`, the tasks that are to be stored. */
  readonly arrivals = new Map<
    string,
    Omit<QueuedTask, 'worker'> & Pick<Arrival, 'parsed'> & { worker: string | null }
  >();
  /** The same of the tasks that this step has leased. */
  readonly leased = new Set<string>();
  /** The records that were due, and that this step has dealt with. */
  readonly woken = new Set<string>();
  private readonly stored = new Map<string, QueueRecord | undefined>();
  private readonly others = new Map<string, unknown>();

  constructor(
    readonly tables: QueueTables,
    readonly name: string,
    readonly status: QueueStatus | undefined,
    readonly now: number,
  ) {
    this.state = status ? JSON.parse(status.state) : newState();
  }

  /** With a loan it reads its lenders. */
  *load(ids: Iterable<string>): Steps {
    const wanted = new Set<string>();
    for (const id of ids) {
      if (this.stored.has(id)) continue;
      wanted.add(id);
      for (const lender of lendersIn(id) ?? []) if (lender !== null) wanted.add(recordId('instance', lender));
    }
    const unread = [...wanted].filter((id) => !this.stored.has(id));
    if (unread.length === 0) return;
    const found = this.status ? yield* read(this.tables.records(this.name, unread)) : [];
    for (const [index, id] of unread.entries()) {
      const record = found[index];
      const state = record?.state ? JSON.parse(record.state) : undefined;
      this.stored.set(id, record);
      if (id.startsWith('key ') || id.startsWith('loan ')) this.lines.set(id, new Line(id, state));
      else this.others.set(id, state);
    }
  }

  /** It must have been loaded, as must all that follow. */
  line(id: string): Line {
    const line = this.lines.get(id);
    if (!line) throw new Error(`The record ${id} of the queue ${this.name} was not read`);
    return line;
  }

  get<Type extends keyof Records>(type: Type, name: string): Records[Type] | undefined {
    return this.others.get(recordId(type, name)) as Records[Type] | undefined;
  }

  set<Type extends keyof Records>(type: Type, name: string, value: Records[Type] | undefined): void {
    this.others.set(recordId(type, name), value);
  }

  nextNumber(): number {
    return ++this.state.counter;
  }

  /** Writes what has changed. A queue that nothing uses any more is deleted. */
  write(): void {
    const { name, state, status } = this;
    const records: QueueRecord[] = [];
    const removedLanes: LaneRow[] = [];
    const addedLanes: LaneRow[] = [];
    const note = (id: string, value: unknown, wakeAt: number | null): boolean => {
      const before = this.stored.get(id);
      const json = value === undefined ? null : JSON.stringify(value);
      const isSame = json === (before?.state ?? null) && wakeAt === (before?.wakeAt ?? null);
      if (!isSame) records.push({ id, state: json, wakeAt });
      return !isSame;
    };
    for (const [id, value] of this.others) note(id, value, null);
    const isLeased = (task: WaitingTask): boolean => this.leased.has(keyOfTask(task));
    for (const [id, line] of this.lines) {
      const next = line.settle(state.settings.perKey, this.now, isLeased);
      const wakeAt = this.missedWake(line) ?? next;
      if (!note(id, line.isEmpty ? undefined : line.state, wakeAt)) continue;
      state.lines += Number(!line.isEmpty) - Number(this.stored.get(id) !== undefined);
      state.waitingLines += Number(line.state.lanes.length > 0) - Number(line.wasWaiting);
      const rows = line.rows();
      removedLanes.push(...without(line.storedRows, rows));
      addedLanes.push(...without(rows, line.storedRows));
    }

    const hasChanged = records.length + this.arrivals.size > 0 || JSON.stringify(state) !== status?.state;
    if (hasChanged) state.revision++;
    const json = this.isUnused ? null : hasChanged ? JSON.stringify(state) : undefined;
    this.tables.write({ name, state: json, records, removedLanes, addedLanes, tasks: [...this.arrivals.values()] });
  }

  /** Of many that are due, one may have been read for another reason. The loans that wait for it are still to be opened. */
  private missedWake({ id, lenders, state }: Line): number | undefined {
    const wakeAt = this.stored.get(id)?.wakeAt ?? Number.POSITIVE_INFINITY;
    const holdsLoans = lenders ? !state.isOpen : state.parked.length > 0;
    return holdsLoans && wakeAt <= this.now && !this.woken.has(id) ? wakeAt : undefined;
  }

  private get isUnused(): boolean {
    const { workers, workflows, isPaused, lines, running, starts } = this.state;
    return !isPaused && Object.keys(workers).length + workflows.length + lines + running + starts.length === 0;
  }
}

function without(rows: readonly LaneRow[], others: readonly LaneRow[]): LaneRow[] {
  const isAmong = (row: LaneRow): boolean =>
    others.some((other) => other.turn === row.turn && other.priority === row.priority && isSameKind(other, row));
  return rows.filter((row) => !isAmong(row));
}
