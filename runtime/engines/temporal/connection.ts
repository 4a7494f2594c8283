import { setTimeout as sleep } from 'node:timers/promises';
import {
  Connection,
  type ConnectionOptions,
  defaultGrpcRetryOptions,
  makeGrpcRetryInterceptor,
} from '@temporalio/client';

/**
 * A connection that can be closed while calls are under way. The SDK's own retries would go on after that, and throw
 * from a timer, which ends the process.
 */
export function connect(options: ConnectionOptions): { connection: Connection; close(): Promise<void> } {
  const { delayFunction, retryableDecider } = defaultGrpcRetryOptions();
  let isClosing = false;
  let lastRetryAt = 0;
  const retries = makeGrpcRetryInterceptor({
    retryableDecider: (attempt, status) => !isClosing && retryableDecider(attempt, status),
    delayFunction(attempt, status) {
      const delay = delayFunction(attempt, status);
      lastRetryAt = Math.max(lastRetryAt, performance.now() + delay);
      return delay;
    },
  });
  // A page of history can pass gRPC's 4 MB. The SDK means to allow this much, but misspells the option.
  const channelArgs = { 'grpc.max_receive_message_length': 128 * 1024 * 1024 };
  const connection = Connection.lazy({ ...options, channelArgs, interceptors: [retries] });

  async function close(): Promise<void> {
    isClosing = true;
    await sleep(Math.max(lastRetryAt - performance.now(), 0) + 5);
    await connection.close();
  }
  return { connection, close };
}
