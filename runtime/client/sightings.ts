import { isFinal } from '../data/status.js';
import type { InstanceResult, InstanceView, Sighting } from './engine.js';

export function isLast({ view }: Sighting): boolean {
  return !view || isFinal(view.status);
}

/** Leaves out a view that equals the one before, and makes a view of a result that follows one. */
export async function* changesOf(sightings: AsyncIterable<Sighting>): AsyncGenerator<Sighting> {
  // As text, since the reader may change what it is given.
  let last: string | undefined;
  for await (const sighting of sightings) {
    const { run, result } = sighting;
    const view = result && last ? finalView(JSON.parse(last), result) : sighting.view;
    const text = JSON.stringify(view);
    if (!view) yield sighting;
    else if (text !== last) yield { run, view };
    last = text;
  }
}

/** Of an instance that another has replaced, only the result is kept. An earlier `state` must not pass for the last. */
function finalView(last: InstanceView, result: InstanceResult): InstanceView {
  const [output, error] = result.status === 'Completed' ? [result.output, null] : [null, result.error];
  return {
    ...last,
    status: result.status,
    stage: null,
    state: null,
    output,
    error,
    waitingFor: [],
    unreadEvents: 0,
    actions: [],
  };
}
