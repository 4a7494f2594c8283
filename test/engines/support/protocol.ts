/** The Durable Task protocol as each SDK has generated it. One process can hold only one, for they share a global. */
import { createRequire } from 'node:module';

export type SdkName = 'dapr' | 'durableTask';

const folders = {
  dapr: '@dapr/dapr/workflow/internal/durabletask',
  durableTask: '@microsoft/durabletask-js/dist',
};

export const orchestrationStatus = { running: 0, completed: 1, continued: 2, failed: 3, terminated: 5, pending: 6 };

export function loadProtocol(sdk: SdkName) {
  const require = createRequire(createRequire(import.meta.url).resolve(`${folders[sdk]}/index.js`));
  const messages = require('./proto/orchestrator_service_pb.js');
  const { StringValue } = require('google-protobuf/google/protobuf/wrappers_pb');
  const { Timestamp } = require('google-protobuf/google/protobuf/timestamp_pb');
  const { Empty } = require('google-protobuf/google/protobuf/empty_pb');

  /** `make('TimerFiredEvent', { timerId: 1 })`. */
  function make(type: string, fields: object = {}) {
    const message = type === 'Empty' ? new Empty() : new messages[type]();
    for (const [field, value] of Object.entries(fields)) {
      const setter = `set${field[0].toUpperCase()}${field.slice(1).toLowerCase()}${Array.isArray(value) ? 'List' : ''}`;
      if (value !== undefined) message[setter](value);
    }
    return message;
  }

  const time = (millis: number) => Timestamp.fromDate(new Date(millis));
  return {
    service: require('./proto/orchestrator_service_grpc_pb.js').TaskHubSidecarServiceService,
    make,
    time,
    text: (value: string) => new StringValue().setValue(value),
    /** `event('TimerFired', { timerId: 1 }, at)`. */
    event: (kind: string, fields: object, at: number, eventId = -1) =>
      make('HistoryEvent', { eventId, timestamp: time(at), [kind]: make(`${kind}Event`, fields) }),
  };
}

export type Protocol = ReturnType<typeof loadProtocol>;
