import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';
import { temporaryFile } from './support.js';

const built = (path) => JSON.stringify(new URL(`../../dist/runtime/${path}.js`, import.meta.url).href);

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
