/** Several calls in one request. Each is read, served, counted and refused as on its own route. */
import { setMaxListeners } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { checkValues, routeOf, type Values, workflowOf } from '../client/calls/call.js';
import { Refusal } from '../client/calls/errors.js';
import { batchPath, longestWait, mostBatchCalls } from '../client/calls/protocol.js';
import type { Engine } from '../client/engine.js';
import { checkFields, checkText, quote } from '../client/options.js';
import { inTraceOf } from '../client/trace-context.js';
import { InvalidData, LimitExceeded } from '../data/errors.js';
import type { Limits } from '../data/limits.js';
import { checkExactIntegers, parseJson } from '../data/wire.js';
import type { Access } from './access/access.js';
import { type ServedCall, serveAs, servedCalls, statusOf } from './call-routes.js';
import type { Catalogue } from './catalogue.js';
import { jsonHeaders, type Routes } from './exchange.js';
import type { Failure } from './failures.js';
import { readBody } from './reading.js';

export interface Reporter {
  /** Logs the cause, if the fault is the server's. */
  failureOf(error: unknown, method: string, path: string): Failure;
  count(status: number): void;
}

interface Answer {
  readonly status: number;
  readonly text: string;
}

/** The reads of one batch give at most this many characters. */
const mostReadText = 1024 * 1024;
/** A call that is stuck is given up by then, so that the others are answered before their callers give up. */
const longestBatch = longestWait - 5000;
/** `{ body: { orStart: { input } } }` */
const envelopeDepth = 3;

const rows = new Map(
  Object.entries(servedCalls).map(([name, call]) => {
    const names = Object.keys(call.parameters);
    const inBody = names.filter((key) => call.parameters[key]?.in === 'body');
    return [name, { call, ...routeOf(call), inBody, others: names.filter((key) => !inBody.includes(key)) }];
  }),
);

export function addBatchRoute(routes: Routes, engine: Engine, catalogue: Catalogue, reporter: Reporter): void {
  /** Nothing is awaited before the engine has a call that names its workflow, so they reach it in their order. */
  async function serve(access: Access, call: ServedCall, given: Values, signal: () => AbortSignal): Promise<Answer> {
    access.require(call.role);
    const isUnderWorkflow = call.parameters.workflow?.in === 'path' && given.workflow !== undefined;
    let contract = isUnderWorkflow ? catalogue.contract(given.workflow as string) : undefined;
    const request = checkValues(call.parameters, given, engine.limits);
    if (call.isTyped) contract ??= catalogue.contract(await workflowOf(engine, request));
    const body = await serveAs(access, call, request, { engine, contract, catalogue, signal });
    const status = statusOf(call, body);
    return { status, text: JSON.stringify(status === 204 ? { status } : { status, body }) };
  }

  function refuse(error: unknown, method = 'POST', path = batchPath): Answer {
    const { status, ...body } = reporter.failureOf(error, method, `/api${path}`);
    return { status, text: JSON.stringify({ status, body }) };
  }

  routes.post(`/api${batchPath}`, async (http) => {
    const lines = splitLines(await readBody(http));
    const waits = new Waits(http.env.signal);
    let room = mostReadText;
    const answers: (Answer | null | undefined)[] = lines.map(() => undefined);
    const served = lines.map(async (line, index) => {
      let row: Line['row'] | undefined;
      try {
        const { given, traceparent, ...read } = readLine(line, engine.limits);
        row = read.row;
        const signal = row.call.pace?.(given) === 'waits' ? waits.signal : waits.ofRequest;
        const answer = await inTraceOf(traceparent, () => serve(http.env.access, read.row.call, given, signal));
        const size = row.method === 'GET' ? answer.text.length : 0;
        answers[index] = size <= room ? answer : null;
        if (size <= room) room -= size;
      } catch (error) {
        answers[index] = refuse(error, row?.method, row?.path);
      }
      waits.endSoon();
    });

    let timer: NodeJS.Timeout | undefined;
    const timeIsUp = new Promise((resolve) => {
      timer = setTimeout(() => resolve(waits.end()), longestBatch);
    });
    await Promise.race([Promise.all(served), timeIsUp]);
    clearTimeout(timer);
    const texts = answers.map((given) => {
      const answer = given === undefined ? refuse(unanswered()) : given;
      if (answer) reporter.count(answer.status);
      return answer?.text ?? 'null';
    });
    return http.env.respondUncounted(200, `{"answers":[${texts.join(',')}]}`, jsonHeaders);
  });
}

/** Ends the long polls of a batch as soon as any of its calls has an answer. */
class Waits {
  private controller: AbortController | undefined;
  private request: AbortSignal | undefined;
  private isEnding = false;
  private hasEnded = false;

  constructor(private readonly signalOfRequest: () => AbortSignal) {}

  readonly ofRequest = (): AbortSignal => {
    if (!this.request) {
      this.request = this.signalOfRequest();
      setMaxListeners(0, this.request);
    }
    return this.request;
  };

  readonly signal = (): AbortSignal => {
    if (!this.controller) {
      this.controller = new AbortController();
      setMaxListeners(0, this.controller.signal);
      if (this.hasEnded || this.ofRequest().aborted) void this.end();
      else this.ofRequest().addEventListener('abort', () => this.end());
    }
    return this.controller.signal;
  };

  /** Not at once, since the instances of one commit end one after another. */
  endSoon(): void {
    if (this.isEnding) return;
    this.isEnding = true;
    setImmediate(() => this.end());
  }

  /** Resolves once they have had the time to answer. */
  end(): Promise<void> {
    this.hasEnded = true;
    this.controller?.abort();
    return nextTurn();
  }
}

function splitLines(text: string): string[] {
  const lines: string[] = [];
  for (const [line] of text.matchAll(/\S[^\n]*/g)) {
    if (lines.push(line) > mostBatchCalls) throw new LimitExceeded(`A batch has at most ${mostBatchCalls} calls`);
  }
  return lines;
}

interface Line {
  readonly row: NonNullable<ReturnType<typeof rows.get>>;
  readonly given: Values;
  readonly traceparent: string | null;
}

function readLine(text: string, limits: Limits): Line {
  const parsed = parseJson(text, 'The call', limits, envelopeDepth);
  checkExactIntegers(text, 'The call');
  const line = checkFields(parsed, 'The call', ['call', 'parameters', 'body', 'traceparent']);
  const name = checkText(line.call, 'call');
  const row = rows.get(name);
  if (!row) {
    throw new Refusal(404, 'RouteNotFound', `No call is named ${quote(name)}. They are listed at /api/openapi.json`);
  }
  const given: Record<string, unknown> = checkFields(line.body ?? {}, 'The body', row.inBody);
  for (const [key, value] of Object.entries(checkFields(line.parameters ?? {}, 'parameters', row.others))) {
    const parameter = row.call.parameters[key];
    if (value === undefined || (value === '' && parameter?.in === 'query')) continue;
    if (typeof value !== 'string') throw new InvalidData(`${key} must be a string, as it is in a URL`);
    given[key] = parameter?.fromQuery ? parameter.fromQuery(value) : value;
  }
  return { row, given, traceparent: typeof line.traceparent === 'string' ? line.traceparent : null };
}

function unanswered(): Refusal {
  return new Refusal(503, 'ServerError', `The call has not ended in ${longestBatch / 1000}s, and may yet take effect`);
}
