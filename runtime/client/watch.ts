import { checkInstanceId } from '../data/instance-id.js';
import type { Engine, InstanceRef, InstanceView } from './engine.js';
import { checkOptions, checkSignal } from './options.js';
import { notFound } from './refusals.js';
import { changesOf } from './sightings.js';
import type { WatchOptions } from './types.js';

/** Throws the signal's reason. */
export function watchInstance(
  engine: Engine,
  instance: InstanceRef,
  options: WatchOptions = {},
): AsyncGenerator<InstanceView> {
  const stop = new AbortController();
  const left = new Error('The reader has left');

  async function* read(): AsyncGenerator<InstanceView> {
    checkInstanceId(instance.id);
    checkOptions(options, 'watch', ['signal']);
    const signal = checkSignal(options.signal);
    const abort = (): void => stop.abort(signal?.reason);
    signal?.addEventListener('abort', abort);
    try {
      for await (const { view } of changesOf(engine.watch(instance, stop.signal))) {
        stop.signal.throwIfAborted();
        if (!view) throw notFound(instance);
        yield view;
      }
    } catch (error) {
      if (error !== left) throw error;
    } finally {
      signal?.removeEventListener('abort', abort);
    }
  }

  const views = read();
  const finish = views.return.bind(views);
  // A generator's own `return` would wait behind a `next`, which is until the instance changes.
  views.return = (value) => {
    stop.abort(left);
    return finish(value);
  };
  return views;
}
