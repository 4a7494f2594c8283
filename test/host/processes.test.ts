import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { promisify } from 'node:util';
import { expect, it, onTestFinished } from 'vitest';
import { isProcessAlive, thisProcess } from '../../runtime/host/process-identity.js';
import { temporaryFile } from './support.js';

const built = (path) => JSON.stringify(new URL(`../../dist/runtime/${path}.js`, import.meta.url).href);
const identity = new URL('../../runtime/host/process-identity.ts', import.meta.url).href;

it('tells a process that is there from one that was killed, and from one elsewhere', async () => {
  const script = `import { thisProcess } from ${JSON.stringify(identity)};
    console.log(thisProcess());
    process.stdin.resume();`;
  const child = spawn(process.execPath, ['--import=tsx', '--input-type=module', '-e', script]);
  onTestFinished(() => void child.kill('SIGKILL'));
  const name = String(await once(child.stdout, 'data'));
  expect(isProcessAlive(name)).toBe(true);
  child.kill('SIGKILL');
  await once(child, 'exit');
  expect(isProcessAlive(name)).toBe(false);
  expect(isProcessAlive(JSON.stringify({ ...JSON.parse(thisProcess()), place: 'another machine' }))).toBeUndefined();
});

it('keeps a process alive for a pending result, and for nothing once its worker has stopped', async () => {
  const script = `import { sqlite } from ${built('sqlite')};
    const signature = { name: 'Nap', version: 1, events: [] };
    const identity = { fingerprint: '0123456789abcdef', definition: () => '' };
    const nap = { ...identity, signature, activities: [], errors: [], *body($) { yield* $.step('sleep').sleep('30d'); } };
    const engine = sqlite(${JSON.stringify(temporaryFile())});
    const worker = engine.createWorker({ workflows: [nap] }, {}, { retention: '1d' });
    await worker.start();
    await engine.start([signature], { id: 'a', input: null });
    await worker.stop();
    // The timer of this signal does not keep a process alive by itself.
    console.log(await engine.result({ id: 'a' }, AbortSignal.timeout(200)).catch((error) => error.name));`;
  const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', script], {
    timeout: 60_000,
  });
  expect(stdout).toBe('TimeoutError\n');
});
