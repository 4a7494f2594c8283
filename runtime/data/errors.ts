import { brand } from './brand.js';
import { causesInLine } from './causes.js';
import type { ErrorRecord, Status } from './status.js';

/** A start met an id that is taken. */
export class InstanceExists extends Error {
  override readonly name = 'InstanceExists';
}
brand(InstanceExists, 'InstanceExists');

/** No instance of this workflow has the id. */
export class InstanceNotFound extends Error {
  override readonly name = 'InstanceNotFound';
}
brand(InstanceNotFound, 'InstanceNotFound');

/** The instance has ended, and takes no more changes. */
export class InstanceFinished extends Error {
  override readonly name = 'InstanceFinished';
}
brand(InstanceFinished, 'InstanceFinished');

/** A value is not JSON, or does not fit its declared type. */
export class InvalidData extends Error {
  override readonly name = 'InvalidData';
}
brand(InvalidData, 'InvalidData');

/** The instance's status does not allow the call. */
export class InvalidStatus extends Error {
  override readonly name = 'InvalidStatus';
}
brand(InvalidStatus, 'InvalidStatus');

/** One of the engine's `limits` was passed. */
export class LimitExceeded extends Error {
  override readonly name = 'LimitExceeded';
}
brand(LimitExceeded, 'LimitExceeded');

/** `result()` ran out of time. The instance goes on. */
export class ResultTimeout extends Error {
  override readonly name = 'ResultTimeout';
}
brand(ResultTimeout, 'ResultTimeout');

/** The instance ended without an output. */
export class WorkflowFailed extends Error {
  override readonly name = 'WorkflowFailed';
  readonly status: Extract<Status, 'Failed' | 'Cancelled' | 'Terminated'>;
  /** Why it failed. After `cancel` or `terminate`, the name is the status and the message is the reason. */
  readonly error: ErrorRecord;

  constructor(id: string, status: WorkflowFailed['status'], error: ErrorRecord) {
    const cause = status === 'Failed' ? `failed with ${error.name}` : `was ${status.toLowerCase()}`;
    super(
      `Instance ${JSON.stringify(id)} ${cause}${error.message ? `: ${error.message}` : ''}${causesInLine(error.cause)}`,
    );
    this.status = status;
    this.error = error;
  }
}
brand(WorkflowFailed, 'WorkflowFailed');
