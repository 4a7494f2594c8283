/** What an engine's answer to a request means for its caller. */
import { brand } from '../data/brand.js';
import { causesInLine } from '../data/causes.js';
import { formatDuration } from '../data/duration.js';
import type { Json } from '../data/json.js';
import type { ErrorRecord } from '../data/status.js';
import type { AskRequest, RequestAnswer } from './engine.js';
import { quote } from './options.js';

type Asked = Pick<AskRequest, 'id' | 'name' | 'requestId' | 'timeout'>;

/** The reply was a declared error, or the instance failed, was cancelled or ended before it replied. */
export class RequestFailed extends Error {
  override readonly name = 'RequestFailed';

  constructor(
    { id, name }: Pick<Asked, 'id' | 'name'>,
    readonly error: ErrorRecord,
    /** Whether the instance had taken the request. If not, it had no effect. */
    readonly taken: boolean,
  ) {
    const cause = `${error.name}${error.message ? `: ${error.message}` : ''}${causesInLine(error.cause)}`;
    super(`The request ${name} to ${quote(id)} ${taken ? 'failed with' : 'was never taken, because of'} ${cause}`);
  }
}
brand(RequestFailed, 'RequestFailed');

/** No reply came in time. */
export class RequestTimeout extends Error {
  override readonly name = 'RequestTimeout';

  constructor(
    { id, name, requestId, timeout }: Asked,
    /** If not, the request is withdrawn and never will be. If so, the instance goes on with it. */
    readonly taken: boolean,
  ) {
    super(
      `The request ${name} to ${quote(id)} had no reply in ${formatDuration(timeout)}. ${advice(taken, requestId)}`,
    );
  }
}
brand(RequestTimeout, 'RequestTimeout');

function advice(taken: boolean, requestId: string | undefined): string {
  if (!taken) {
    return `It was not taken, and is withdrawn: it is safe to ask again${requestId ? ', with a new requestId' : ''}`;
  }
  return requestId
    ? `It was taken, and goes on: for its reply, ask again with the requestId ${quote(requestId)}`
    : 'It was taken, and goes on: to ask again would repeat its effect. Look at the instance, and give later asks a requestId';
}

/** Throws `RequestFailed` or `RequestTimeout`. */
export function replyOf(asked: Asked, answer: RequestAnswer): Json {
  if (answer.status === 'Replied') return answer.output;
  throw answer.status === 'Failed'
    ? new RequestFailed(asked, answer.error, answer.taken)
    : new RequestTimeout(asked, answer.taken);
}
