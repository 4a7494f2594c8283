/**
 * The client's calls. From each row come its route, its OpenAPI entry, its `remote` call, its command and the method
 * of a handle. Every client loads this, so what needs a server or a terminal stays in `http/` and `cli/`.
 */
import { toJson } from '../../data/json.js';
import { type BulkAction, bulkActions } from '../bulk/types.js';
import type { RequestAnswer } from '../engine.js';
import { quote } from '../options.js';
import { createQueueClient, knownQueue } from '../queues.js';
import { checkInput, toAskRequest, toPublishRequest, toRaiseRequest, toStartRequest, withStart } from '../requests.js';
import { withContracts } from '../where.js';
import { type Call, call, type Parameters, type TypedContext, typedCall } from './call.js';
import { Refusal } from './errors.js';
import { pollAnswer, pollResult } from './long-poll.js';
import {
  autoRequestId,
  defaultAskTimeout,
  defaultKeep,
  defaultPageSize,
  defaultWait,
  idInQuery,
  longestWait,
} from './protocol.js';
import * as schema from './schema.js';
import * as is from './values.js';

const instance = {
  workflow: { in: 'path', ...is.text },
  id: {
    in: 'path',
    ...is.instanceId,
    required: true,
    description: `Percent-encoded. For the ids \`.\` and \`..\`, write \`${idInQuery}\` here and add \`?id=\`.`,
    argument: "the instance's id",
  },
} satisfies Parameters;

const page = {
  limit: {
    in: 'query',
    ...is.pageSize,
    default: defaultPageSize,
    description: 'The most items in a page. Large items make it shorter, so only a missing `next` marks the end.',
  },
} satisfies Parameters;

export const listFilter = {
  workflow: {
    in: 'query',
    ...is.text,
    parser: 'name',
    description: 'The instances of this workflow.',
    flag: ['name', 'only those of this workflow'],
  },
  status: {
    in: 'query',
    ...is.statuses,
    description: 'Any of these statuses.',
    flag: ['statuses', 'only those with one of these, such as Failed,Stalled'],
  },
  idPrefix: {
    in: 'query',
    ...is.idPrefix,
    description: 'How the id begins.',
    flag: ['text', 'only those whose id starts so'],
  },
  parentId: { in: 'query', ...is.instanceId, description: 'The children of this instance.' },
  createdAfter: {
    in: 'query',
    ...is.time,
    description: 'Exclusive.',
    flag: ['time', 'only those created after an ISO date or time'],
  },
  createdBefore: {
    in: 'query',
    ...is.time,
    description: 'Exclusive.',
    flag: ['time', 'only those created before one'],
  },
  where: {
    in: 'query',
    ...is.where,
    description:
      'Values of `search`, as JSON: `{"customer":"c1","total":{"gte":100}}`. One may be written `total>=100`.',
    flag: ['condition', "a value of search, such as customer=c1 or 'total>=100'; may be repeated"],
  },
  stage: { in: 'query', ...is.someText, flag: ['text', 'only those with this stage'] },
  version: { in: 'query', ...is.count, flag: ['number', 'only those on this version'] },
  error: { in: 'query', ...is.someText, flag: ['name', 'only those whose error has this name'] },
  step: {
    in: 'query',
    ...is.someText,
    description: 'Where it has failed, is held or waits.',
    flag: ['id', 'only those that have failed, are held or wait at this step'],
  },
} satisfies Parameters;

const listing = {
  ...listFilter,
  cursor: { in: 'query', ...is.text, description: 'The `next` of the page before.' },
  ...page,
} satisfies Parameters;

const someText = is.unchecked({ type: 'string', minLength: 1 });

const event = {
  event: { in: 'path', ...is.unchecked(schema.text), required: true, argument: "the event's name" },
  payload: { in: 'body', ...is.unchecked('payload', 'json'), argument: 'JSON, @file or - for stdin' },
  eventId: { in: 'body', ...someText, flag: ['id', 'an event that repeats this id is ignored'] },
} satisfies Parameters;

const withReason = {
  reason: { in: 'body', ...is.label('The reason'), flag: ['text', 'why; it is kept with the instance'] },
} satisfies Parameters;

