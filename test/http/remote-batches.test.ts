import { context, trace } from '@opentelemetry/api';
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks';
import { BasicTracerProvider } from '@opentelemetry/sdk-trace-base';
import { expect, onTestFinished, test, vi } from 'vitest';
import { RemoteError, remote } from 'wfc/remote';
import { generated, until } from '../client/project.js';
import { reply } from '../support/http-stub.js';
import { bufferingProxy } from './proxy.js';
import { served } from './served.js';

async function proxied(intercept?, options?) {
  const server = await served(options);
  const { url, requests } = await bufferingProxy(server.url, intercept);
  const engine = remote(url);
  onTestFinished(() => engine.close());
  return { own: server.client, client: generated.createClient(engine), engine, requests };
}

const upTo = (count) => Array.from({ length: count }, (_, n) => n);
const isBatch = ({ url }) => url === '/api/batch';
const outcomes = async (calls) => (await Promise.allSettled(calls)).map(({ status, reason }) => reason?.name ?? status);

test('a start and its result take two requests, and a hundred of them hardly more', async () => {
  const { client, requests } = await proxied();
  const run = await client.then.start(null, { id: 'x' });
  const waiting = run.result();
  await vi.waitUntil(() => requests.length === 2);
  expect(requests[1].url).toMatch(/^\/api\/workflows\/then\/instances\/x\/result\?run=[^&]+$/);
  await run.raise('Go');
  await waiting;
  expect(requests).toHaveLength(3);

  expect(await Promise.all(upTo(100).map(async (n) => (await client.Echo.start(n)).result()))).toEqual(upTo(100));
  expect(requests.length).toBeLessThan(12);
});

test('starts that nobody awaits do not ask for their run', async () => {
  const { client, requests } = await proxied();
  for (const n of upTo(3)) await client.Echo.start(n);
  await (await client.Echo.start(3)).result();
  await new Promise(setImmediate);
  await client.Echo.start(4);
  const starts = requests.filter(({ method }) => method === 'POST');
  expect(starts.map(({ headers }) => headers.prefer).slice(2)).toEqual([undefined, undefined, 'run']);
});

test('result() means the instance that has the id when it is called', async () => {
  const { client, own } = await proxied();
  const [run] = await Promise.all([
    client.then.start(null, { id: 'x' }),
    client.then.get('x').terminate(),
    client.then.raiseOrStart('x', 'Go'),
  ]);
  expect(await run.result()).toBe(null);

  const { client: other } = await proxied();
  const first = await other.Echo.start(1, { id: 'y' });
  await first.result();
  await other.Echo.start(2, { id: 'y', ifExists: 'replace' });
  expect(await first.result()).toBe(2);
  await expect(own.Echo.get('x').result()).rejects.toMatchObject({ name: 'InstanceNotFound' });
});

test('a result() whose first answer is lost still gives the instance that it began with', async () => {
  let hasLost = false;
  const { client, own } = await proxied(async ({ method }, pass, response) => {
    if (method === 'POST' || hasLost) return (await pass())(response);
    hasLost = true;
    await own.Echo.get('x').result();
    await own.Echo.start(2, { id: 'x', ifExists: 'replace' });
    response.destroy();
  });
  expect(await (await client.Echo.start(1, { id: 'x' })).result()).toBe(1);
});

test('each call has its own error, and large values go by themselves', async () => {
  const { client, requests } = await proxied();
  const inputs = [...upTo(30).map(() => '注'.repeat(3000)), 'a'.repeat(700_000), 'b'.repeat(700_000), 'c'];
  const calls = inputs.map((input, n) => client.Text.start(input, { id: `${n}` }));
  const refused = [client.Text.start('', { id: '0' }), client.Text.get('nobody').cancel()];
  expect(await outcomes(refused)).toEqual(['InstanceExists', 'InstanceNotFound']);
  const runs = await Promise.all(calls);
  await Promise.all(runs.map((run) => run.result()));
  const before = requests.length;
  expect(await Promise.all(runs.map((run) => run.result()))).toEqual(inputs);
  expect(requests.slice(before).map(isBatch)).toEqual([true, false]);
  const sizes = requests.filter(isBatch).map(({ body }) => Buffer.byteLength(body));
  expect(Math.max(...sizes)).toBeLessThanOrEqual(64 * 1024);
});

test('the changes of one instance arrive in order, across requests that would overtake each other', async () => {
  let delay = 40;
  const { client } = await proxied(async (_, pass, response) => {
    delay -= 10;
    if (delay > 0) await new Promise((resolve) => setTimeout(resolve, delay));
    (await pass())(response);
  });
  const notes = upTo(150).map((n) => (n === 120 ? 'large'.repeat(5000) : `${n}`));
  const run = client.Approval.get('order-1');
  await Promise.all([client.Approval.start({ order: '1' }), ...notes.map((note) => run.raise('Noted', note))]);
  await until(run, { state: { notes } });
});

test('a change that gets no answer holds up no read, no other instance, and its own for five seconds', async () => {
  const { client, own, requests } = await proxied(async ({ url }, pass, response) => {
    if (!url.endsWith('/Go')) (await pass())(response);
  });
  const run = await own.then.start(null, { id: 'x' });
  run.result().catch(() => {});
  client.then
    .get('x')
    .raise('Go')
    .catch(() => {});
  await vi.waitUntil(() => requests.length === 1);
  const terminated = client.then.get('x').terminate();
  await client.Echo.start(1);
  expect((await client.then.get('x').describe()).status).toBe('Running');
  const now = performance.now.bind(performance);
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => now() + 5000);
  onTestFinished(() => clock.mockRestore());
  await Promise.all([client.Echo.start(2), terminated]);
  expect((await run.describe()).status).toBe('Terminated');
});

