import { context, SpanStatusCode, trace } from '@opentelemetry/api';
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks';
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-base';
import { afterAll, beforeEach, expect, it } from 'vitest';
import { Cluster, Go, Once, work, workflow } from './support.js';

const exporter = new InMemorySpanExporter();
trace.setGlobalTracerProvider(new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }));
context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());
const tracer = trace.getTracer('test');

beforeEach(() => exporter.reset());
afterAll(() => {
  trace.disable();
  context.disable();
});

function pathsOfSpans() {
  const spans = new Map(exporter.getFinishedSpans().map((span) => [span.spanContext().spanId, span]));
  const pathOf = (span) =>
    (span.parentSpanContext ? `${pathOf(spans.get(span.parentSpanContext.spanId))} > ` : '') + span.name;
  return [...spans.values()].map(pathOf).sort();
}

function inSpan(name, work) {
  return tracer.startActiveSpan(name, (span) => work().finally(() => span.end()));
}

it('keeps one trace from the caller through activities and children, across a restart, with no span twice', async () => {
  const Parent = workflow('Parent', function* ($) {
    yield* $.step('work').call(work, 1);
    yield* $.step('Go').wait(Go);
    return yield* $.step('Once').child(Once.signature, 2);
  });
  const activities = { work: (input) => inSpan(`query ${input}`, async () => input) };
  const cluster = new Cluster('sqlite');
  const first = cluster.open();
  await first.work([Parent, Once], activities);
  const { id } = await inSpan('request', () => first.client(Parent).start(null));
  await cluster.idle();
  await first.host.close();

  const second = cluster.open({ forgetful: true });
  await second.work([Parent, Once], activities);
  const run = second.client(Parent).get(id);
  await run.raise('Go', 1);
  await run.result();
  expect(pathsOfSpans()).toEqual([
    'request',
    'request > start Parent',
    'request > start Parent > activity work',
    'request > start Parent > activity work > query 1',
    'request > start Parent > start Once',
    'request > start Parent > start Once > activity work',
    'request > start Parent > start Once > activity work > query 2',
    'request > start Parent > start Once > workflow Once',
    'request > start Parent > workflow Parent',
  ]);
});

it('does not mix the traces of instances that share a tick, and marks a failure', async () => {
  const node = new Cluster().open();
  await node.work([Once], { work: (input) => (input === 'bad' ? Promise.reject(new Error('down')) : input) });
  const runs = await Promise.all([
    inSpan('request', () => node.client(Once).start('good')),
    node.client(Once).start('bad'),
  ]);
  await Promise.allSettled(runs.map((run) => run.result()));
  expect(pathsOfSpans().filter((path) => path.endsWith('activity work'))).toEqual([
    'request > start Once > activity work',
    'start Once > activity work',
  ]);
  const failed = exporter.getFinishedSpans().filter(({ status }) => status.code === SpanStatusCode.ERROR);
  expect(failed.map(({ name, status }) => [name, status.message])).toEqual([
    ['activity work', 'down'],
    ['workflow Once', 'down'],
  ]);
});
