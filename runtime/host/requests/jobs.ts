/** What a client's `ask` does in a batch. */
import { context } from '@opentelemetry/api';
import type { AskRequest, RequestAnswer } from '../../client/engine.js';
import { quote } from '../../client/options.js';
import { isPast } from '../../core/withdrawals.js';
import { type Contract, foldEventName } from '../../data/declarations.js';
import { InstanceNotFound, InvalidData } from '../../data/errors.js';
import type { Batch, Job } from '../batch/batch.js';
import { requestsOf } from './batch-requests.js';
import { headerFor, postRequest } from './post.js';
import { notTaken, withdraw } from './settle.js';

const madeUp = /^auto-[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;
const madeUpLifetime = 60 * 60 * 1000;

/** Called after the commit, and before anything that the same batch did later is told. */
export type Report = (state: RequestAnswer | { readonly status: 'Open'; readonly timeLeft: number }) => void;

/** `requestId` is the caller's, or else one that was made for this call. */
export function askJob(contract: Contract, request: AskRequest, requestId: string, report: Report): Job {
  const { id, name, data, orStart, by, timeout } = request;
  const workflow = contract[0].name;
  const caller = context.active();
  const isPrivate = request.requestId === undefined;
  const isMadeUp = isPrivate || madeUp.test(requestId);
  return {
    id,
    prepare: (batch) => requestsOf(batch)[isPrivate ? 'assumeNew' : 'want'](id, requestId),
    async run(batch) {
      const holder = batch.get(id);
      const stored = isPrivate ? undefined : await requestsOf(batch).read(id, requestId);
      const earlier = holder?.row.workflow === workflow || isMadeUp ? stored : undefined;
      if (earlier?.isPurged) throw answerIsGone(id);
      if (earlier && foldEventName(earlier.name) !== foldEventName(name)) {
        throw new InvalidData(`The requestId ${quote(requestId)} has been used for ${earlier.name}, and not ${name}`);
      }
      const until = Math.min(
        (holder?.timeAt(batch.now) ?? batch.now) + Math.ceil(timeout),
        Number.MAX_SAFE_INTEGER - madeUpLifetime,
      );
      if (!earlier) {
        const header = headerFor(holder, { id: requestId, until });
        const expiresAt = isMadeUp ? until + madeUpLifetime : undefined;
        const delivery = { id, name, data, orStart, by, workflow, signatures: contract, caller, request: header };
        await postRequest(batch, delivery, { header, name, expiresAt, isPrivate: isPrivate || undefined });
      }
      const isOver = earlier && !earlier.taken && isPast(earlier.header, batch.now);
      const answer = isOver ? await giveUp(batch, id, requestId) : earlier?.answer;
      batch.afterCommit(() => report(answer ?? { status: 'Open', timeLeft: until - batch.now }));
    },
  };
}

/** At the caller's timeout. */
export function giveUpJob(id: string, requestId: string, report: (answer: RequestAnswer) => void): Job {
  return {
    id,
    prepare: (batch) => requestsOf(batch).want(id, requestId),
    async run(batch) {
      const answer = await giveUp(batch, id, requestId);
      batch.afterCommit(() => report(answer));
    },
  };
}

async function giveUp(batch: Batch, id: string, requestId: string): Promise<RequestAnswer> {
  const request = await requestsOf(batch).read(id, requestId);
  const instance = batch.get(id);
  if (request?.answer) return request.answer;
  if (!request || request.isPurged || !instance) throw answerIsGone(id);
  if (request.taken) return { status: 'TimedOut', taken: true };
  await withdraw(batch, instance, request);
  return notTaken;
}

export function answerIsGone(id: string): InstanceNotFound {
  return new InstanceNotFound(
    `Instance ${JSON.stringify(id)} ended, and was purged or replaced before its answer was read. It may have taken the request`,
  );
}
