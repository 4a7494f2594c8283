/** What `retry()` and `terminate()` do to the requests of the step `ask`, found in history without the workflow's code. */
import type { AskScheduled } from '../../core/history.js';
import type { Batch } from '../batch/batch.js';
import type { Instance } from '../instance/instance.js';
import { requestsOf } from './batch-requests.js';
import { lastRequest, withdraw } from './settle.js';

const stops = new Set(['WentBack', 'WorkflowCancelled', 'WorkflowTerminated']);

/**
 * A retried instance goes on with the requests that it held as it failed. A step that asked for one, and is retried as
 * well, must then wait for that one's reply, or else it would have its effect twice.
 */
export async function reopenRequests(batch: Batch, instance: Instance): Promise<void> {
  /** For each request that has had no reply, the `seq` at which it was failed, if it was. */
  const held = new Map<string, number | undefined>();
  for await (const events of batch.historyOf(instance)) {
    for (const event of events) {
      if ('event' in event && event.request !== undefined) held.set(event.request, undefined);
      else if (event.type === 'RequestAnswered' && event.request !== undefined) held.delete(event.request);
      else if (event.type === 'RequestFailed') held.set(event.request, event.seq);
      else if (stops.has(event.type) || (event.type === 'WorkflowFailed' && event.retry !== 'undos')) {
        // How far back a plan will go is not known yet.
        const { seq = 0 } = ('retry' in event && typeof event.retry === 'object' && event.retry) || {};
        for (const [id, failedAt = 0] of held) if (failedAt > seq) held.set(id, undefined);
      }
    }
  }
  const ids = [...held].flatMap(([id, failedAt]) => (failedAt === undefined ? id : []));
  for (const id of ids) requestsOf(batch).want(instance.id, id);
  for (const id of ids) {
    const request = await requestsOf(batch).read(instance.id, id);
    if (request?.asker && !request.isReply) requestsOf(batch).write(instance.id, { ...request, answer: undefined });
  }
}

/** For an instance that has ended without unwinding. */
export async function withdrawAsks(batch: Batch, instance: Instance): Promise<void> {
  const open = new Map<string, Pick<AskScheduled, 'to' | 'request'>>();
  for await (const events of batch.historyOf(instance)) {
    for (const event of events) {
      if (event.type === 'AskScheduled') open.set(event.key, { to: event.to, request: event.request });
      else if (event.type === 'AskAnswered' || event.type === 'AskFailed' || event.type === 'AskAbandoned')
        open.delete(event.key);
    }
  }
  await batch.load([...open.values()].map(({ to }) => to));
  for (const { to, request } of open.values()) requestsOf(batch).want(to, request.id);
  for (const { to, request: header } of open.values()) {
    const { request } = await lastRequest(batch, to, header.id);
    const receiver = batch.get(to);
    if (receiver && request && !request.taken && !request.answer)
      await withdraw(batch, receiver, { ...request, asker: undefined });
  }
}
