/** What every engine refuses, in the same words. */
import { fitToType } from '../data/data-type.js';
import { findEvent, type Signature } from '../data/declarations.js';
import {
  InstanceExists,
  InstanceFinished,
  InstanceNotFound,
  InvalidData,
  InvalidStatus,
  LimitExceeded,
} from '../data/errors.js';
import { replayPartOf } from '../data/fingerprint.js';
import type { InstanceRef, InstanceSummary, RaiseRequest } from './engine.js';

type Holder = Pick<InstanceSummary, 'id' | 'workflow' | 'version' | 'status'>;

const refusals = [InstanceExists, InstanceFinished, InstanceNotFound, InvalidData, InvalidStatus, LimitExceeded];

/** A refusal is thrown before anything has been changed, so the rest of its batch goes on. */
export function isRefusal(error: unknown): error is Error {
  return refusals.some((refusal) => error instanceof refusal);
}

export function isNamedBy(row: Pick<Holder, 'workflow'>, { workflow }: InstanceRef): boolean {
  return workflow === undefined || workflow === row.workflow;
}

export function notFound({ id, workflow }: InstanceRef): InstanceNotFound {
  return new InstanceNotFound(`There is no instance ${JSON.stringify(id)}${workflow ? ` of ${workflow}` : ''}`);
}

export function taken({ id, workflow, status }: Holder): InstanceExists {
  return new InstanceExists(`The id ${JSON.stringify(id)} is taken by an instance of ${workflow}, which is ${status}`);
}

export function finished({ id, status }: Pick<Holder, 'id' | 'status'>): InstanceFinished {
  return new InstanceFinished(`Instance ${JSON.stringify(id)} has already ended: it is ${status}`);
}

/**
 * Throws if `signatures` hold the instance's version, and that cannot take the event. It is stored whole, since a
 * later version may be the one to read it.
 */
export function checkFitsVersion(
  { id, workflow, version }: Holder,
  { name, data, request }: Pick<RaiseRequest, 'name' | 'data'> & { readonly request?: unknown },
  signatures: readonly Signature[],
  fingerprint?: string,
): void {
  const signature =
    signatures.find((known) => known.fingerprint && fingerprint?.startsWith(replayPartOf(known.fingerprint))) ??
    signatures.find((known) => known.version === version);
  if (!signature) return;
  const event = findEvent(signature, name);
  const isOfItsKind = event && !event.reply === !request;
  const fitted = isOfItsKind
    ? fitToType(event.payload, data)
    : { problem: `it has no such ${request ? 'request' : 'event'}` };
  if ('value' in fitted) return;
  const pinned = `Instance ${JSON.stringify(id)} runs version ${version} of ${workflow}`;
  throw new InvalidData(`${pinned}, which cannot take this ${name}: ${fitted.problem}`);
}
