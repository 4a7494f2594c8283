// A service for the tests beside it to kill: `worker-process.mjs FOLDER [FIRST COUNT]`. It logs to FOLDER/log.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { appendFileSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { sqlite } from 'wfc/sqlite';

const [folder, first = 0, count = 0] = process.argv.slice(2);
const { createClient, createWorker } = await import(join(folder, 'generated.mjs'));
const log = (entry) => appendFileSync(join(folder, 'log'), `${JSON.stringify(entry)}\n`);

/** A call hangs while a file `hold-NAME` exists, where NAME is its application or else its activity. */
function logged(activity, run) {
  return async (input, { instanceId, step, attempt, idempotencyKey }) => {
    log({ activity, instanceId, step, attempt, idempotencyKey, input });
    while (existsSync(join(folder, `hold-${input?.application ?? activity}`))) await sleep(10);
    return run?.(input);
  };
}

const behaviours = {
  registerEmployee: () => true,
  deleteEmployeeRecord: undefined,
  createAccount: undefined,
  grantAccess: ({ application }) => `access-${application}`,
  sendWelcome: undefined,
  sendSurvey: undefined,
  // Each run gives another token, so a result that was used and then lost would show in the next step's input.
  add: ({ n }) => sleep(n % 20, { n: n + 1, token: randomUUID() }),
  async work(what) {
    if (what === 'poison') process.kill(process.pid, 'SIGKILL');
    if (what === 'terminate') await Promise.all([once(process, 'SIGTERM'), process.kill(process.pid, 'SIGTERM')]);
    await sleep(what === 'slow' || what === 'terminate' ? 100 : 0);
  },
};
const activities = Object.fromEntries(Object.entries(behaviours).map(([name, run]) => [name, logged(name, run)]));

const engine = sqlite(join(folder, 'wfc.db'));
const worker = createWorker(engine, activities);
process.on('disconnect', () => process.exit());
process.on('SIGTERM', async () => {
  await worker.stop({ grace: '1s' });
  await engine.close();
  process.exit();
});
await worker.start();

// It is a client too, so that it is also killed between a commit and its answer.
const { Count } = createClient(engine);
for (let n = Number(first); n < Number(first) + Number(count); n++) {
  const run = await Count.start(n, { id: `n${n}` }).catch((error) => log({ refused: n, error: String(error) }));
  if (!run) break;
  log({ started: n });
  const raised = await run.raise('More', 100, { eventId: 'once' }).then(
    () => ({ raised: n }),
    (error) => ({ refused: n, error: String(error) }),
  );
  log(raised);
  process.send(n - first + 1);
}
