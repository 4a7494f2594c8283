import { expect, test } from 'vitest';
import { wfc } from '../support/cli.js';
import { employee, onboardingProject, serve } from './onboarding.js';

test('wfc serve follows the tokens that several commands add at once, and logs who purges', async () => {
  const cwd = onboardingProject();
  const server = await serve(cwd);
  const call = (token, ...words) => wfc([...words, '--url', server.url], { cwd, env: { WFC_TOKEN: token } });
  const roles = { grafana: 'reader', shop: 'caller', ada: 'operator', bob: 'operator' };
  const added = Object.entries(roles).map(([name, role]) => wfc(['token', 'add', name, '--role', role], { cwd }));
  const [reader, caller, ada, bob] = (await Promise.all(added)).map(({ stdout }) => stdout.trim());

  const start = ['start', 'Onboarding', '--id', 'e1', '--input', JSON.stringify(employee)];
  expect(await call('', 'list')).toMatchObject({ code: 1, stderr: expect.stringContaining('needs a token') });
  expect(await call(reader, ...start)).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^error: .*"grafana" is a reader, and this call needs a caller\n$/),
  });
  expect((await call(caller, ...start)).code).toBe(0);
  expect((await call(bob, 'terminate', 'e1')).code).toBe(0);
  await wfc(['token', 'remove', 'bob'], { cwd });
  expect((await call(bob, 'purge', 'e1')).stderr).toContain('refuses this token');
  expect((await call(ada, 'purge', 'e1', '--by', 'Ada')).code).toBe(0);
  expect((await server.stop()).stderr.match(/info An instance was purged.*/g)).toEqual([
    "info An instance was purged instanceId='e1' workflow='Onboarding' status='Terminated' by='Ada via ada'",
  ]);
});
