import type { Engine } from './client/engine.js';
import { refuseKeys } from './client/not-supported.js';
import { type RemoteOptions, remoteEngine } from './engines/remote/engine.js';

export { RemoteError } from './engines/remote/errors.js';
export type { RemoteOptions };

/** An engine for clients only, over the API of `wfc serve` or of `createHandler`. It needs nothing but `fetch`. */
export function remote(url: string | URL, options?: RemoteOptions): Engine {
  refuseKeys('remote()', options, false);
  return remoteEngine(url, options);
}
