import { isError } from '../data/realm.js';
import { HttpFailure } from './http-failure.js';
import type { Secrets } from './secrets.js';

const longestExcerpt = 500;
const longestRetryAfter = 365 * 24 * 60 * 60 * 1000;

/** The faults of a connection that was made, and so may have carried the request. */
const cutOff = /^(ECONNRESET|EPIPE|ETIMEDOUT|Z_BUF_ERROR|UND_ERR_(SOCKET|HEADERS_TIMEOUT|BODY_TIMEOUT))$/;

/** What is said of a response that is a failure, and whether and when the call may be repeated. */
export interface StatusFault {
  readonly message: string;
  readonly permanent: boolean;
  readonly retryAfter: number | undefined;
}

/** `body` is masked before it is cut, so that no part of a secret is left. */
export function statusFault(
  subject: string,
  { status, headers }: Response,
  body: string,
  secrets: Secrets,
): StatusFault {
  const said = secrets.mask(body);
  const excerpt = said.length > longestExcerpt ? `${said.slice(0, longestExcerpt)}…` : said;
  const remark = headers.has('location') && status < 400 ? ', a redirect that is not followed' : '';
  return {
    message: `${subject} got HTTP ${status}${remark}${excerpt ? `: ${excerpt}` : ''}`,
    permanent: isPermanent(status),
    retryAfter: parseRetryAfter(headers.get('retry-after')),
  };
}

/** For what `fetch` throws. Of its words it keeps only a code, since they name the host, which may be secret. */
export function networkFailure(subject: string, thrown: unknown): HttpFailure {
  let error: { cause?: unknown; code?: unknown; message?: unknown } = Object(thrown);
  for (let depth = 0; depth < 5 && isError(error.cause) && typeof error.code !== 'string'; depth++) {
    error = error.cause;
  }
  const { code, message } = error;
  const refusal = (words: string): HttpFailure => new HttpFailure(`${subject} ${words}`, { permanent: true });

  // `fetch` gives no code for these, and for a 407 no words either.
  if (message === 'bad port')
    return refusal('cannot be sent: fetch forbids its port, which belongs to another protocol');
  const ofProxy = message === '' && code === undefined ? '407' : /^Proxy .*?\((\d{3})\)/.exec(String(message))?.[1];
  if (ofProxy) {
    return new HttpFailure(`${subject} got HTTP ${ofProxy} from a proxy`, { permanent: isPermanent(Number(ofProxy)) });
  }
  if (String(message).startsWith('Proxy-Authorization')) {
    return refusal("cannot be sent: a proxy's credentials go in HTTP_PROXY or HTTPS_PROXY, and not in a header");
  }
  if (/^UND_ERR_(?:INVALID_ARG|NOT_SUPPORTED|REQ_CONTENT_LENGTH_MISMATCH)$/.test(String(code))) {
    return refusal(`cannot be sent: fetch refuses one of its headers (${code})`);
  }
  const reason = typeof code === 'string' ? code : 'a network fault';
  return new HttpFailure(`${subject} got no answer (${reason})`, { permanent: false, inDoubt: cutOff.test(reason) });
}

function isPermanent(status: number): boolean {
  return status !== 408 && status !== 429 && status < 500;
}

function parseRetryAfter(header: string | null): number | undefined {
  if (header === null) return undefined;
  const millis = /^\d+(?:\.\d+)?$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return millis > 0 ? Math.min(Math.ceil(millis), longestRetryAfter) : undefined;
}
