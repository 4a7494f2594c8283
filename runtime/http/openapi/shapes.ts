/** The schemas that are the same for every workflow. */
import { anything, integer, listOf, object, orNull, ref, text, time } from '../../client/calls/schema.js';
import { instanceActions } from '../../client/engine.js';
import { statuses } from '../../data/status.js';
import type { JsonSchema } from '../description.js';

export function instance(input: JsonSchema, output: JsonSchema, state: JsonSchema): JsonSchema {
  return { allOf: [ref('InstanceSummary'), object({ input, output, state })] };
}

export function view(output: JsonSchema, state: JsonSchema): JsonSchema {
  return { allOf: [ref('InstanceSummary'), object({ output, state })] };
}

export function result(output: JsonSchema): JsonSchema {
  return {
    oneOf: [
      object({ status: { type: 'string', const: 'Completed' }, output }),
      object({ status: { type: 'string', enum: ['Failed', 'Cancelled', 'Terminated'] }, error: ref('ErrorRecord') }),
    ],
  };
}

export function answer(output: JsonSchema): JsonSchema {
  const taken = { type: 'boolean', description: 'If false, the request has had no effect and never will.' };
  const ending = (status: string, fields: Readonly<Record<string, JsonSchema>>): JsonSchema =>
    object({ status: { type: 'string', const: status }, ...fields, requestId: text });
  return {
    oneOf: [
      ending('Replied', { output }),
      ending('Failed', { error: ref('ErrorRecord'), taken }),
      ending('TimedOut', { taken }),
    ],
  };
}

const milliseconds = { ...integer, description: 'Milliseconds.' };

const declaredEvent = object({ name: text }, { payload: anything, isKeyed: { type: 'boolean' } });
const declaredRequest = object({ name: text }, { input: anything, output: anything });

const version = object(
  { version: integer, events: listOf(declaredEvent), $defs: { type: 'object' } },
  { description: text, input: anything, output: anything, state: anything, requests: listOf(declaredRequest) },
);

const queueLimits = { concurrency: integer, rate: object({ count: integer, per: milliseconds }) };

/** No name here holds a `.`, and every workflow's does. */
export const shapes: Readonly<Record<string, JsonSchema>> = {
  InstanceId: { type: 'string', minLength: 1, maxLength: 256 },
  Status: { type: 'string', enum: statuses },
  Reference: object({ id: ref('InstanceId') }, { run: text }),
  Unfinished: object({ id: ref('InstanceId') }, { run: text }),
  Unanswered: object({ requestId: text }),
  Published: object({ deliveredTo: orNull(ref('InstanceId')) }),
  Failure: object(
    { name: text, message: text },
    { faults: listOf(object({ path: listOf({ type: ['string', 'integer'] }), message: text })) },
  ),
  ErrorRecord: object({ name: text, message: text, step: text, data: anything }, { cause: ref('Thrown') }),
  Thrown: object(
    { name: text },
    {
      message: text,
      code: { type: ['string', 'number'] },
      stack: text,
      fields: { type: 'object', additionalProperties: { type: ['string', 'number', 'boolean'] } },
      cause: ref('Thrown'),
      errors: listOf(ref('Thrown')),
      omitted: integer,
    },
  ),
  Waiting: object(
    { kind: text, step: text },
    { name: text, key: text, until: time, progress: anything, error: object({ name: text, message: text }) },
  ),
  Retrying: object({ undos: listOf(text) }),
  InstanceSummary: object(
    {
      id: ref('InstanceId'),
      workflow: text,
      version: orNull(integer),
      status: ref('Status'),
      stage: orNull(text),
      error: orNull(ref('ErrorRecord')),
      waitingFor: listOf(ref('Waiting')),
      unreadEvents: integer,
      actions: listOf({ type: 'string', enum: instanceActions }),
      parentId: orNull(text),
      createdAt: time,
      updatedAt: time,
    },
    {
      by: object({}, { start: text, restart: text, suspend: text, cancel: text, terminate: text }),
      startAt: time,
      restartOf: ref('InstanceId'),
      restartedAs: ref('InstanceId'),
    },
  ),
  Instance: instance(anything, anything, anything),
  View: view(anything, anything),
  Result: result(anything),
  Answer: answer(anything),
  InstancePage: object({ instances: listOf(ref('InstanceSummary')) }, { next: text }),
  Target: object({ id: ref('InstanceId'), run: text }),
  MatchPage: object(
    {
      matches: listOf(
        object(
          { id: ref('InstanceId'), run: text, workflow: text, status: ref('Status') },
          { parentRun: text, isRestarted: { type: 'boolean' } },
        ),
      ),
    },
    { next: text },
  ),
  BulkOptions: object(
    {},
    { from: text, step: text, input: anything, reason: text, event: text, payload: anything, eventId: text },
  ),
  BulkResult: object({ done: integer, refused: { type: 'object', additionalProperties: integer } }),
  InstanceDetails: object({
    progress: object({ reached: listOf(text), failed: listOf(text), undone: listOf(text) }),
    historyLength: integer,
    unread: listOf(object({ name: text, data: anything, raisedAt: time })),
  }),
  HistoryPage: object(
    { events: listOf(object({ seq: integer, at: time, type: text }, { step: text, by: text })) },
    { next: integer, runId: text },
  ),
  Count: object({ count: integer }),
  Counts: object({
    counts: listOf(object({ workflow: text, version: orNull(integer), status: ref('Status'), count: integer })),
  }),
  ExpiredEvents: object({ counts: listOf(object({ workflow: text, event: text, count: integer })) }),
  Queues: object({
    queues: listOf(
      object(
        {
          name: text,
          limits: object({}, { ...queueLimits, perKey: object({}, queueLimits) }),
          paused: { type: 'boolean' },
          running: integer,
          waiting: integer,
          oldestSince: orNull(time),
          oldestWait: orNull(milliseconds),
        },
        { by: text },
      ),
    ),
  }),
  Definitions: object({
    definitions: listOf(
      object({
        workflow: text,
        version: orNull(integer),
        fingerprint: orNull(text),
        savedAt: orNull(time),
        unfinished: integer,
        stalled: integer,
        retryable: integer,
      }),
    ),
  }),
  DefinitionText: object({ text }),
  Workflows: object({ workflows: listOf(object({ name: text, versions: listOf(integer) }, { description: text })) }),
  Workflow: object({ name: text, versions: listOf(version) }, { recovered: listOf(version) }),
};
