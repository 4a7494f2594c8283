// It needs a process of its own, since undici keeps the first timer that it makes.
import { expect, test, vi } from 'vitest';
import { httpStub, reply } from '../support/http-stub.js';
import { declared, stubEnv } from './declared.js';

const { start } = await declared('activities: { report: { output: string, http: { url: "${ env.API }" } } }');

test('a server may be silent for as long as the attemptTimeout allows', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  const { url } = await httpStub(async (...exchange) => {
    await vi.advanceTimersByTimeAsync(400_000);
    reply(200, 'done')(...exchange);
  });
  stubEnv({ API: url });
  expect(await start('report', null, 600_000).outcome).toEqual({ type: 'ActivityCompleted', output: 'done' });
});
