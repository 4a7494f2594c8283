/** Finding out what a call would do, by running its job in a batch that is never committed. */
import type { Published } from '../../client/engine.js';
import type { Contract } from '../../data/declarations.js';
import type { Outbox } from '../../stores/outbox.js';
import { Batch, type Effect, type Job } from '../batch/batch.js';
import { readTopics, runJobs } from '../batch/run-jobs.js';
import { Encoder } from '../blobs/encoder.js';
import type { Environment } from '../environment.js';
import type { Instance } from '../instance/instance.js';
import { entryAtStart } from '../queues/instance-slot.js';
import { committedJobs } from './apply.js';
import { type Call, jobOf } from './call.js';

export interface Trial {
  readonly batch: Batch;
  /** What had the id before the call, and what has it afterwards. */
  readonly holder: Instance | undefined;
  readonly instance: Instance | undefined;
  /** It is a repeat, or a start that uses the instance which is there. */
  readonly changesNothing: boolean;
  readonly effects: readonly Effect[];
  readonly published: Published | undefined;
}

/** A blob is shared, so a transaction that added or used one would hold up others. */
class InlineEncoder extends Encoder {
  override value(value: unknown): string {
    return JSON.stringify(value);
  }

  override record(record: object): string {
    return JSON.stringify(record);
  }
}

export interface TrialRequest {
  readonly contract: Contract;
  readonly call: Call;
  /** The transaction's own calls so far. */
  readonly earlier: readonly Job[];
  /** Whether an id that is almost surely free need not be read. */
  readonly mayAssume: boolean;
}

/** Throws the call's refusal. It reads on the engine's connections, so it sees all that is committed by now. */
export async function tryCall(environment: Environment, outbox: Outbox, request: TrialRequest): Promise<Trial> {
  const { contract, call, earlier, mayAssume } = request;
  const batch = new Batch(environment, await (await outbox.open()).begin(), 'optimistic', () => undefined);
  Object.assign(batch.blobs, { encoder: new InlineEncoder(environment.blobs.cache) });
  let published: Published | undefined;
  // A queue's row is locked by whoever joins it, so that is left to a worker.
  const unqueued = contract.map((signature) => ({ ...signature, queue: undefined })) as unknown as Contract;
  const job = jobOf(unqueued, call, (outcome) => {
    published = outcome;
  });
  const { id = '' } = job;
  const jobs = [...earlier, job];

  let committed: Job[] = [];
  if (job.expectsNew && mayAssume && earlier.length === 0) batch.assume(id, undefined);
  else {
    if (job.id === undefined) await readTopics(batch, jobs);
    else await batch.read([id]);
    if (outbox.isInUse) committed = await committedJobs(batch, outbox, jobs, true);
  }

  let before = { holder: batch.get(id), messages: 0, effects: 0 };
  const look: Job = {
    async run() {
      before = { holder: batch.get(id), messages: batch.get(id)?.inbox.length ?? 0, effects: batch.effects.length };
    },
  };
  const refusal = (await runJobs(batch, [...committed, ...earlier, look, job])).get(job);
  if (refusal) throw refusal;

  const { holder, messages } = before;
  const instance = batch.get(id);
  const effects = batch.effects.slice(before.effects);
  if (call.kind === 'publish') for (const { run } of effects) run();
  // For its refusal of a key that cannot be worked out.
  else if (instance !== holder) entryAtStart(contract[0], instance?.input ?? null);
  const changesNothing = instance !== undefined && instance === holder && instance.inbox.length === messages;
  return { batch, holder, instance, changesNothing, effects, published };
}
