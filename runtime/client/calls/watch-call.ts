import type { Parameters, Route } from './call.js';
import { eventStreamType, watchEnded } from './protocol.js';
import { calls } from './table.js';
import * as is from './values.js';

const parameters = {
  ...calls.describe.parameters,
  run: { in: 'query', ...is.run, description: 'The `id` of an earlier event, to go on with the same instance.' },
  'last-event-id': { in: 'header', ...is.run, description: 'As `run`.' },
} satisfies Parameters;

/** It is no row of the table, since its answer is a stream: it has a route of its own, and no line in a batch. */
export const watchCall = {
  summary: 'Where the instance stands, now and after each change, as server-sent events.',
  route: 'GET /instances/{id}/watch',
  role: 'reader',
  parameters,
  responses: {
    200: {
      schema: 'view',
      type: eventStreamType,
      description: `The \`data\` of each event. The last has the \`id\` "${watchEnded}": if the stream ends before it, ask again.`,
    },
    204: { description: `The \`Last-Event-ID\` is "${watchEnded}".` },
  },
} satisfies Route;
