import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test, vi } from 'vitest';
import { sqlite } from 'wfc/sqlite';
import { build } from '../support/build.js';
import { readTree, temporaryProject } from '../support/cli.js';
import { type Answer, httpStub, reply } from '../support/http-stub.js';

const { createClient, createWorker } = await build(readTree(fileURLToPath(new URL('definitions', import.meta.url))));
const token = 'tok-7f3a91';
const ada = reply(200, { name: 'Ada', age: 36 });

/** A worker with no functions at all, whose service gives these answers. */
async function against(...answers: Answer[]) {
  const { url, requests } = await httpStub(...answers);
  vi.stubEnv('USERS_URL', url);
  vi.stubEnv('USERS_TOKEN', token);
  const database = join(temporaryProject(), 'wfc.db');
  const engine = sqlite(database);
  const log = vi.fn();
  const worker = createWorker(engine, {}, { logger: { debug: log, info: log, warn: log, error: log } });
  await worker.start();
  onTestFinished(async () => {
    await worker.stop();
    await engine.close();
    vi.unstubAllEnvs();
  });
  const client = createClient(engine);
  const lookUp = async (name = 'ada') => (await client.Lookup.start(name)).result();
  return { client, lookUp, requests, log, database };
}

test('a value stays one value, in the path and in the query', async () => {
  const { lookUp, requests } = await against(ada);
  expect(await lookUp('a/b&c\nd?')).toEqual({ name: 'Ada' });
  expect(requests).toMatchObject([
    { url: '/users/a%2Fb%26c%0Ad%3F?as=a%2Fb%26c%0Ad%3F', headers: { authorization: `Bearer ${token}` } },
  ]);
});

test('a 500 is retried with the same Idempotency-Key, and another call has another', async () => {
  const { lookUp, requests } = await against(reply(500), ada);
  await lookUp();
  await lookUp();
  const [first, second, third] = requests.map(({ headers }) => headers['idempotency-key']);
  expect(second).toBe(first);
  expect(third).not.toBe(first);
});

test('a 429 is retried no sooner than Retry-After', async () => {
  const { client } = await against(reply(429, '', { 'retry-after': '3600' }));
  const run = await client.Lookup.start('ada');
  await expect.poll(async () => (await run.describe()).waitingFor[0]?.kind, { timeout: 30_000 }).toBe('retry');
  const { createdAt, waitingFor } = await run.describe();
  expect(Date.parse(waitingFor[0].until) - Date.parse(createdAt)).toBeGreaterThanOrEqual(3_600_000);
});

test('a mapped 404 raises its error, with the body as data', async () => {
  const { lookUp } = await against(reply(404, { reason: 'she left', code: 4 }));
  expect(await lookUp()).toBe('nobody, since she left');
});

test.each([
  ['a 400', reply(400, 'bad'), 'ActivityFailed'],
  ['a body that is not JSON', reply(200, '<html>'), 'InvalidData'],
  ['a body of another type', reply(200, { name: 1 }), 'InvalidData'],
  ['a body over the limit', reply(200, { name: 'x'.repeat(3_000_000) }), 'LimitExceeded'],
])('%s fails with no retry', async (_, answer, name) => {
  const { lookUp, requests } = await against(answer);
  await expect(lookUp()).rejects.toMatchObject({ error: { name, step: 'findUser' } });
  expect(requests).toHaveLength(1);
});

test('a hang ends at the attemptTimeout', async () => {
  const { client } = await against(() => {});
  await expect((await client.Impatient.start()).result()).rejects.toMatchObject({
    error: { name: 'ActivityFailed', message: expect.stringMatching(/attemptTimeout/) },
  });
});

test('a token that the service echoes reaches neither the database nor the log', async () => {
  const echo =
    (status: number, field: string): Answer =>
    (response, request) =>
      reply(status, { [field]: request.headers.authorization })(response, request);
  const { lookUp, log, database } = await against(echo(500, 'saw'), echo(200, 'name'), echo(404, 'reason'));
  for (const message of [
    expect.stringContaining('The result of findUser would store a secret: name holds env.USERS_TOKEN, which'),
    expect.stringMatching(
      /^The data of NoSuchUser .*: reason holds env.USERS_TOKEN, .* 404: .*Bearer \[env.USERS_TOKEN\]/,
    ),
  ]) {
    await expect(lookUp()).rejects.toMatchObject({ error: { name: 'InvalidData', message } });
  }
  const kept = readFileSync(database, 'latin1') + readFileSync(`${database}-wal`, 'latin1');
  expect(kept).toContain('got HTTP 500');
  expect(kept + JSON.stringify(log.mock.calls)).not.toContain(token);
});
