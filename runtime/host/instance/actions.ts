import type { InstanceAction } from '../../client/engine.js';
import { actionsOf } from '../../client/transitions.js';
import type { Status } from '../../data/status.js';
import { type Details, isRetryable, isUndoDue } from './details.js';

/** The calls that would be accepted now. */
export function acceptedActions(status: Status, details: Details): InstanceAction[] {
  const isOver = status === 'Failed' && !isRetryable({ status }, details);
  return actionsOf(
    status,
    (action) =>
      (action === 'retry' && isOver) ||
      (action === 'supply' && (isOver || !hasCallToSupply(status, details))) ||
      (action === 'restart' && !mayRestart(details)),
  );
}

function hasCallToSupply(status: Status, { failure, waitingFor = [] }: Details): boolean {
  if (status === 'Failed') return failure?.call !== undefined;
  return waitingFor.some(({ kind, name }) => kind === 'held' && name !== undefined);
}

function mayRestart(details: Details): boolean {
  const { parent, startedAs } = details;
  return (!parent || parent.detached === true) && startedAs === undefined && !isUndoDue(details);
}
