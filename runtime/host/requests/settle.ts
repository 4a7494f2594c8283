/** How a request gets its answer: from its instance's turns, by a withdrawal, or from the instance's end. */
import type { InstanceResult, RequestAnswer } from '../../client/engine.js';
import type { Answer, EventRaised, RequestHeader } from '../../core/history.js';
import { isPast, lastsUntil } from '../../core/withdrawals.js';
import type { Json } from '../../data/json.js';
import type { ErrorRecord } from '../../data/status.js';
import { StoreError } from '../../stores/store-error.js';
import type { Batch, RequestEvent } from '../batch/batch.js';
import type { Message } from '../instance/inbox.js';
import type { Instance } from '../instance/instance.js';
import { requestsOf } from './batch-requests.js';
import type { StoredRequest } from './record.js';

export const notTaken: RequestAnswer = { status: 'TimedOut', taken: false };

/** Brings the records up to date with the batch's turns. It must come before any of them is read. */
export async function settleRequests(batch: Batch): Promise<void> {
  const events = batch.requestEvents.splice(0);
  const dropped = new Map<Instance, Set<string>>();
  const requests = requestsOf(batch);
  for (const { instance, request } of events) requests.want(instance.id, request);
  for (const { instance, request: id, event } of events) {
    if (event.type === 'RequestWithdrawn') dropped.set(instance, (dropped.get(instance) ?? new Set<string>()).add(id));
    const request = requests.peek(instance.id, id) ?? (await requests.read(instance.id, id));
    // A caller stores its own timeout. To do it here as well would make the two commits conflict at every deadline.
    if (!request || (event.type === 'RequestWithdrawn' && !request.asker)) continue;
    if (!request.answer) await store(batch, instance.id, Object.assign(request, effectOf(event)));
    else if (!request.taken && effectOf(event).taken) {
      throw new StoreError('conflict', 'A request was withdrawn while a turn took it.');
    }
  }
  for (const [{ details }, ids] of dropped) {
    if (details.withdrawn?.ids)
      details.withdrawn = { ...details.withdrawn, ids: details.withdrawn.ids.filter((id) => !ids.has(id)) };
  }
}

/**
 * After `retry()` a step goes on with its request, unless that has failed: it then makes another, under the next id. Gives
 * the first id that is free, or whose request has not failed.
 */
export async function lastRequest(
  batch: Batch,
  to: string,
  first: string,
): Promise<{ id: string; request: StoredRequest | undefined }> {
  await settleRequests(batch);
  for (let id = first; ; id += '+') {
    const request = await requestsOf(batch).read(to, id);
    if (!request?.answer || request.answer.status === 'Replied') return { id, request };
  }
}

function effectOf(event: RequestEvent): Partial<StoredRequest> {
  if (event.type === 'RequestWithdrawn') return { answer: notTaken };
  if (event.type === 'EventTaken' || event.type === 'EventHandled') return { taken: true };
  if ('output' in event) return { answer: { status: 'Replied', output: event.output }, isReply: true };
  const answer = { status: 'Failed', error: event.error, taken: true } as const;
  return event.type === 'RequestAnswered' ? { answer, isReply: true } : { answer };
}

/** The request must be neither taken nor answered. No turn that is committed after this takes it. */
export async function withdraw(batch: Batch, instance: Instance, request: StoredRequest): Promise<void> {
  bar(batch, instance, [request.header]);
  // Its turn drops the request, which would count as unread until then.
  batch.wake(instance);
  await store(batch, instance.id, { ...request, answer: notTaken });
}

/**
 * Fails the requests of an instance that has ended. Of its unread events `withOrStart`, it gives those that go on to the
 * next instance: all but the requests that were withdrawn.
 */
export async function closeRequests(
  batch: Batch,
  instance: Instance,
  result: InstanceResult,
  withOrStart: readonly Message<EventRaised>[],
): Promise<Message<EventRaised>[]> {
  await settleRequests(batch);
  const mayGoOn = new Set(withOrStart.map(({ input }) => input.request?.id));
  const error = result.status === 'Completed' ? completed : result.error;
  const forwarded = new Set<string>();
  const untaken: RequestHeader[] = [];
  for (const request of await requestsOf(batch).unanswered(instance.id)) {
    const { header, taken = false } = request;
    const isLate = !taken && (isPast(header, batch.now) || lastsUntil(header, instance.details.withdrawn?.until));
    if (!taken && !isLate && mayGoOn.has(header.id)) forwarded.add(header.id);
    else {
      if (!taken) untaken.push(header);
      await store(batch, instance.id, { ...request, answer: isLate ? notTaken : { status: 'Failed', error, taken } });
    }
  }
  if (instance.isRetryable) bar(batch, instance, untaken);
  return withOrStart.filter(({ input: { request } }) => !request || forwarded.has(request.id));
}

const completed: ErrorRecord = {
  name: 'Completed',
  message: 'The instance completed before it replied',
  step: '',
  data: null,
};

/** What the step `ask` is given. */
export function answerToStep(key: string, { name, answer = notTaken, isReply }: Omit<StoredRequest, 'header'>): Answer {
  if (answer.status === 'Replied') return { type: 'AskAnswered', key, output: answer.output };
  const error = answer.status === 'Failed' ? answer.error : withdrawn;
  if (isReply) return { type: 'AskFailed', key, error: { name: error.name, message: error.message, data: error.data } };
  const message = `The request ${name} failed with ${error.name}${error.message && `: ${error.message}`}`;
  return { type: 'AskFailed', key, error: { name: 'RequestFailed', message, data: { error, taken: answer.taken } } };
}

const withdrawn: ErrorRecord<string, Json> = {
  name: 'Timeout',
  message: 'It was withdrawn before it was taken',
  step: '',
  data: null,
};

/** Those that are past their time need no entry each, so that an outage cannot make the row large. */
function bar({ now }: Batch, { details }: Instance, headers: readonly RequestHeader[]): void {
  let { serial = 0, until } = details.withdrawn ?? {};
  const ids: string[] = [];
  for (const header of headers) {
    if (lastsUntil(header, until)) continue;
    if (lastsUntil(header, now)) until = header.until;
    else ids.push(header.id);
  }
  if (ids.length === 0 && until === details.withdrawn?.until) return;
  details.withdrawn = { serial: serial + 1, until, ids: [...(details.withdrawn?.ids ?? []), ...ids] };
}

/** Tells whoever waits, if it has an answer. */
async function store(batch: Batch, instance: string, request: StoredRequest): Promise<void> {
  requestsOf(batch).write(instance, request);
  const { header, answer, asker } = request;
  if (!answer) return;
  if (!asker) return batch.afterCommit(() => batch.environment.askers?.settle(instance, header.id, answer));
  const waiting = await batch.running(asker.id, asker.runId);
  if (waiting) batch.post(waiting, answerToStep(asker.key, request));
}