const byWhom = {
  by: { in: 'body', ...is.caller, flag: ['name', 'who does this, for history (default: your user name)'] },
} satisfies Parameters;

const changed = { ...instance, ...byWhom };

const heldStep = {
  step: { in: 'body', ...is.text, flag: ['step', 'which one, if there are several, such as ship or ship[3]'] },
} satisfies Parameters;

const queue = { name: { in: 'path', ...is.text, required: true }, ...byWhom } satisfies Parameters;

interface Unanswered {
  readonly requestId: string;
}

const done = { 204: { description: 'Done, and durable.' } };

/** In the order of `wfc --help`. */
export const calls = {
  start: typedCall({
    summary: 'Starts an instance.',
    route: 'POST /workflows/{workflow}/instances',
    role: 'caller',
    parameters: {
      workflow: { in: 'path', ...is.text, required: true, argument: "the workflow's name" },
      input: { in: 'body', ...is.unchecked('input', 'json'), flag: ['json', 'the input: JSON, @file or - for stdin'] },
      id: {
        in: 'body',
        ...is.unchecked(is.instanceId.schema),
        flag: ['id', "the instance's id (default: the workflow's instanceId, else a UUID)"],
      },
      startAt: {
        in: 'body',
        ...is.unchecked(schema.time, 'time'),
        flag: ['time', 'when it begins, such as 2030-01-31T09:00:00Z (default: at once)'],
      },
      ifExists: {
        in: 'body',
        ...is.unchecked({ type: 'string', enum: ['use', 'replace'] }),
        flag: ['what', 'use an instance that has the id, or replace a finished one'],
      },
      ...byWhom,
      prefer: { in: 'header', ...is.text, description: 'With `run`, the answer has the `run` that a result takes.' },
    },
    async serve({ workflow, input, prefer, by, ...options }, { engine, contract }) {
      // A caller may have been built before the newest version, so any version's input will do.
      const request = toStartRequest(contract, input, options, engine.limits);
      await engine.start(contract, { ...request, by });
      const { id } = request;
      if (!prefer?.split(',').some((wish) => wish.trim() === 'run')) return { id };
      // The start is durable, so a read that fails must not make it look failed.
      const seen = await engine.peek({ id, workflow }).catch(() => undefined);
      return { id, run: seen?.run };
    },
    responses: { 201: { schema: schema.ref('Reference'), description: 'The instance exists, and is durable.' } },
    isIdempotent: ({ id, ifExists }) => ifExists === 'use' && id !== undefined,
    handle: null,
    command: { summary: 'start an instance, for a worker to run', hasModule: true },
  }),

  raise: typedCall({
    summary: 'Raises an event. A repeated `eventId` is ignored.',
    route: 'POST /instances/{id}/events/{event}',
    role: 'caller',
    parameters: {
      ...instance,
      ...event,
      orStart: { in: 'body', ...is.orStart },
      ...byWhom,
    },
    serve({ id, event, payload, eventId, orStart, by }, { engine, contract }) {
      const request = toRaiseRequest(contract, { id, name: event, payload }, { eventId }, engine.limits);
      return engine.raise(contract, withStart(contract, { ...request, by }, orStart, engine.limits));
    },
    responses: done,
    // With orStart, a repeat could replace the instance that the first call brought to its end.
    isIdempotent: ({ eventId, orStart }) => eventId !== undefined && orStart === undefined,
    handle: null,
    command: {
      summary: 'raise an event on an instance',
      line: ({ id, event }) => `Raised ${event} on ${id}`,
      json: ({ id, event }) => ({ id, event }),
    },
  }),

  ask: typedCall({
    summary: 'Makes a request, and waits for its reply. A repeated `requestId` gets the same answer.',
    route: 'POST /instances/{id}/requests/{request}',
    role: 'caller',
    parameters: {
      ...instance,
      request: { ...event.event, argument: "the request's name" },
      input: event.payload,
      timeout: {
        in: 'body',
        ...is.duration(defaultAskTimeout),
        flag: ['duration', 'a request that is not taken by then is withdrawn (default: 30s)'],
      },
      requestId: { in: 'body', ...someText, flag: ['id', 'a request that repeats this id gets the same answer'] },
      orStart: { in: 'body', ...is.orStart },
      ...byWhom,
      wait: {
        in: 'query',
        ...is.wait,
        schema: schema.text,
        default: longestWait,
        description: `How long before a 202: ${longestWait / 1000}s, or less.`,
      },
    },
    async serve({ id, request: name, input, timeout, requestId = autoRequestId(), orStart, by, wait }, context) {
      const { engine, contract } = context;
      const asked = toAskRequest(contract, { id, name, payload: input }, { timeout, requestId }, engine.limits);
      const request = withStart(contract, { ...asked, by }, orStart, engine.limits);
      const answer = await pollAnswer(engine, contract, request, wait, context.signal?.());
      return { ...answer, requestId } as (RequestAnswer & Unanswered) | Unanswered;
    },
    responses: {
      200: { schema: 'answer', description: 'The reply, or why there is none.' },
      202: {
        schema: schema.ref('Unanswered'),
        description: 'No answer yet. Repeat the call with its `requestId`, and the `timeout` that is left.',
      },
    },
    statusOf: (answer) => ('status' in answer ? 200 : 202),
    isIdempotent: ({ requestId }) => requestId !== undefined,
    pace: () => 'waits',
    handle: null,
    command: { summary: 'make a request of an instance, and print its reply', hasModule: true },
  }),

  publish: typedCall({
    summary: 'Gives an event to the instance that has waited longest for its key, or keeps it for the first that does.',
    route: 'POST /workflows/{workflow}/events/{event}',
    role: 'caller',
    parameters: {
      workflow: { in: 'path', ...is.text, required: true, argument: "the workflow's name" },
      ...event,
      key: { in: 'body', ...someText, required: true, flag: ['key', 'what the key of a wait must be'] },
      keep: {
        in: 'body',
        ...is.duration(defaultKeep),
        flag: ['duration', 'how long it is kept if no instance waits (default: 7d)'],
      },
      ...byWhom,
    },
    serve({ event: name, payload, key, eventId, keep, by }, { engine, contract }) {
      const request = toPublishRequest(contract, { name, payload }, { key, eventId, keep }, engine.limits);
      return engine.publish(contract, { ...request, by });
    },
    responses: { 200: { schema: schema.ref('Published'), description: 'It is durable.' } },
    isIdempotent: ({ eventId }) => eventId !== undefined,
    handle: null,
    command: {
      summary: 'give an event to the instance that waits for its key',
      line: ({ event }, { deliveredTo }) =>
        deliveredTo === null
          ? `Published ${event}: no instance waits for that key yet`
          : `Gave ${event} to ${deliveredTo}`,
    },
  }),

  describe: call({
    summary: 'Where the instance stands.',
    route: 'GET /instances/{id}',
    role: 'reader',
    parameters: instance,
    serve: (request, { engine }) => engine.describe(request),
    responses: { 200: { schema: 'description' } },
    handle: {},
    command: { summary: 'show where an instance is and what it waits for', hasModule: true },
  }),

  result: call({
    summary: 'Waits for the instance to end.',
    route: 'GET /instances/{id}/result',
    role: 'reader',
    parameters: {
      ...instance,
      wait: { in: 'query', ...is.wait, default: defaultWait, description: `How long, up to ${longestWait / 1000}s.` },
      run: {
        in: 'query',
        ...is.run,
        description: 'That of an earlier 202, to go on waiting for the same instance even if another has taken its id.',
      },
    },
    async serve({ wait, ...awaited }, { engine, signal }) {
      const { result, run } = await pollResult(engine, awaited, wait, signal?.());
      return result ?? { id: awaited.id, run };
    },
    responses: {
      200: { schema: 'result', description: 'How it ended.' },
      202: { schema: schema.ref('Unfinished'), description: 'It has not ended yet. Ask again, with its `run`.' },
    },
    statusOf: (answer) => ('status' in answer ? 200 : 202),
    pace: ({ wait }) => (wait === 0 ? undefined : 'waits'),
    handle: null,
    command: null,
  }),

  history: call({
    summary: "A page of the current run's history.",
    route: 'GET /instances/{id}/history',
    role: 'reader',
    parameters: {
      ...instance,
      after: {
        in: 'query',
        ...is.count,
        default: 0,
        description: 'The `next` of the page before.',
        flag: ['seq', 'only the events after this one'],
      },
      runId: {
        in: 'query',
        ...is.text,
        description: 'The `runId` of the page before. If a new run has begun since, the answer is 409.',
      },
      ...page,
    },
    serve: ({ id, workflow, ...wanted }, { engine }) => engine.history({ id, workflow }, wanted),
    responses: { 200: { schema: schema.ref('HistoryPage') } },
    handle: null,
    command: { summary: 'show what happened in an instance', hasModule: true },
  }),

  inspect: call({
    summary: 'The steps reached, and the oldest unread events.',
    operationId: 'details',
    route: 'GET /instances/{id}/details',
    role: 'reader',
    parameters: instance,
    serve: (request, { engine }) => engine.inspect(request),
    responses: { 200: { schema: schema.ref('InstanceDetails') } },
    handle: null,
    command: null,
  }),

  list: call({
    summary: 'Instances, the newest first.',
    route: 'GET /instances',
    role: 'reader',
    parameters: listing,
    serve: ({ cursor, limit, ...filter }, { engine, contracts }) =>
      engine.list(withContracts(filter, contracts), { cursor, limit }),
    responses: { 200: { schema: schema.ref('InstancePage') } },
    handle: null,
    command: { summary: 'list instances, newest first', hasModule: true },
  }),

  suspend: call({
    summary: 'Starts nothing new until it is resumed.',
    route: 'POST /instances/{id}/suspend',
    parameters: changed,
    serve: (request, { engine }) => engine.control(request, 'suspend'),
    responses: done,
    handle: { options: ['by'] },
    command: { summary: 'pause an instance', line: ({ id }) => `Suspended ${id}` },
  }),

  resume: call({
    summary: 'Lifts a suspension.',
    route: 'POST /instances/{id}/resume',
    parameters: changed,
    serve: (request, { engine }) => engine.control(request, 'resume'),
    responses: done,
    handle: { options: ['by'] },
    command: { summary: 'let a suspended instance go on', line: ({ id }) => `Resumed ${id}` },
  }),

  cancel: call({
    summary: 'Unwinds: `finally` blocks and undos run.',
    route: 'POST /instances/{id}/cancel',
    parameters: { ...changed, ...withReason },
    serve: ({ reason, ...request }, { engine }) => engine.control(request, 'cancel', reason),
    responses: done,
    handle: { arguments: ['reason'], options: ['reason', 'by'] },
    command: {
      summary: 'end an instance, with its undos',
      line: ({ id }) => `Cancelling ${id}: it ends once a worker has run its undos`,
    },
  }),

  terminate: call({
    summary: 'Stops at once, and undoes nothing.',
    route: 'POST /instances/{id}/terminate',
    parameters: { ...changed, ...withReason },
    serve: ({ reason, ...request }, { engine }) => engine.control(request, 'terminate', reason),
    responses: done,
    handle: { arguments: ['reason'], options: ['reason', 'by'] },
    command: { summary: 'end an instance at once, undoing nothing', line: ({ id }) => `Terminated ${id}` },
  }),

  retry: call({
    summary: 'Takes a failed or held instance on. What was undone is done again, and what stands is not.',
    route: 'POST /instances/{id}/retry',
    parameters: {
      ...instance,
      from: { in: 'body', ...is.text, flag: ['step', 'go back to this earlier step, and do again all from there'] },
      ...byWhom,
    },
    serve: (request, { engine }) => engine.retry(request),
    responses: { ...done, 200: { schema: schema.ref('Retrying'), description: 'With `from`. It is durable.' } },
    statusOf: (answer) => (answer ? 200 : 204),
    handle: { options: ['from', 'by'] },
    command: {
      summary: 'take a failed or held instance on',
      line: ({ id, from }, answer) =>
        `Retrying ${id}${from ? ` from ${from}` : ''}${answer?.undos.length ? `, after the undos of ${answer.undos.join(', ')}` : ''}`,
      json: ({ id }, answer) => ({ id, action: 'retry', ...answer }),
    },
  }),

  supply: typedCall({
    summary: 'Gives a held or failed call its result by hand.',
    route: 'POST /instances/{id}/supply',
    parameters: {
      ...instance,
      output: { in: 'body', ...is.unchecked({}, 'json'), argument: 'JSON, @file or - for stdin' },
      ...heldStep,
      ...byWhom,
    },
    serve: ({ output, ...request }, { engine, contract }) =>
      engine.supply(contract, { ...request, output: toJson(output ?? null, 'The output', engine.limits) }),
    responses: done,
    handle: { arguments: ['output'], options: ['step', 'by'] },
    command: {
      summary: 'give a held or failed call its result',
      line: ({ id, step }) => `Supplied the result${step ? ` of ${step}` : ''} to ${id}`,
    },
  }),

  giveUp: call({
    summary: "Lets a held step's error go on.",
    route: 'POST /instances/{id}/give-up',
    parameters: { ...instance, ...heldStep, ...byWhom },
    serve: (request, { engine }) => engine.giveUp(request),
    responses: done,
    handle: { options: ['step', 'by'] },
    command: {
      summary: "let a held step's error go on",
      line: ({ id, step }) => `Gave up ${step ?? 'the held step'} of ${id}: its error goes on`,
    },
  }),

  restart: typedCall({
    summary: 'Runs a finished instance again under its id, on the newest version. The earlier run moves to another id.',
    route: 'POST /instances/{id}/restart',
    parameters: {
      ...changed,
      input: {
        in: 'body',
        ...is.unchecked('newInput', 'json'),
        flag: ['json', 'JSON, @file or - for stdin (default: the earlier input)'],
      },
      // In a body, `null` is an absent field.
      isInputNull: { in: 'body', ...is.unchecked({ type: 'boolean' }) },
    },
    serve({ isInputNull, input: given = isInputNull === true ? null : undefined, ...request }, { engine, contract }) {
      const input = given === undefined ? given : checkInput([contract[0]], given, engine.limits).input;
      return engine.restart(contract, { ...request, input });
    },
    responses: done,
    handle: { options: ['input', 'by'] },
    command: { summary: 'run a finished instance again, under its id', hasModule: true },
  }),

  purge: call({
    summary: 'Deletes a finished instance, its attached children and its earlier runs.',
    route: 'POST /instances/{id}/purge',
    parameters: changed,
    serve: (request, { engine }) => engine.control(request, 'purge'),
    responses: done,
    handle: { options: ['by'] },
    command: { summary: 'delete a finished instance', line: ({ id }) => `Purged ${id}` },
  }),

  matches: call({
    summary: 'As the list, but only what `bulk` takes of each instance.',
    route: 'GET /matches',
    role: 'reader',
    parameters: listing,
    serve: ({ cursor, limit, ...filter }, { engine, contracts }) =>
      engine.matches(withContracts(filter, contracts), { cursor, limit }),
    responses: { 200: { schema: schema.ref('MatchPage') } },
    handle: null,
    command: null,
  }),

  bulk: call({
    summary: 'Makes one call on each of up to 1000 `matches`, if it still fits the filter.',
    route: 'POST /instances/bulk',
    parameters: {
      ...listFilter,
      workflow: instance.workflow,
      action: { in: 'body', ...is.oneOf<BulkAction>(bulkActions), required: true },
      instances: { in: 'body', ...is.unchecked(schema.listOf(schema.ref('Target'))), required: true },
      options: { in: 'body', ...is.unchecked(schema.ref('BulkOptions')) },
      ...byWhom,
    },
    serve: async (request, context) =>
      (await import('../bulk/group.js')).actOnGroup(
        context.engine,
        (context as TypedContext).contract,
        withContracts(request, context.contracts),
      ),
    responses: { 200: { schema: schema.ref('BulkResult') } },
    pace: () => 'slow',
    handle: null,
    command: null,
  }),

  countOf: call({
    summary: 'How many instances the list would give.',
    operationId: 'countInstances',
    route: 'GET /count',
    role: 'reader',
    parameters: listFilter,
    serve: async (filter, { engine, contracts }) => ({ count: await engine.countOf(withContracts(filter, contracts)) }),
    responses: { 200: { schema: schema.ref('Count') } },
    handle: null,
    command: null,
  }),

  count: call({
    summary: 'Instances by workflow, version and status.',
    route: 'GET /counts',
    role: 'reader',
    parameters: {},
    ignoresQuery: true,
    serve: async (_, { engine }) => ({ counts: await engine.count() }),
    responses: { 200: { schema: schema.ref('Counts') } },
    handle: null,
    command: null,
  }),

  expiredEvents: call({
    summary: 'How many published events have expired unread, by workflow and event.',
    route: 'GET /expired-events',
    role: 'reader',
    parameters: {},
    serve: async (_, { engine }) => ({ counts: await engine.expiredEvents() }),
    responses: { 200: { schema: schema.ref('ExpiredEvents') } },
    handle: null,
    command: null,
  }),

  queues: call({
    summary: 'Each queue, with its limits and what runs and waits in it.',
    operationId: 'listQueues',
    route: 'GET /queues',
    role: 'reader',
    parameters: {},
    serve: async (_, { engine, declaredQueues }) => ({
      queues: await createQueueClient(engine, declaredQueues).list(),
    }),
    responses: { 200: { schema: schema.ref('Queues') } },
    handle: null,
    command: null,
  }),

  pauseQueue: call({
    summary: 'Starts nothing more in the queue until it is resumed.',
    route: 'POST /queues/{name}/pause',
    parameters: queue,
    serve: async ({ name, by }, { engine, declaredQueues }) =>
      engine.pauseQueue({ name: await knownQueue(engine, declaredQueues, name), by }),
    responses: done,
    isIdempotent: () => true,
    handle: null,
    command: null,
  }),

  resumeQueue: call({
    summary: 'Lifts the pause of a queue.',
    route: 'POST /queues/{name}/resume',
    parameters: queue,
    serve: async ({ name, by }, { engine, declaredQueues }) =>
      engine.resumeQueue({ name: await knownQueue(engine, declaredQueues, name), by }),
    responses: done,
    isIdempotent: () => true,
    handle: null,
    command: null,
  }),

  definitions: call({
    summary: 'The definitions that workers have saved, and the instances on each.',
    operationId: 'listDefinitions',
    route: 'GET /definitions',
    role: 'reader',
    parameters: {},
    async serve(_, context) {
      // On a large database this takes long, and must not outlive its caller or hold up a stop.
      const signal = context.signal?.();
      try {
        return { definitions: await context.engine.definitions(signal) };
      } catch (error) {
        throw signal?.aborted ? new Refusal(503, 'ServerError', 'The server is stopping') : error;
      }
    },
    responses: { 200: { schema: schema.ref('Definitions') } },
    pace: () => 'slow',
    handle: null,
    command: null,
  }),

  definitionText: call({
    summary: 'A saved definition, as the text of a frozen file.',
    operationId: 'readDefinition',
    route: 'GET /definitions/{fingerprint}',
    role: 'reader',
    parameters: { fingerprint: { in: 'path', ...is.text, required: true } },
    async serve({ fingerprint }, { engine }) {
      const text = await engine.definitionText(fingerprint);
      if (text !== undefined) return { text };
      throw new Refusal(404, 'DefinitionNotFound', `No definition is saved with the fingerprint ${quote(fingerprint)}`);
    },
    responses: { 200: { schema: schema.ref('DefinitionText') } },
    handle: null,
    command: null,
  }),
};

export type Calls = typeof calls;

/** The names of the rows that are a `Shape`. */
export type CallName<Shape = unknown> = {
  [Name in keyof Calls]: Calls[Name] extends Shape ? Name : never;
}[keyof Calls];

export const rows = Object.entries<Call>(calls) as [CallName, Call][];
