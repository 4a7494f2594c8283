/** A worker for crashes.slow.test.ts: `worker-process.ts GENERATED URL LOG`. */
import { randomUUID } from 'node:crypto';
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ActivityContext } from 'wfc';
import { postgres } from 'wfc/postgres';

const [generated = '', url = '', log = ''] = process.argv.slice(2);
const { createWorker } = await import(join(generated, 'worker.ts'));

let fate: NodeJS.Signals | undefined;
process.on('message', (signal: NodeJS.Signals) => {
  fate = signal;
});
process.on('disconnect', () => process.exit());

/** Each run gives another token, so a result that was used and then lost would show in the next step's input. */
async function add(input: { n: number }, { instanceId, step, idempotencyKey }: ActivityContext) {
  appendFileSync(log, `${JSON.stringify({ call: `${instanceId} ${step}`, given: { input, idempotencyKey } })}\n`);
  if (fate) {
    // From inside an activity, so that the worker surely holds work.
    const signal = fate;
    fate = undefined;
    process.send?.(signal);
    process.kill(process.pid, signal);
  }
  await sleep(input.n % 20);
  return { n: input.n + 1, token: randomUUID() };
}

await createWorker(postgres(url), { add }, { concurrency: 40 }).start();
process.send?.('started');
