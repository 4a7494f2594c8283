import { eventStreamType, keepAliveMillis, longestWait } from '../../client/calls/protocol.js';
import { checkToken } from '../../client/token.js';
import { formatDuration } from '../../data/duration.js';
import { fromFault, fromResponse, RemoteError } from './errors.js';

export interface HttpRequest {
  readonly method: 'GET' | 'POST';
  /** Under `/api`, with its query. */
  readonly path: string;
  readonly headers: Readonly<Record<string, string>>;
  readonly body: string | undefined;
}

/** A server that has lost its power sends nothing, not even the end of the connection. */
const requestTimeout = longestWait + 5000;
const longestSilence = 3 * keepAliveMillis;

/** Makes single requests to one server. */
export class Transport {
  readonly server: string;
  private readonly headers: Record<string, string> = { 'content-type': 'application/json' };

  constructor(address: string | URL, token: string | undefined) {
    const url = URL.canParse(String(address)) ? new URL(address) : undefined;
    if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search) {
      throw new TypeError('The URL of a server is like http://localhost:3500, with no credentials and no query');
    }
    this.server = url.origin + url.pathname.replace(/\/+$/, '');
    const checked = checkToken(token);
    if (checked) this.headers.authorization = `Bearer ${checked}`;
  }

  /** The body of the answer. It aborts `controller` itself when the time is up. */
  async fetch({ method, path, headers: own, body }: HttpRequest, controller: AbortController): Promise<unknown> {
    const { signal } = controller;
    const headers = { ...this.headers, ...own };
    const timer = setTimeout(() => {
      controller.abort(new RemoteError(`No answer from ${this.server} in ${formatDuration(requestTimeout)}`));
    }, requestTimeout);
    let response: Response;
    let text: string;
    try {
      response = await fetch(`${this.server}/api${path}`, { method, headers, body, signal, redirect: 'manual' });
      text = await response.text();
    } catch (fault) {
      signal.throwIfAborted();
      throw fromFault(this.server, fault);
    } finally {
      clearTimeout(timer);
    }
    return this.read(response.status, parseObject(text));
  }

  /** The text of a stream of events, as it comes. It aborts `controller` itself when the server falls silent. */
  async *stream({ path, headers: own }: HttpRequest, controller: AbortController): AsyncGenerator<string> {
    const { signal } = controller;
    const headers = { ...this.headers, ...own, accept: eventStreamType };
    const silent = (): void => controller.abort(new RemoteError(`${this.server} has fallen silent`));
    let timer = setTimeout(silent, longestSilence);
    let refusal: Error;
    try {
      const response = await fetch(`${this.server}/api${path}`, { headers, signal, redirect: 'manual' });
      const { status, body } = response;
      if (status === 200 && body && response.headers.get('content-type')?.startsWith(eventStreamType)) {
        const reader = body.getReader();
        const decoder = new TextDecoder();
        for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
          clearTimeout(timer);
          timer = setTimeout(silent, longestSilence);
          yield decoder.decode(chunk.value, { stream: true });
        }
        return;
      }
      refusal = fromResponse(this.server, status, parseObject(await response.text()));
    } catch (fault) {
      signal.throwIfAborted();
      throw fromFault(this.server, fault);
    } finally {
      clearTimeout(timer);
      controller.abort();
    }
    throw refusal;
  }

  /** Gives the body of a success, and throws any other answer. */
  read(status: number, body: object | undefined): unknown {
    if (status === 204) return undefined;
    if (status >= 200 && status < 300 && body) return body;
    throw fromResponse(this.server, status, body);
  }
}

function parseObject(text: string): object | undefined {
  try {
    return text.startsWith('{') ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
}
