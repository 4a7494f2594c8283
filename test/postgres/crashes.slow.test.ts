import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test, vi } from 'vitest';
import { postgres } from 'wfc/postgres';
import { build } from '../support/build.js';
import { temporaryProject } from '../support/cli.js';
import { countWorkflow } from '../support/count.js';
import { skipPostgres, sql, startPostgres } from '../support/postgres.js';

const [waves, waveSize] = [5, 400];
const patiently = { timeout: 200_000, interval: 200 };

test.skipIf(skipPostgres)(
  '3 workers finish 2,000 instances through kills, a freeze and a restart of the database',
  { timeout: 600_000 },
  async () => {
    const [{ directory, createClient }, server] = await Promise.all([build(countWorkflow), startPostgres()]);
    const engine = postgres(server.url);
    const { Count } = createClient(engine);
    const log = join(temporaryProject(), 'calls');
    const spawned: ChildProcess[] = [];
    onTestFinished(async () => {
      for (const worker of spawned) worker.kill('SIGKILL');
      await engine.close();
      await server.stop();
    });

    async function startWorker() {
      const script = fileURLToPath(new URL('worker-process.ts', import.meta.url));
      const worker = fork(script, [directory, server.url, log], { execArgv: ['--import', 'tsx'] });
      spawned.push(worker);
      await once(worker, 'message');
      return worker;
    }

    let started = 0;
    async function wave() {
      const numbers = Array.from({ length: waveSize }, () => started++);
      // On a busy machine the database may be away for longer than a call waits.
      const run = async (n: number) => {
        const handle = await Count.start(n, { id: `n${n}`, ifExists: 'use' });
        await handle.raise('More', 100, { eventId: 'once' });
      };
      await Promise.all(numbers.map((n) => run(n).catch(() => vi.waitFor(() => run(n), patiently))));
    }

    /** The others stand still until the victim has taken some of the wave. */
    async function strike(victim: ChildProcess, signal: NodeJS.Signals, others: ChildProcess[]) {
      const struck = Promise.race([once(victim, 'message'), once(victim, 'exit')]);
      victim.send(signal);
      for (const other of others) other.kill('SIGSTOP');
      await Promise.all([struck, wave()]);
      for (const other of others) other.kill('SIGCONT');
    }

    const a = await startWorker();
    const [{ id: frozenId }] = await sql(server.url, 'SELECT id FROM wfc.workers');
    let [b, c] = await Promise.all([startWorker(), startWorker()]);
    await strike(a, 'SIGSTOP', [b, c]);
    const frozenRows = () => sql(server.url, 'SELECT 1 FROM wfc.workers WHERE id = $1', [frozenId]);
    expect(await frozenRows()).toHaveLength(1);

    await strike(b, 'SIGKILL', [c]);
    b = await startWorker();
    await strike(c, 'SIGKILL', [b]);
    c = await startWorker();

    await wave();
    await Promise.all([server.restart(200), wave()]);

    await vi.waitFor(async () => expect(await frozenRows()).toEqual([]), patiently);
    a.kill('SIGCONT');

    const total = waves * waveSize;
    const numbers = Array.from({ length: total }, (_, n) => n);
    const outputs = await Promise.all(numbers.map((n) => Count.get(`n${n}`).result()));
    expect(outputs).toEqual(numbers.map((n) => 2 * (n + 2) + 100 + 1));

    // The worker that was frozen has had its chance to do harm once it has run an instance alone.
    for (const worker of [b, c]) worker.kill('SIGKILL');
    const last = await Count.start(0, { id: 'last' });
    await last.raise('More', 0);
    expect(await last.result()).toBe(5);

    expect(await engine.count()).toMatchObject([
      { workflow: 'Count', status: 'Completed', count: total + 1 },
      { workflow: 'Helper', status: 'Completed', count: total + 1 },
    ]);
    const recorded = await sql(
      server.url,
      `SELECT event->>'type' AS type, count(*)::int FROM wfc.history, json_array_elements(events::json) AS event
       WHERE event->>'type' IN ('ActivityCompleted', 'ActivityFailed', 'EventRaised') GROUP BY 1 ORDER BY 1`,
    );
    expect(recorded).toEqual([
      { type: 'ActivityCompleted', count: 4 * (total + 1) },
      { type: 'EventRaised', count: total + 1 },
    ]);

    const calls = readFileSync(log, 'utf8').trim().split('\n');
    const distinct = new Set(calls);
    expect(new Set([...distinct].map((line) => JSON.parse(line).call)).size).toBe(4 * (total + 1));
    expect(distinct.size, 'a call that runs again gets the same input and key').toBe(4 * (total + 1));
    expect(calls.length, 'some calls were cut short').toBeGreaterThan(distinct.size);
  },
);