test('changes of one instance keep their order however long they take, while the server answers', async () => {
  let [late, open, mostOpen] = [0, 0, 0];
  const now = performance.now.bind(performance);
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => now() + late);
  onTestFinished(() => clock.mockRestore());
  const { client, own } = await proxied(async (_, pass, response) => {
    mostOpen = Math.max(mostOpen, ++open);
    const answer = await pass();
    late += 2000;
    open--;
    answer(response);
  });
  await own.then.start(null, { id: 'x' });
  await Promise.all(upTo(700).map(() => client.then.get('x').resume()));
  expect([late > 10_000, mostOpen]).toEqual([true, 1]);
});

test('waits delay nothing, end one by one, and each has its own signal and timeout', async () => {
  const { client, own, requests } = await proxied();
  const runs = await Promise.all(upTo(14).map(() => client.then.start()));
  const controller = new AbortController();
  const ended = outcomes([runs[12].result({ signal: controller.signal }), runs[13].result({ timeout: '30ms' })]);
  const results = runs.slice(0, 12).map((run) => run.result());
  expect((await client.Echo.start(1)).id).toBeTypeOf('string');
  controller.abort();
  expect(await ended).toEqual(['AbortError', 'ResultTimeout']);
  for (const [n, result] of results.entries()) {
    await own.then.get(runs[n].id).raise('Go');
    expect(await result).toBe(null);
  }
  // Otherwise n results that end apart would cost n² calls.
  expect(requests.filter(({ body }) => body.includes(runs[11].id) && body.includes('"result"')).length).toBeLessThan(
    10,
  );
});

test('after a lost answer, only the calls that are safe to repeat are, together and in order', async () => {
  let hasLost = false;
  const { client, own, requests } = await proxied(async (_, pass, response) => {
    const answer = await pass();
    if (hasLost) answer(response);
    else response.destroy();
    hasLost = true;
  });
  await own.Approval.start({ order: '1' });
  const run = client.Approval.get('order-1');
  expect(
    await outcomes([
      client.Echo.start(1),
      client.Echo.start(2, { ifExists: 'use' }),
      run.raise('Counted', 1),
      run.raise('Counted', 2, { eventId: 'e' }),
    ]),
  ).toEqual([RemoteError.name, 'fulfilled', RemoteError.name, 'fulfilled']);
  const [first, second] = requests.map(({ body }) => body.split('\n'));
  expect(second).toEqual([first[1], first[3], '']);
  await run.raise('Counted', 3);
  await until(run, { state: { counts: [1, 2, 3] } });
});

test.each([
  ['a server that has no batches', reply(404, { name: 'RouteNotFound', message: 'No route' })],
  ['a proxy that admits only some routes', reply(403, 'Forbidden')],
])('calls go one by one to %s', async (_, refusal) => {
  const { client, requests } = await proxied(async (request, pass, response) => {
    delete request.headers.prefer;
    (isBatch(request) ? refusal : await pass())(response);
  });
  expect(await Promise.all(upTo(5).map(async (n) => (await client.Echo.start(n)).result()))).toEqual(upTo(5));
  expect(requests.filter(isBatch)).toHaveLength(1);
});

test.each([reply(200, '<html>'), reply(200, { answers: [null, null] }), reply(500, 'Oops'), reply(504, 'Timeout')])(
  'no change is repeated after an answer that leaves its fate open (%#)',
  async (answer) => {
    const { client, requests } = await proxied(async (_request, _pass, response) => answer(response));
    expect(await outcomes([client.Echo.start(1), client.Echo.start(2)])).toEqual(['RemoteError', 'RemoteError']);
    expect(requests).toHaveLength(1);
  },
);

test('closing rejects the calls that are queued or sent, and a slow call is sent alone', async () => {
  const { client, engine, requests } = await proxied(async () => {});
  const sent = [engine.count(), engine.definitions(), engine.count()];
  await vi.waitUntil(() => requests.length === 2);
  const queued = client.Echo.start(1);
  await engine.close();
  for (const call of await Promise.allSettled([...sent, queued])) expect(call.reason.message).toMatch(/closed/);
  expect(requests.map(({ url }) => url).sort()).toEqual(['/api/batch', '/api/definitions']);
});

test('each call of a batch keeps its trace', async () => {
  trace.setGlobalTracerProvider(new BasicTracerProvider());
  context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());
  onTestFinished(() => {
    trace.disable();
    context.disable();
  });
  const seen = {};
  const charge = (card) => (seen[card] = trace.getActiveSpan()?.spanContext().traceId ?? '');
  const { client, requests } = await proxied(undefined, { activities: { charge } });
  const spans = upTo(2).map(() => trace.getTracer('test').startSpan('caller'));
  const pay = async (card) => (await client.Payment.start({ card })).result();
  await Promise.all([
    ...spans.map((span, n) => context.with(trace.setSpan(context.active(), span), () => pay(`${n}`))),
    pay('untraced'),
  ]);
  const traces = spans.map((span) => span.spanContext().traceId);
  expect(requests[0].body.match(/"start"/g)).toHaveLength(3);
  expect([seen[0], seen[1]]).toEqual(traces);
  expect(traces).not.toContain(seen.untraced);
});
