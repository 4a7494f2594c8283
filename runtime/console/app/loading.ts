import { useLayoutEffect, useState } from 'preact/hooks';
import { Refusal } from './api.js';
import { Signal } from './signal.js';

export interface Loaded<Data> {
  /** The last that arrived, which stays while newer data is on its way or the server is down. */
  readonly data?: Data;
  readonly error?: Error;
}

const pollMillis = 1000;
/** A slow answer is asked for less often, so an open console takes a bounded share of the server's time. */
const restPerWork = 4;
const longestRestMillis = 10_000;

const changes = new Signal(0);

/** Has every live view load again now. */
export function refresh(): void {
  changes.set(changes.value + 1);
}

document.addEventListener('visibilitychange', () => document.hidden || refresh());

/** Loads whenever `inputs` change, and again after a failure that may pass. */
export function useLoaded<Data>(load: () => Promise<Data>, inputs: readonly unknown[]): Loaded<Data> {
  return useRepeated(load, inputs, false);
}

/** Keeps loading, while the tab is in view. */
export function useLive<Data>(load: () => Promise<Data>, inputs: readonly unknown[]): Loaded<Data> {
  return useRepeated(load, inputs, true);
}

function useRepeated<Data>(load: () => Promise<Data>, inputs: readonly unknown[], live: boolean): Loaded<Data> {
  const [loaded, setLoaded] = useState<Loaded<Data>>({});
  useLayoutEffect(() => {
    let latest = 0;
    let timer: number | undefined;
    let settled = false;
    const attempt = async (): Promise<void> => {
      if (settled) return;
      clearTimeout(timer);
      const turn = ++latest;
      const began = performance.now();
      const outcome: Loaded<Data> = await load().then(
        (data) => ({ data }),
        (error: Error) => ({ error }),
      );
      if (turn !== latest) return;
      const mayPass = outcome.error && !(outcome.error instanceof Refusal && outcome.error.status < 500);
      setLoaded((before) => (mayPass ? { ...before, ...outcome } : outcome));
      settled = !live && !mayPass;
      const rest = Math.min(Math.max(pollMillis, restPerWork * (performance.now() - began)), longestRestMillis);
      timer = setTimeout(() => document.hidden || attempt(), rest);
    };
    void attempt();
    const unsubscribe = changes.subscribe(attempt);
    return () => {
      latest++;
      clearTimeout(timer);
      unsubscribe();
    };
  }, [...inputs]);
  return loaded;
}
