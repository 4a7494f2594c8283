import type { InstanceAction } from '../../client/engine.js';
import { actionsOf } from '../../client/transitions.js';
import type { Status } from '../../data/status.js';
import type { Details } from './details.js';

/** The calls that would be accepted now. */
export function acceptedActions(status: Status, details: Details): InstanceAction[] {
  return actionsOf(
    status,
    (action) =>
      (action === 'retry' && !details.retryable) ||
      action === 'supply' ||
      (action === 'restart' && !mayRestart(details)),
  );
}

function mayRestart({ parent, startedAs, error }: Details): boolean {
  return (!parent || parent.detached === true) && startedAs === undefined && error?.name !== 'CompensationFailed';
}
