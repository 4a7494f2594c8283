import { expect, onTestFinished, test, vi } from 'vitest';
import { memory } from 'wfc/testing';
import { listen } from '../../runtime/http/server.js';
import { generated } from '../client/project.js';
import { send, served } from './served.js';

const linesOf = (calls) => calls.map((call) => (typeof call === 'string' ? call : JSON.stringify(call))).join('\n');
const start = (id, input, workflow = 'Echo') => ({ call: 'start', parameters: { workflow }, body: { id, input } });
const result = (id) => ({ call: 'result', parameters: { id } });

test('answers each call as its own route does, and counts it so', async () => {
  const { call, client } = await served();
  const deep = JSON.parse(`${'['.repeat(200)}${']'.repeat(200)}`);
  const calls = [
    [start('a', 1), 201],
    [start('a', 2), 409, 'InstanceExists'],
    [start('b', 1, 'Text'), 400, 'InvalidData'],
    [start('b', 1, 'Nothing'), 404, 'WorkflowNotFound'],
    [start('b', deep), 413, 'LimitExceeded'],
    [JSON.stringify(start('b', 0)).replace(':0', ':9007199254740993'), 400, 'InvalidData'],
    ['{"call": ', 400, 'InvalidData'],
    [{ call: 'constructor' }, 404, 'RouteNotFound'],
    [{ call: 'describe' }, 400, 'InvalidData'],
    [{ call: 'describe', parameters: { id: 'a', colour: 'red' } }, 400, 'InvalidData'],
    [{ call: 'list', parameters: { limit: 1 } }, 400, 'InvalidData'],
    [{ call: 'list', parameters: { limit: '1', status: '', workflow: 'Nothing' } }, 200],
    [start('c', 3), 201],
  ];
  const { status, body } = await call('POST', '/api/batch', linesOf(calls.map(([line]) => line)));
  expect(status).toBe(200);
  expect(body.answers.map(({ status, body }) => [status, body.name])).toEqual(calls.map(([, a, b]) => [a, b]));
  expect([await client.Echo.get('a').result(), await client.Echo.get('c').result()]).toEqual([1, 3]);
  expect((await call('GET', '/metrics')).body.match(/(?<=code=")\d+"\} \d+/g).sort()).toEqual([
    '200"} 1',
    '201"} 2',
    '400"} 6',
    '404"} 2',
    '409"} 1',
    '413"} 1',
  ]);
  expect(body.answers[2].body).toEqual((await call('POST', '/api/workflows/Text/instances', { input: 1 })).body);
});

test('takes a byte order mark, CRLF and blank lines', async () => {
  const { call } = await served();
  const { body } = await call(
    'POST',
    '/api/batch',
    `\uFEFF${linesOf([start('a', 1), '', start('b', 1), '']).replaceAll('\n', '\r\n')}`,
  );
  expect(body.answers).toEqual(['a', 'b'].map((id) => ({ status: 201, body: { id } })));
});

test('makes no call of a batch that is too long, or whose caller is not admitted', async () => {
  const [open, guarded] = [await served(), await served({ token: 'right' })];
  const many = Array.from({ length: 101 }, (_, n) => start(`${n}`, n));
  const one = linesOf([start('a', 1)]);
  const answers = [
    await open.call('POST', '/api/batch', linesOf(many)),
    await open.call('POST', '/api/batch', one, { host: 'shop.example' }),
    await open.call('POST', '/api/batch', one, { origin: 'https://shop.example' }),
    await guarded.call('POST', '/api/batch', one),
  ];
  expect(answers.map(({ status }) => status)).toEqual([413, 403, 403, 401]);
  expect([await open.engine.count(), await guarded.engine.count()]).toEqual([[], []]);
});

test('a wait ends with the answer of any other call', async () => {
  const { call, client } = await served();
  await client.then.start(null, { id: 'waits' });
  const { body } = await call('POST', '/api/batch', linesOf([result('waits'), start('a', 1)]));
  expect(body.answers).toMatchObject([{ status: 202, body: { run: expect.any(String) } }, { status: 201 }]);
});

async function withoutWorker(logger?) {
  const engine = memory();
  const server = await listen(engine, generated.api, { host: '127.0.0.1', port: 0, token: '', logger });
  onTestFinished(() => engine.close());
  return { engine, server, batch: (calls) => send(server.url, 'POST', '/api/batch', linesOf(calls)) };
}

test('a server that stops ends the waits', async () => {
  const { engine, server, batch } = await withoutWorker();
  await batch([start('a', 1), start('b', 1)]);
  const waits = vi.spyOn(engine, 'result');
  const answer = batch([result('a'), result('b')]);
  await vi.waitUntil(() => waits.mock.calls.length === 2);
  await server.close();
  expect((await answer).body.answers).toMatchObject([{ status: 202 }, { status: 202 }]);
});

test('a call that fails or hangs in the server leaves the others their answers', async () => {
  const logger = { error: vi.fn() };
  const { engine, server, batch } = await withoutWorker(logger);
  onTestFinished(() => server.close());
  vi.spyOn(engine, 'count').mockRejectedValue(new Error('secret'));
  const control = vi.spyOn(engine, 'control').mockReturnValue(new Promise(() => {}));
  await batch([start('a', 1)]);
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const answer = batch([
    { call: 'count' },
    ...['cancel', 'describe'].map((call) => ({ call, parameters: { id: 'a' } })),
  ]);
  while (control.mock.calls.length === 0) await new Promise(setImmediate);
  await vi.advanceTimersByTimeAsync(50_000);
  vi.useRealTimers();
  const { body } = await answer;
  expect(body.answers).toMatchObject([{ status: 500 }, { status: 503 }, { status: 200 }]);
  expect(JSON.stringify(body)).not.toContain('secret');
  expect(logger.error.mock.calls).toMatchObject([[{ path: '/api/counts' }, 'A request failed']]);
});
