/** One action on a group of instances, whose calls are made together so that they share a commit. */
import type { Contract } from '../../data/declarations.js';
import { InvalidData } from '../../data/errors.js';
import { checkInstanceId } from '../../data/instance-id.js';
import { checkValues, type Values } from '../calls/call.js';
import { largestPageSize } from '../calls/protocol.js';
import { calls } from '../calls/table.js';
import type { ChangeRequest, Engine } from '../engine.js';
import { checkFields, checkOptions, checkText } from '../options.js';
import { isRefusal } from '../refusals.js';
import { checkInput, toRaiseRequest } from '../requests.js';
import type { BulkAction, BulkRequest, BulkResult, Target } from './types.js';

/** Which of the parameters of each row are the same for all instances. */
export const optionsOf: Readonly<Record<BulkAction, readonly string[]>> = {
  retry: ['from'],
  giveUp: ['step'],
  restart: ['input'],
  cancel: ['reason'],
  terminate: ['reason'],
  suspend: [],
  resume: [],
  raise: ['event', 'payload', 'eventId'],
  purge: [],
};

/** With no instances, it only checks the request. A fault that is no refusal is thrown once all calls have ended. */
export async function actOnGroup(
  engine: Engine,
  contract: Contract | undefined,
  request: BulkRequest,
): Promise<BulkResult> {
  const { action, instances, options = {}, by, ...filter } = request;
  // A server checks them itself, and the caller may have no build.
  if (engine.bulk) return engine.bulk(request);
  const act = prepare(engine, contract, action, options);
  const outcomes = await Promise.allSettled(
    checkTargets(instances).map(({ id, run }) => act({ id, workflow: filter.workflow, by, only: { run, filter } })),
  );
  let done = 0;
  const refused: Record<string, number> = {};
  for (const outcome of outcomes) {
    if (outcome.status === 'fulfilled') done++;
    else if (isRefusal(outcome.reason)) refused[outcome.reason.name] = (refused[outcome.reason.name] ?? 0) + 1;
    else throw outcome.reason;
  }
  return { done, refused };
}

/** Throws for options that every instance would refuse. */
export function prepare(
  engine: Engine,
  contract: Contract | undefined,
  action: BulkAction,
  options: unknown,
): (instance: ChangeRequest) => Promise<unknown> {
  const { limits } = engine;
  checkOptions(options, action, optionsOf[action]);
  const given = { ...(options as Values), id: 'any' };
  if (action === 'retry') {
    const { from } = checkValues(calls.retry.parameters, given, limits);
    return (instance) => engine.retry({ ...instance, from });
  }
  if (action === 'giveUp') {
    const { step } = checkValues(calls.giveUp.parameters, given, limits);
    return (instance) => engine.giveUp({ ...instance, step });
  }
  if (action !== 'raise' && action !== 'restart') {
    const { reason } = checkValues(calls.cancel.parameters, given, limits);
    return (instance) => engine.control(instance, action, reason);
  }

  if (!contract) throw new InvalidData(`${action} must know the workflow: use the route under /api/workflows`);
  const { input: raw, event: name, payload, eventId }: Values = given;
  if (action === 'restart') {
    const input = raw === undefined ? undefined : checkInput([contract[0]], raw, limits).input;
    return (instance) => engine.restart(contract, { ...instance, input });
  }
  const event = toRaiseRequest(contract, { id: given.id, name, payload }, { eventId }, limits);
  return ({ id, by, only }) => engine.raise(contract, { ...event, id, by, only });
}

function checkTargets(value: unknown): Target[] {
  if (!Array.isArray(value) || value.length > largestPageSize) {
    throw new InvalidData(`instances must be a list of at most ${largestPageSize}`);
  }
  const targets = value.map((item) => {
    const { id, run } = checkFields(item, 'An instance', [
      'id',
      'run',
      'workflow',
      'status',
      'parentRun',
      'isRestarted',
    ]);
    return { id: checkInstanceId(id), run: checkText(run, 'run') };
  });
  if (new Set(targets.map(({ run, id }) => `${run} ${id}`)).size === targets.length) return targets;
  throw new InvalidData('instances names one of them twice');
}
