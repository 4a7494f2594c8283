import { expect, test } from 'vitest';
import { remote } from 'wfc/remote';
import { serve } from '../http/onboarding.js';
import { temporaryProject, wfc, writeProjectFiles } from '../support/cli.js';

const definition = `
workflow: Careless
input: string
output: string
activities: { act: { input: string } }
steps:
  - { id: attempt, call: act, with: '\${ input }', timeout: 2s, onTimeout: [return: abandoned] }
  - return: done
`;

const activities = `
import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';

let release;
const released = new Promise((resolve) => (release = resolve));

const mistakes = {
  error: () => void Promise.reject(new Error('push failed')),
  text: () => void Promise.reject('only text'),
  nothing: () => void Promise.reject(),
  object: () => void Promise.reject(Object.assign(Object.create(null), { code: 7 })),
  unreadable: () => void Promise.reject({ get stack() { throw new Error('no'); } }),
  timer: () => void setTimeout(() => { throw new Error('in a timer'); }),
  emitter: () => void setImmediate(() => new EventEmitter().emit('error', new Error('no listener'))),
  thenable: () => ({ then(resolve) { void Promise.reject(new Error('in then')); resolve(); } }),
  abort: ({ signal }) => new Promise(() => signal.addEventListener('abort', async () => { throw new Error('on abort'); })),
  late: () => void released.then(() => { throw new Error('long after'); }),
  microtask: () => queueMicrotask(() => { throw new Error('in a microtask'); }),
  release: () => release(),
};

export default new (class {
  #mistakes = mistakes;
  act(name, context) {
    return this.#mistakes[name](context) ?? sleep(20);
  }
})();
`;

const cwd = temporaryProject({ 'definitions/careless.yaml': definition, 'definitions/activities.ts': activities });
const run = (input: string, ...args: string[]) =>
  wfc(['run', 'Careless', '--id', 'c', '--input', JSON.stringify(input), '--skip-time', ...args], { cwd });

test('wfc serve logs what an activity leaves behind, with its instance and step, and goes on', async () => {
  const server = await serve(cwd);
  const engine = remote(server.url);
  const outputOf = async (id: string) => {
    await engine.calls.start({ workflow: 'Careless', id, input: id });
    return (await engine.result({ id }, AbortSignal.timeout(60_000))).output;
  };
  const logged = {
    error: /left a promise to reject .*push failed.*activities\.ts:9/,
    text: /only text/,
    nothing: /err=undefined/,
    object: /code: 7/,
    unreadable: /cannot be shown/,
    timer: /threw where nothing could catch it .*in a timer/,
    emitter: /no listener/,
    thenable: /in then/,
    abort: /on abort/,
    late: /long after/,
    microtask: /threw where nothing could catch it .*in a microtask/,
  };
  for (const id of [...Object.keys(logged), 'release']) {
    expect(await outputOf(id), id).toBe(id === 'abort' ? 'abandoned' : 'done');
  }

  const { code, stderr } = await server.stop();
  expect(code).toBe(0);
  for (const [id, pattern] of Object.entries(logged)) {
    const lines = stderr.split('\n').filter((line) => line.includes(`act, at step attempt of instance ${id},`));
    expect(lines, stderr).toEqual([expect.stringMatching(pattern)]);
  }
});

test('wfc run does so too', async () => {
  expect(await run('error')).toMatchObject({
    code: 0,
    stdout: '"done"\n',
    stderr: expect.stringMatching(/act, at step attempt of instance c, left a promise to reject .*push failed/),
  });
});

test('what the activities file itself leaves behind is logged with its name', async () => {
  writeProjectFiles(cwd, {
    'eager.ts': `const connected = Promise.reject(new Error('no database'));
      export default async () => {
        await new Promise((resolve) => setTimeout(() => { resolve(0); throw new Error('in the factory'); }));
        return { act: () => connected.catch(() => {}) };
      };`,
  });
  const { code, stderr } = await run('any', '--activities', 'eager.ts');
  expect(code, stderr).toBe(0);
  expect(stderr).toMatch(/eager\.ts left a promise to reject .*no database.*eager\.ts threw .*in the factory/s);
  expect(stderr).not.toContain('Warning');
});

test.each([
  ['a rejection', 'fault'],
  ["a microtask's exception", '() => queueMicrotask(fault)'],
])("%s that is not the user's still ends the command", async (_, reaction) => {
  // A preloaded module stands for wfc's own code: neither runs on behalf of the activities.
  writeProjectFiles(cwd, {
    'fault.cjs': `const fault = () => { throw new Error('own fault'); };
      new Promise((resolve) => (globalThis.cause = resolve)).then(${reaction});`,
    'calm.ts': 'export default { act: () => new Promise(() => globalThis.cause()) };',
  });
  const args = ['run', 'Careless', '--input', '"any"', '--activities', 'calm.ts', '--db', `own-${reaction.length}.db`];
  expect(await wfc(args, { cwd, env: { NODE_OPTIONS: '--require ./fault.cjs' } })).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/error: Nothing caught this: own fault at .*fault\.cjs:1/),
  });
});
