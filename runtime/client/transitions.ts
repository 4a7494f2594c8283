/** The one place that decides an instance's next status, for every engine. */
import { InvalidStatus } from '../data/errors.js';
import type { FinalStatus, Status } from '../data/status.js';
import { type InstanceAction, instanceActions } from './engine.js';
import { finished } from './refusals.js';

/** What a worker has found: the run waits for a slot, took a turn, has a held step, could not be run, or is tried again. */
type Finding = 'queue' | 'turn' | 'hold' | 'stall' | 'revive';

/** A client's call, a worker's finding, or the run's end. */
export type Cause = InstanceAction | Finding | Exclude<FinalStatus, 'Terminated'>;

export interface Subject {
  readonly id: string;
  readonly status: Status;
  /** Whether its current run has had a turn. */
  readonly hasBegun: boolean;
}

/** `active` is `Running` for a run that has begun, and `Pending` for one that has not. */
type Target = Status | 'active';

const ends = { Completed: 'Completed', Failed: 'Failed', Cancelled: 'Cancelled' } as const;
const worker = { queue: 'Pending', turn: 'Running', hold: 'Held', stall: 'Stalled', ...ends } as const;
const stops = { suspend: 'Suspended', terminate: 'Terminated' } as const;
const rescues = { retry: 'Running', supply: 'Running', giveUp: 'Running' } as const;

/** A cause that a status does not list is refused. A cancelled run stays active until it has unwound. */
const transitions: Readonly<Record<Status, Partial<Record<Cause, Target>>>> = {
  Pending: { raise: 'Pending', resume: 'Pending', cancel: 'Pending', ...stops, ...worker },
  Running: { raise: 'Running', resume: 'Running', cancel: 'Running', ...stops, ...worker },
  Held: { raise: 'Held', resume: 'Held', cancel: 'Running', ...rescues, ...stops, ...worker },
  Suspended: { raise: 'Suspended', resume: 'active', cancel: 'active', ...stops, Cancelled: 'Cancelled' },
  Stalled: { raise: 'Stalled', resume: 'Stalled', cancel: 'Stalled', revive: 'active', ...stops, ...worker },
  Completed: { purge: 'Completed', restart: 'Completed' },
  Failed: { purge: 'Failed', restart: 'Failed', retry: 'Running', supply: 'Running' },
  // A child that was stopped goes on when its parent does.
  Cancelled: { purge: 'Cancelled', restart: 'Cancelled', revive: 'active' },
  Terminated: { purge: 'Terminated', restart: 'Terminated', revive: 'active' },
};

export function allows(status: Status, cause: Cause): boolean {
  return transitions[status][cause] !== undefined;
}

/** Whether the cause is allowed, and gives another status. */
export function changes(status: Status, cause: Cause): boolean {
  return allows(status, cause) && transitions[status][cause] !== status;
}

/** The calls that the status allows, less those that the engine or this instance would refuse. */
export function actionsOf(status: Status, isRefused: (action: InstanceAction) => boolean): InstanceAction[] {
  return instanceActions.filter((action) => allows(status, action) && !isRefused(action));
}

/** Throws the refusal that a caller gets. */
export function nextStatus({ id, status, hasBegun }: Subject, cause: Cause): Status {
  const target = transitions[status][cause];
  if (target === 'active') return hasBegun ? 'Running' : 'Pending';
  if (target) return target;
  throw refusalOf({ id, status }, cause);
}

/** The error for a cause that the status does not allow. */
export function refusalOf({ id, status }: Omit<Subject, 'hasBegun'>, cause: Cause): Error {
  const subject = `Instance ${JSON.stringify(id)} is ${status}`;
  if (cause === 'purge') return new InvalidStatus(`${subject}. Only one that has ended can be purged`);
  if (cause === 'restart') return new InvalidStatus(`${subject}. Only one that has ended can be restarted`);
  if (cause === 'retry') return new InvalidStatus(`${subject}. Only a Failed or Held one can be retried`);
  if (cause === 'supply') return new InvalidStatus(`${subject}. Only a Failed or Held one has a call to supply`);
  if (cause === 'giveUp') return new InvalidStatus(`${subject}. Only a Held one has a step to give up`);
  return finished({ id, status });
}
