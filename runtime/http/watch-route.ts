/** `watch()` as server-sent events. */
import { checkValues } from '../client/calls/call.js';
import { eventStreamType, keepAliveMillis, watchEnded } from '../client/calls/protocol.js';
import { watchCall } from '../client/calls/watch-call.js';
import type { Engine, Sighting } from '../client/engine.js';
import { changesOf, isLast } from '../client/sightings.js';
import { addressReader, pathsOf, toRoutePath } from './call-routes.js';
import type { Catalogue } from './catalogue.js';
import { headersOf, noContent, type Routes } from './exchange.js';

/** The second keeps nginx from holding events back. */
const headers = { ...headersOf(eventStreamType), 'x-accel-buffering': 'no' };

export function addWatchRoute(routes: Routes, engine: Engine, catalogue: Catalogue): void {
  for (const path of pathsOf(watchCall)) {
    const readAddress = addressReader(watchCall, path);
    routes.get(toRoutePath(path), async (http) => {
      http.env.access.require(watchCall.role);
      const given = readAddress(http);
      if (given.workflow !== undefined) catalogue.contract(given.workflow as string);
      const { id, workflow, run, 'last-event-id': lastId } = checkValues(watchCall.parameters, given, engine.limits);
      // An EventSource comes back after every end but this.
      if (lastId === watchEnded) return noContent(http);

      const stop = new AbortController();
      const request = http.env.signal();
      request.addEventListener('abort', () => stop.abort(), { once: true });
      const sightings = changesOf(engine.watch({ id, workflow, run: lastId ?? run }, stop.signal));
      // Before the headers, so that a refusal has its own status.
      const first = await sightings.next().catch((error: unknown) => {
        if (!stop.signal.aborted) throw error;
      });
      if (request.aborted || http.req.method === 'HEAD') stop.abort();
      return http.env.stream(headers, events(first?.value, sightings), stop);
    });
  }
}

/** A fault only ends the stream. The reader then asks again, and that answer has the fault's status. */
async function* events(first: Sighting | undefined, rest: AsyncIterator<Sighting>): AsyncGenerator<string> {
  let next: Sighting | undefined | null = first;
  let wake: (() => void) | undefined;
  const arrive = (sighting?: Sighting): void => {
    next = sighting;
    wake?.();
  };
  while (next !== undefined) {
    if (next !== null) {
      yield format(next);
      // Only now that the last has been taken, so that a slow reader gets the newest.
      next = null;
      rest.next().then(
        ({ value }) => arrive(value),
        () => arrive(),
      );
    }
    let timer: NodeJS.Timeout | undefined;
    await new Promise<void>((resolve) => {
      wake = resolve;
      timer = setTimeout(resolve, keepAliveMillis);
    });
    clearTimeout(timer);
    if (next === null) yield ':\n\n';
  }
}

function format(sighting: Sighting): string {
  const { run, view, result } = sighting;
  const id = isLast(sighting) ? watchEnded : run;
  return `${view ? '' : 'event: result\n'}id: ${id}\ndata: ${JSON.stringify(view ?? result)}\n\n`;
}
