/** Running a finished instance again under its id. The earlier run moves aside, where it can do nothing more. */
import { context } from '@opentelemetry/api';
import type { RestartRequest } from '../../client/engine.js';
import { isNamedBy, notFound } from '../../client/refusals.js';
import type { Contract, Signature } from '../../data/declarations.js';
import { InvalidData, InvalidStatus } from '../../data/errors.js';
import type { Json } from '../../data/json.js';
import type { Batch, Job } from '../batch/batch.js';
import { setCaller } from '../instance/callers.js';
import type { Instance } from '../instance/instance.js';
import { entryAtStart, requestSlot } from '../queues/instance-slot.js';
import { owesUndo } from './clean-up.js';
import { replace } from './replacement.js';

export function restartJob([newest]: Contract, request: RestartRequest): Job {
  const { id, by } = request;
  const ref = { id, workflow: newest.name };
  const caller = context.active();
  return {
    id,
    async run(batch) {
      const earlier = batch.get(id);
      if (!earlier || !isNamedBy(earlier.row, ref)) throw notFound(ref);
      earlier.check('restart');
      const family = await checkFamily(batch, earlier);
      const input = request.input === undefined ? await earlierInput(batch, earlier, newest) : request.input;
      const entry = entryAtStart(newest, input);

      // To retry any of them would do a second time what the new run does.
      for (const { details } of family) Object.assign(details, { retryable: undefined, isRestarted: true });
      // It stays the detached child of its step, so that a retry of the parent does not start a third.
      const { parentId } = earlier.row;
      const link = earlier.details.parent;
      const parent = parentId !== null && link ? { id: parentId, link } : undefined;
      const instance = await replace(batch, earlier, { ...ref, input, caller, parent }, 'restart');
      instance.details.restartOf = { id: earlier.id, run: earlier.firstRunId };
      setCaller(instance.details, 'restart', by);
      if (!entry) return;
      requestSlot(batch, instance, entry);
      batch.awake.delete(instance);
    },
  };
}

/** Gives the instance and all that are attached below it. */
async function checkFamily(batch: Batch, root: Instance): Promise<Instance[]> {
  const refusal = (reason: string): Error =>
    new InvalidStatus(`Instance ${JSON.stringify(root.id)} cannot be restarted: ${reason}`);
  const { parent, startedAs } = root.details;
  if (parent && !parent.detached) {
    throw refusal(`it is a step of ${JSON.stringify(root.row.parentId)}. Retry or restart that`);
  }
  if (startedAs !== undefined) throw refusal(`another has taken its id, ${JSON.stringify(startedAs)}`);
  const family = [root];
  for (const member of family) {
    const subject = member === root ? 'it' : `its child ${JSON.stringify(member.id)}`;
    if (!member.isFinished) throw refusal(`${subject} is ${member.row.status}`);
    // A retry does not make an undo whose failure the workflow has handled, and gone on from.
    const { failure } = member.details;
    if (failure ? failure.owesUndos : await owesUndo(batch, member))
      throw refusal(`${subject} still owes an undo, which a retry makes`);
    for (const child of await batch.attachedChildren(member)) family.push(child);
  }
  return family;
}

/** An input that only a frozen version takes would run old code without a word. */
async function earlierInput(batch: Batch, earlier: Instance, newest: Signature): Promise<Json> {
  if (!newest.input) return null;
  const input = await batch.wholeInputOf(earlier);
  const problem = newest.input.problem(input);
  if (problem === undefined) return input;
  const subject = `The input of ${JSON.stringify(earlier.id)} does not fit version ${newest.version} of ${newest.name}`;
  throw new InvalidData(`${subject}: ${problem}. Give restart an input`);
}
