/** The one place that decides an instance's next status, for every engine. */
import { InvalidStatus } from '../data/errors.js';
import type { FinalStatus, Status } from '../data/status.js';
import type { Action } from './engine.js';
import { finished } from './refusals.js';

/** A client's call, or what a worker has found: the run waits for a slot, took a turn, could not be run, is tried again, or ended. */
export type Cause = Action | 'raise' | 'queue' | 'turn' | 'stall' | 'revive' | Exclude<FinalStatus, 'Terminated'>;

export interface Subject {
  readonly id: string;
  readonly status: Status;
  /** Whether its current run has had a turn. */
  readonly hasBegun: boolean;
}

/** `active` is `Running` for a run that has begun, and `Pending` for one that has not. */
type Target = Status | 'active';

const ends = { Completed: 'Completed', Failed: 'Failed', Cancelled: 'Cancelled' } as const;
const worker = { queue: 'Pending', turn: 'Running', stall: 'Stalled', ...ends } as const;
const stops = { suspend: 'Suspended', terminate: 'Terminated' } as const;

/** A cause that a status does not list is refused. A cancelled run stays active until it has unwound. */
const transitions: Readonly<Record<Status, Partial<Record<Cause, Target>>>> = {
  Pending: { raise: 'Pending', resume: 'Pending', cancel: 'Pending', ...stops, ...worker },
  Running: { raise: 'Running', resume: 'Running', cancel: 'Running', ...stops, ...worker },
  Suspended: { raise: 'Suspended', resume: 'active', cancel: 'active', ...stops, Cancelled: 'Cancelled' },
  Stalled: { raise: 'Stalled', resume: 'Stalled', cancel: 'Stalled', revive: 'active', ...stops, ...worker },
  Completed: { purge: 'Completed' },
  Failed: { purge: 'Failed', retry: 'Running' },
  Cancelled: { purge: 'Cancelled' },
  Terminated: { purge: 'Terminated' },
};

export function allows(status: Status, cause: Cause): boolean {
  return transitions[status][cause] !== undefined;
}

/** Whether the cause is allowed, and gives another status. */
export function changes(status: Status, cause: Cause): boolean {
  return allows(status, cause) && transitions[status][cause] !== status;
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
  if (cause === 'retry') return new InvalidStatus(`${subject}. Only a Failed one can be retried`);
  return finished({ id, status });
}
