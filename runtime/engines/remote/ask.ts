import { autoRequestId } from '../../client/calls/protocol.js';
import type { AskRequest, RequestAnswer } from '../../client/engine.js';
import { quote } from '../../client/options.js';
import { withTimeLimit } from '../../client/time-limit.js';
import type { RemoteCalls } from './calls.js';
import { RemoteError } from './errors.js';

export interface RemoteAsk extends Omit<AskRequest, 'data' | 'orStart'> {
  readonly workflow?: string | undefined;
  readonly data: unknown;
  readonly orStart?: unknown;
}

/** Later changes of the instance keep their order by waiting for the first answer, so that must come soon. */
const firstWait = 100;
/** How long past the timeout the server may take to say what became of the request. */
const grace = 5000;

/** Repeats the call under one `requestId` until the server has an answer. It never makes one up. */
export async function askUntilAnswered(
  calls: RemoteCalls,
  { name, data, requestId = autoRequestId(), timeout, ...target }: RemoteAsk,
  signal?: AbortSignal,
): Promise<RequestAnswer> {
  const request = { ...target, request: name, input: data, requestId };
  const deadline = performance.now() + timeout;
  const atEachAttempt = (): { timeout: number } => ({ timeout: Math.max(0, Math.ceil(deadline - performance.now())) });
  const reason = (): Error => new RemoteError('The server has not answered in time');
  try {
    return await withTimeLimit({ millis: timeout + grace, reason, signal }, async (limited) => {
      const options = { signal: limited, isPatient: true, atEachAttempt };
      let answer = await calls.ask({ ...request, wait: firstWait }, options);
      while (!('status' in answer)) answer = await calls.ask(request, { ...options, isAlone: true, isRepeat: true });
      return answer;
    });
  } catch (cause) {
    if (!(cause instanceof RemoteError) || (cause.status ?? 500) < 500) throw cause;
    const remedy = `may or may not have been taken: to find out, ask again with the requestId ${quote(requestId)}`;
    throw new RemoteError(`${cause.message}. The request ${name} ${remedy}`, cause.status, { cause });
  }
}
