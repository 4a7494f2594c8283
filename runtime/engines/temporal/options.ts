// This is public, and names no type of the SDK, so that it compiles where the SDK is not installed.
import type { EngineOptions } from '../../client/engine.js';
import type { Duration } from '../../data/duration.js';

export interface TemporalOptions extends EngineOptions {
  /** `localhost:7233` by default. */
  readonly address?: string;
  /** `default` by default. */
  readonly namespace?: string;
  /** `wfc` by default. */
  readonly taskQueue?: string;
  /** As in Temporal's SDK. */
  readonly tls?:
    | boolean
    | {
        readonly serverNameOverride?: string;
        readonly serverRootCACertificate?: Uint8Array;
        readonly clientCertPair?: { readonly crt: Uint8Array; readonly key: Uint8Array };
      };
  readonly apiKey?: string;
  /** Headers for every call. */
  readonly metadata?: Readonly<Record<string, string>>;
  /** How long a worker may be silent before its activities go to another. 10 seconds by default. */
  readonly heartbeatTimeout?: Duration;
}
