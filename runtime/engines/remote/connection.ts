import { busySeconds, longestWait } from '../../client/calls/protocol.js';
import { withTimeLimit } from '../../client/time-limit.js';
import { checkToken } from '../../client/token.js';
import { traceHeaders } from '../../client/trace-context.js';
import { formatDuration } from '../../data/duration.js';
import { BusyError, fromFault, fromResponse, isOutage, RemoteError, wasNeverSent } from './errors.js';

export interface RemoteCall {
  readonly method: 'GET' | 'POST';
  /** Under `/api`, with its query. */
  readonly path: string;
  readonly body?: object;
  /** Making the call twice has the effect of making it once. Every GET is so. */
  readonly isIdempotent?: boolean;
  /** It is repeated through an outage of any length. */
  readonly isPatient?: boolean;
  readonly signal?: AbortSignal | undefined;
}

const attempts = 4;
const attemptsWhileBusy = 20;
const firstDelay = 100;
const longestDelay = 2000;
/** A server that has lost its power sends nothing, not even the end of the connection. */
const requestTimeout = longestWait + 5000;

/** Sends calls to one server, and repeats those that are safe to repeat. */
export class Connection {
  private readonly server: string;
  private readonly headers: Record<string, string> = { 'content-type': 'application/json' };
  private readonly running = new Set<AbortController>();
  private isClosed = false;

  constructor(address: string | URL, token: string | undefined) {
    const url = URL.canParse(String(address)) ? new URL(address) : undefined;
    if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search) {
      throw new TypeError('The URL of a server is like http://localhost:3500, with no credentials and no query');
    }
    this.server = url.origin + url.pathname.replace(/\/+$/, '');
    const checked = checkToken(token);
    if (checked) this.headers.authorization = `Bearer ${checked}`;
  }

  /** The body of the answer. */
  async send<Answer>(call: RemoteCall): Promise<Answer> {
    if (this.isClosed) throw closed();
    call.signal?.throwIfAborted();
    const controller = new AbortController();
    const passOn = (): void => controller.abort(call.signal?.reason);
    call.signal?.addEventListener('abort', passOn);
    this.running.add(controller);
    try {
      return (await this.repeat(call, controller.signal)) as Answer;
    } finally {
      this.running.delete(controller);
      call.signal?.removeEventListener('abort', passOn);
    }
  }

  /** Calls that are still under way reject. */
  close(): void {
    this.isClosed = true;
    for (const controller of this.running) controller.abort(closed());
  }

  private async repeat(call: RemoteCall, signal: AbortSignal): Promise<unknown> {
    const reason = (): Error => new RemoteError(`No answer from ${this.server} in ${formatDuration(requestTimeout)}`);
    let outages = 0;
    let refusals = 0;
    while (true) {
      let delay: number;
      try {
        return await withTimeLimit({ millis: requestTimeout, reason, signal }, (limited) => this.fetch(call, limited));
      } catch (error) {
        signal.throwIfAborted();
        if (error instanceof BusyError) {
          if (++refusals >= attemptsWhileBusy) throw error;
          delay = 2000 * busySeconds;
        } else {
          const isSafe = isOutage(error) && (call.method === 'GET' || call.isIdempotent || wasNeverSent(error));
          if (!isSafe || (++outages >= attempts && !call.isPatient)) throw error;
          delay = Math.min(firstDelay * 2 ** (outages - 1), longestDelay);
        }
      }
      // At random, so that the callers of a restarted server do not all come back at once.
      await pause(delay * (0.5 + Math.random() / 2), signal);
    }
  }

  private async fetch({ method, path, body }: RemoteCall, signal: AbortSignal): Promise<unknown> {
    const headers = { ...this.headers, ...traceHeaders() };
    let response: Response;
    let text: string;
    try {
      const sent = body && JSON.stringify(body);
      response = await fetch(`${this.server}/api${path}`, { method, headers, body: sent, signal, redirect: 'manual' });
      text = await response.text();
    } catch (fault) {
      signal.throwIfAborted();
      throw fromFault(this.server, fault);
    }
    if (response.status === 204) return undefined;
    const answer = parseObject(text);
    if (response.ok && answer) return answer;
    throw fromResponse(this.server, response.status, answer);
  }
}

function closed(): RemoteError {
  return new RemoteError('The engine is closed');
}

function parseObject(text: string): object | undefined {
  try {
    return text.startsWith('{') ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
}

/** Ends early when the signal aborts. */
function pause(millis: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      signal.removeEventListener('abort', end);
      resolve();
    };
    const timer = setTimeout(end, millis);
    signal.addEventListener('abort', end);
  });
}
