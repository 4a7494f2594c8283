/** The calls that take a failed or held instance on. None of them needs a workflow's code. */
import { leftToParent } from '../../client/bulk/condition.js';
import type { InstanceRef, RescueRequest, RetryRequest, SupplyRequest } from '../../client/engine.js';
import { quote } from '../../client/options.js';
import { isNamedBy, notFound } from '../../client/refusals.js';
import type { Answer, Rescue } from '../../core/history.js';
import { toPayload } from '../../data/data-type.js';
import type { Contract } from '../../data/declarations.js';
import { InvalidData, InvalidStatus } from '../../data/errors.js';
import type { Batch, Job } from '../batch/batch.js';
import { retry } from '../calls/lifecycle.js';
import { isUndoDue } from '../instance/details.js';
import { everyHold } from '../instance/holds.js';
import type { Instance } from '../instance/instance.js';
import { heldSteps, listOf, type NamedStep, named } from './holds.js';

export interface RescueJob extends Job {
  /** Once it has run: see `Retrying`. */
  undos: readonly string[];
}

export function retryJob(request: RetryRequest): RescueJob {
  const { from, by } = request;
  return rescueJob(request, 'retry', async (batch, instance) => {
    if (request.only) await checkParentsWait(batch, instance);
    const undos = from === undefined ? [] : undosFrom(instance, from);
    if (instance.row.status === 'Failed') await retry(batch, instance, { from, by });
    else
      release(
        batch,
        instance,
        everyHold,
        from === undefined ? { type: 'HoldsRetried', by } : { type: 'GoingBack', from, by },
      );
    return undos;
  });
}

export function supplyJob(contract: Contract, request: SupplyRequest): RescueJob {
  return rescueJob(request, 'supply', async (batch, instance) => {
    const { row, details } = instance;
    const { by } = request;
    const isFailed = row.status === 'Failed';
    const steps = isFailed ? [details.failure?.call ?? []].flat() : await heldSteps(batch, instance);
    if (steps.length === 0) throw refusal(instance, 'did not fail in a call, so there is no result to supply');
    const found = named(steps, request.step, isFailed ? 'the call that failed' : 'held');
    const [{ step, key }] = found as [NamedStep];
    if (found.length > 1) throw ambiguous(found.map((each) => each.key));

    const signatures = contract.filter(({ version }) => version === row.version);
    if (signatures.length === 0) throw new InvalidData(`This build has no version ${row.version} of ${row.workflow}`);
    const call = signatures
      .map(({ calls = {} }) => (Object.hasOwn(calls, step) ? calls[step] : undefined))
      .find(Boolean);
    if (!call) throw refusal(instance, `is held at ${quote(step)}, which is no call. Use retry or giveUp`);
    const output = toPayload(call.output, request.output, `The result of ${step}`, batch.environment.limits);
    if (isFailed) await retry(batch, instance, { supplies: key, output, by });
    else
      release(
        batch,
        instance,
        key,
        { type: 'OutputSupplied', key, output, by },
        steps.filter((each) => each.key !== key),
      );
    return [];
  });
}

export function giveUpJob(request: RescueRequest): RescueJob {
  return rescueJob(request, 'giveUp', async (batch, instance) => {
    const steps = await heldSteps(batch, instance);
    const found = new Set(named(steps, request.step, 'held'));
    const ids = [...new Set([...found].map(({ step }) => step))];
    if (ids.length > 1) throw ambiguous(ids);
    const [{ step, key }] = [...found] as [NamedStep];
    const which = found.size === 1 ? key : step;
    const left = steps.filter((each) => !found.has(each));
    release(batch, instance, which, { type: 'GivenUp', which, by: request.by }, left);
    return [];
  });
}

function rescueJob(
  ref: InstanceRef,
  action: 'retry' | 'supply' | 'giveUp',
  act: (batch: Batch, instance: Instance) => Promise<readonly string[]>,
): RescueJob {
  return {
    id: ref.id,
    undos: [],
    async run(batch) {
      const instance = batch.get(ref.id);
      if (!instance || !isNamedBy(instance.row, ref)) throw notFound(ref);
      instance.check(action);
      if (instance.isFinished && !instance.isRetryable) {
        const reason = instance.details.isRestarted ? 'it has been restarted' : 'its parent has made another attempt';
        throw refusal(instance, `cannot be retried: ${reason} since it failed`);
      }
      this.undos = await act(batch, instance);
    },
  };
}

/**
 * Among many, nobody has looked at this one. A parent may have had its work done in another way, or have undone what
 * that work relies on.
 */
async function checkParentsWait(batch: Batch, child: Instance): Promise<void> {
  const { error } = child.details;
  if (!child.isFinished || isUndoDue(child.details)) return;
  for (let { row, details } = child; details.parent && !details.parent.detached && row.parentId !== null; ) {
    await batch.load([row.parentId]);
    const parent = batch.get(row.parentId);
    const above = parent?.row.runId === details.parent.runId ? parent.details : undefined;
    const waits =
      parent?.isRetryable && above?.retryable && !isUndoDue(above) && above.error?.message === error?.message;
    if (!waits) throw leftToParent(child.id);
    ({ row, details } = parent);
  }
}

/** The steps whose armed undos it passes to go back to `from`. Those of a failed instance have run already. */
function undosFrom(instance: Instance, from: string): readonly string[] {
  const { progress, failure, held } = instance.details;
  const isFailed = instance.row.status === 'Failed';
  if (isFailed && isUndoDue(instance.details))
    throw refusal(instance, 'has an undo that failed. A retry with no `from` makes that first');
  const reached = (progress?.reached ?? []).filter((step) => !failure?.cleanUpSteps?.includes(step));
  const ways = new Map(isFailed ? reached.map((step) => [step, []]) : held?.ways);
  const undos = ways.get(from);
  if (undos) return undos;
  if (!isFailed && ways.size === 0)
    throw refusal(instance, 'is held in its clean-up, and cannot go back before that has ended');
  throw new InvalidData(
    `from must be a step that came before, and ${quote(from)} is none of ${listOf([...ways.keys()].reverse())}`,
  );
}

/** The row shows at once what will be `left` of its holds, so that no second call is accepted for the same one. */
function release(
  batch: Batch,
  instance: Instance,
  name: string,
  input: Rescue | Answer,
  left: readonly NamedStep[] = [],
): void {
  const { details } = instance;
  const keys = new Set(left.map(({ key }) => key));
  details.rescued = [...(details.rescued ?? []), name];
  details.waitingFor = details.waitingFor?.filter(({ kind, key = '' }) => kind !== 'held' || keys.has(key));
  // The ways back are worked out again in its turn.
  details.held = left.length > 0 ? { count: left.length, ways: details.held?.ways ?? [] } : undefined;
  if (left.length === 0) {
    instance.transition('retry');
    details.error = undefined;
  }
  batch.post(instance, input);
}

function refusal({ id }: Instance, reason: string): InvalidStatus {
  return new InvalidStatus(`Instance ${JSON.stringify(id)} ${reason}`);
}

function ambiguous(names: readonly string[]): InvalidData {
  return new InvalidData(`Several steps are held: ${listOf(names)}. Name one as the step`);
}
