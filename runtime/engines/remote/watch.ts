import { watchEnded } from '../../client/calls/protocol.js';
import { watchCall } from '../../client/calls/watch-call.js';
import type { ResultRef, Sighting } from '../../client/engine.js';
import { Newest } from '../../client/newest.js';
import { traceHeaders } from '../../client/trace-context.js';
import type { Connection } from './connection.js';
import { encode, toRequest } from './encoding.js';
import { isOutage, RemoteError } from './errors.js';
import { readEvents } from './event-stream.js';
import type { Transport } from './transport.js';

/** A server that is going down may fail a request or two before it takes none. */
const mostFaults = 3;

/** The stream is read as fast as it comes, so that a slow reader gets the newest view and not what a socket holds. */
export async function* watchRemotely(
  connection: Connection,
  transport: Transport,
  instance: ResultRef,
  signal: AbortSignal | undefined,
): AsyncGenerator<Sighting> {
  const sightings = new Newest<Sighting>();
  const stop = new AbortController();
  const abort = (): void => stop.abort(signal?.reason);
  signal?.throwIfAborted();
  signal?.addEventListener('abort', abort);
  let { run } = instance;
  let failures = 0;

  /** Gives whether the last event has come. */
  async function readStream(controller: AbortController): Promise<boolean> {
    const request = toRequest(encode('watch', watchCall, { ...instance, run }), traceHeaders());
    for await (const { event, id, data } of readEvents(transport.stream(request, controller))) {
      // A later release may add other types.
      if (event !== undefined && event !== 'result') continue;
      if (id !== watchEnded) run = id;
      sightings.put(event ? { run, result: JSON.parse(data) } : { run, view: JSON.parse(data) });
      failures = 0;
      if (id === watchEnded) return true;
    }
    return false;
  }

  async function follow(): Promise<void> {
    while (true) {
      try {
        const hasEnded = await connection.run(stop.signal, (resolve, reject) => {
          const controller = new AbortController();
          readStream(controller).then(resolve, reject);
          return () => controller.abort();
        });
        if (hasEnded) return;
      } catch (error) {
        const isFault = error instanceof RemoteError && error.status === 500;
        if (!isOutage(error) && !(isFault && run !== undefined && failures < mostFaults)) throw error;
      }
      await connection.backOff(++failures, stop.signal);
    }
  }

  follow().then(
    () => sightings.end(),
    (error: unknown) => sightings.end({ error }),
  );
  try {
    yield* sightings;
  } finally {
    signal?.removeEventListener('abort', abort);
    stop.abort();
  }
}
