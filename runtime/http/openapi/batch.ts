import { batchType, mostBatchCalls } from '../../client/calls/protocol.js';
import { integer, listOf, object, orNull, text } from '../../client/calls/schema.js';
import { servedCalls } from '../call-routes.js';
import { content, failures } from './operation.js';

const line = {
  ...object(
    { call: { type: 'string', enum: Object.keys(servedCalls) } },
    {
      parameters: { type: 'object', additionalProperties: text, description: 'Of its path, query and headers.' },
      body: { type: 'object' },
      traceparent: text,
    },
  ),
  additionalProperties: false,
};

export const batchOperation = {
  operationId: 'batch',
  tags: ['Any workflow'],
  summary: 'Makes several calls, each of which succeeds or fails on its own.',
  requestBody: {
    required: true,
    description: `Up to ${mostBatchCalls} calls, one to a line.`,
    content: { [batchType]: { schema: line } },
  },
  responses: {
    200: content(
      'For each call, what its own route would answer. `null` is a read that did not fit: ask its route.',
      object({ answers: listOf(orNull(object({ status: integer }, { body: { type: 'object' } }))) }),
    ),
    ...failures,
  },
};
