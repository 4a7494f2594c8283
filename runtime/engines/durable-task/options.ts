// These are public, and name no type of either SDK, since a project installs one at most.
import type { EngineOptions } from '../../client/engine.js';

/** What is left out is read from `DAPR_GRPC_ENDPOINT`, `DAPR_GRPC_PORT` and `DAPR_API_TOKEN`, as Dapr's SDK does. */
export interface DaprOptions extends EngineOptions {
  /** `127.0.0.1` by default. */
  readonly daprHost?: string;
  /** The sidecar's gRPC port, 50001 by default. */
  readonly daprPort?: string | number;
  readonly daprApiToken?: string;
  /** The `ChannelOptions` of `@grpc/grpc-js`. */
  readonly grpcOptions?: Readonly<Record<string, unknown>>;
}

export interface DurableTaskOptions extends EngineOptions {
  /** `localhost:4001` by default. */
  readonly hostAddress?: string;
  readonly useTLS?: boolean;
  /** The `ChannelCredentials` of `@grpc/grpc-js`. */
  readonly credentials?: object;
  /** Gives each call its `Metadata`, of `@grpc/grpc-js`: the task hub's name and a token. */
  readonly metadataGenerator?: () => Promise<object>;
  /** The `ChannelOptions` of `@grpc/grpc-js`. */
  readonly grpcOptions?: Readonly<Record<string, unknown>>;
}
