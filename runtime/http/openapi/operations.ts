import type { Action } from '../../client/engine.js';
import type { JsonSchema } from '../description.js';
import { defaultPageSize, defaultWait, idInQuery, largestPageSize, longestWait } from '../protocol.js';
import { closed, listOf, ref, text, time } from './shapes.js';
import type { Slot } from './workflow-schemas.js';

/** An operation, less its id and its tag. */
export interface Operation {
  readonly summary: string;
  readonly description?: string | undefined;
  readonly parameters?: readonly object[];
  readonly requestBody?: object;
  readonly responses: object;
}

export function content(description: string, schema: JsonSchema): object {
  return { description, content: { 'application/json': { schema } } };
}

export function query(name: string, schema: JsonSchema, description: string): object {
  return { name, in: 'query', description, schema };
}

export function segment(name: string, schema: JsonSchema = text): object {
  return { name, in: 'path', required: true, schema };
}

const failures = {
  '4XX': { $ref: '#/components/responses/Refused' },
  default: { $ref: '#/components/responses/Failed' },
};
const done = { 204: { description: 'Done, and durable.' }, ...failures };
const limit = query(
  'limit',
  { type: 'integer', minimum: 1, maximum: largestPageSize, default: defaultPageSize },
  'The most items in a page. Large items make it shorter, so only a missing `next` marks the end.',
);

export const idParameter = {
  ...segment('id', ref('InstanceId')),
  description: `Percent-encoded. For the ids \`.\` and \`..\`, write \`${idInQuery}\` here and add \`?id=\`.`,
};

export function read(summary: string, schema: JsonSchema, parameters: readonly object[] = []): Operation {
  return { summary, parameters, responses: { 200: content(summary, schema), ...failures } };
}

/** A body whose field `name` holds a payload. */
function carrying(name: string, { schema, isOptional }: Slot, others: Record<string, JsonSchema> = {}): JsonSchema {
  return isOptional ? closed({}, { [name]: schema, ...others }) : closed({ [name]: schema }, others);
}

function body(schema: JsonSchema, required: boolean): object {
  return { required, content: { 'application/json': { schema } } };
}

export function start(input: Slot, description: string | undefined): Operation {
  const options = { id: ref('InstanceId'), startAt: time, ifExists: { type: 'string', enum: ['use', 'replace'] } };
  return {
    summary: 'Starts an instance.',
    description,
    requestBody: body(carrying('input', input, options), !input.isOptional),
    responses: { 201: content('The instance exists, and is durable.', ref('Reference')), ...failures },
  };
}

export function list(filters: readonly object[] = []): Operation {
  return read('Instances, the newest first.', ref('InstancePage'), [
    ...filters,
    query('status', listOf(ref('Status')), 'Any of these statuses.'),
    query('idPrefix', text, 'How the id begins.'),
    query('parentId', ref('InstanceId'), 'The children of this instance.'),
    query('createdAfter', time, 'Exclusive.'),
    query('createdBefore', time, 'Exclusive.'),
    query('cursor', text, 'The `next` of the page before.'),
    limit,
  ]);
}

export function describe(schema: JsonSchema): Operation {
  return read('Where the instance stands.', schema);
}

export function waitForResult(schema: JsonSchema): Operation {
  const wait = { type: 'string', default: `${defaultWait / 1000}s` };
  return {
    summary: 'Waits for the instance to end.',
    parameters: [
      query('wait', wait, `How long, up to ${longestWait / 1000}s.`),
      query(
        'run',
        { type: 'string' },
        'That of an earlier 202, to go on waiting for the same instance even if another has taken its id.',
      ),
    ],
    responses: {
      200: content('How it ended.', schema),
      202: content('It has not ended yet. Ask again, with its `run`.', ref('Unfinished')),
      ...failures,
    },
  };
}

/** `input` is that of `orStart`, which only a route that names the workflow takes. */
export function raise(payload: Slot, input?: Slot): Operation {
  const options = { eventId: { type: 'string', minLength: 1 }, ...(input && { orStart: carrying('input', input) }) };
  return {
    summary: 'Raises an event. A repeated `eventId` is ignored.',
    requestBody: body(carrying('payload', payload, options), !payload.isOptional),
    responses: done,
  };
}

export const history = read("A page of the current run's history.", ref('HistoryPage'), [
  query('after', { type: 'integer', minimum: 0 }, 'The `next` of the page before.'),
  query('runId', text, 'The `runId` of the page before. If a new run has begun since, the answer is 409.'),
  limit,
]);

export const details = read('The steps reached, and the oldest unread events.', ref('InstanceDetails'));

export const definitions = read(
  'The definitions that workers have saved, and the instances on each.',
  ref('Definitions'),
);

export const definitionText = read('A saved definition, as the text of a frozen file.', ref('DefinitionText'));

const withReason = body(closed({}, { reason: text }), false);

export const controls: Readonly<Record<Action, Operation>> = {
  suspend: { summary: 'Starts nothing new until it is resumed.', responses: done },
  resume: { summary: 'Lifts a suspension.', responses: done },
  cancel: { summary: 'Unwinds: `finally` blocks and undos run.', requestBody: withReason, responses: done },
  terminate: { summary: 'Stops at once, and undoes nothing.', requestBody: withReason, responses: done },
  retry: { summary: 'Takes a failed instance on from the step that failed.', responses: done },
  purge: { summary: 'Deletes a finished instance and its attached children.', responses: done },
};
