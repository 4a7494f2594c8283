import { runInThisContext } from 'node:vm';
import { brotliDecompressSync, gunzipSync, inflateRawSync, inflateSync } from 'node:zlib';
import type { Dispatcher } from 'undici';

/** Each throws `Z_BUF_ERROR` where its input ends early. */
const decoders = new Map<string, (bytes: Buffer) => unknown>([
  ['gzip', gunzipSync],
  ['x-gzip', gunzipSync],
  ['br', brotliDecompressSync],
  ['deflate', (bytes) => ((bytes[0] ?? 0) % 16 === 8 ? inflateSync(bytes) : inflateRawSync(bytes))],
]);

/**
 * `fetch` takes a compressed body that was cut off for a whole one, and has no option against that. So the bytes are
 * noted on their way to it, and the end of the body fails unless they are whole.
 */
export async function fetchWhole(
  fetchBy: (dispatcher: Dispatcher) => Promise<Response>,
  own?: Dispatcher,
): Promise<Response> {
  const chunks: Uint8Array[] = [];
  // A test's mock of `fetch` dispatches nothing.
  let isDispatched = false;
  const inner = (version = 1): Dispatcher => own ?? globalDispatcher(version);
  const dispatcher = {
    get isMockActive(): unknown {
      return Object(inner()).isMockActive;
    },
    dispatch(options: Dispatcher.DispatchOptions, handler: Dispatcher.DispatchHandler): boolean {
      // undici 8 renamed the method, and keeps its global dispatcher under another key.
      const [method, version] = handler.onData ? ['onData', 1] : ['onResponseData', 2];
      const deliver = Reflect.get(handler, method);
      Reflect.set(handler, method, function (this: unknown, ...given: unknown[]) {
        chunks.push(given.at(-1) as Uint8Array);
        return deliver.apply(this, given);
      });
      isDispatched = true;
      return inner(version).dispatch(options, handler);
    },
  };
  const response = await fetchBy(dispatcher as unknown as Dispatcher);
  const { ok, status, headers, body } = response;
  const decode = decoders.get(headers.get('content-encoding')?.toLowerCase() ?? '');
  if (!ok || !body || !decode) return response;
  const flush = (): void => {
    const endsByClosing = !headers.has('content-length') && !headers.has('transfer-encoding');
    if (chunks.length > 0 || (isDispatched && endsByClosing)) decode(Buffer.concat(chunks));
  };
  return new Response(body.pipeThrough(new TransformStream({ flush })), { status, headers });
}

/** Under Jest, `globalThis` is not the one in which Node's `fetch` keeps it. */
function globalDispatcher(version: number): Dispatcher {
  const key = Symbol.for(`undici.globalDispatcher.${version}`);
  return Reflect.get(globalThis, key) ?? runInThisContext('globalThis')[key];
}
