import { expect, test } from 'vitest';
import { talkingProject } from '../client/talking-project.js';
import { serve } from '../http/onboarding.js';
import { temporaryProject, wfc } from '../support/cli.js';
import { expectRefusal } from './support.js';

test('wfc ask and wfc publish, on the database and through a server', async () => {
  const cwd = temporaryProject({
    'definitions/all.yaml': talkingProject,
    'definitions/activities.ts': 'export default { price: () => 5 };',
  });
  const server = await serve(cwd);
  const direct = (...args: string[]) => wfc(args, { cwd });
  const served = (...args: string[]) => direct(...args, '--url', server.url);
  await served('start', 'Cart', '--id', 'c', '--input', '{"owner":"Ada"}');
  await served('start', 'Order', '--id', 'o', '--input', '"k"');

  const late = await direct('ask', 'c', 'AddItem', '{"sku":"pen"}', '--timeout', '10ms', '--request-id', 'r', '--json');
  expect(JSON.parse(late.stdout)).toEqual({ status: 'TimedOut', taken: false, requestId: 'r' });
  expect(late).toMatchObject({ code: 1, stderr: expect.stringContaining('It was not taken') });
  await served('raise', 'c', 'Open');
  expectRefusal(await served('ask', 'c', 'AddItem', '{"sku":"gone"}'), 'failed with SoldOut');
  expect(await direct('ask', 'c', 'Total')).toMatchObject({ code: 0, stdout: '0\n' });
  expectRefusal(await served('ask', 'c', 'Total', '--timeout', '5'), 'It must be a duration', 2);

  const paid = ['publish', 'Order', 'Paid', '{"amount":1}'];
  expectRefusal(await served(...paid), '--key', 2);
  expect(await direct(...paid, '--key', 'k', '--event-id', 'e')).toMatchObject({ code: 0, stdout: 'Gave Paid to o\n' });
  expect(JSON.parse((await served(...paid, '--key', 'k', '--keep', '1h', '--json')).stdout)).toEqual({
    deliveredTo: null,
  });
  await server.stop();
});
