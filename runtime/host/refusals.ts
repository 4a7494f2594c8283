import type { InstanceRef } from '../client/engine.js';
import {
  InstanceExists,
  InstanceFinished,
  InstanceNotFound,
  InvalidData,
  InvalidStatus,
  LimitExceeded,
} from '../data/errors.js';
import type { InstanceRow } from '../stores/store.js';

const refusals = [InstanceExists, InstanceFinished, InstanceNotFound, InvalidData, InvalidStatus, LimitExceeded];

/** A refusal is thrown before anything has been changed, so the rest of its tick goes on. */
export function isRefusal(error: unknown): error is Error {
  return refusals.some((refusal) => error instanceof refusal);
}

export function isNamedBy(row: Pick<InstanceRow, 'workflow'>, { workflow }: InstanceRef): boolean {
  return workflow === undefined || workflow === row.workflow;
}

export function notFound({ id, workflow }: InstanceRef): InstanceNotFound {
  return new InstanceNotFound(`There is no instance ${JSON.stringify(id)}${workflow ? ` of ${workflow}` : ''}`);
}

export function taken({ id, workflow, status }: InstanceRow): InstanceExists {
  return new InstanceExists(`The id ${JSON.stringify(id)} is taken by an instance of ${workflow}, which is ${status}`);
}

export function finished({ id, status }: InstanceRow): InstanceFinished {
  return new InstanceFinished(`Instance ${JSON.stringify(id)} has already ended: it is ${status}`);
}
