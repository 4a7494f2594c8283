import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import { expect, it, onTestFinished, vi } from 'vitest';
import { postgres } from 'wfc/postgres';
import { sqlite } from 'wfc/sqlite';
import { build } from '../support/build.js';
import { temporaryProject, wfc } from '../support/cli.js';
import { skipPostgres, startPostgres } from '../support/postgres.js';

const orderOf = (name, whenExhausted) => `
workflow: ${name}
input: string
output: string
steps:
  - call: charge
    with: \${ input }
    as: receipt
    compensate: [{ call: refund, with: '\${ receipt }' }]
  - call: ship
    with: \${ receipt }
    retry: { attempts: 2, delay: 10ms, whenExhausted: ${whenExhausted} }
  - return: \${ receipt }
`;
const definitions = {
  'activities.yaml': `
activities:
  charge: { input: string, output: string }
  refund: { input: string }
  ship: { input: string }
`,
  'holding.yaml': orderOf('Holding', 'hold'),
  'undoing.yaml': orderOf('Undoing', 'fail'),
};
const { directory, createClient } = await build(definitions);
const script = fileURLToPath(new URL('worker-process.mjs', import.meta.url));
const orders = 200;
const patience = { timeout: 90_000, interval: 100 };

/** A bank and a carrier, which do the work of each idempotency key once. */
class Services {
  isCarrierDown = true;
  /** The service whose next effect is followed by a kill of its caller, who never hears of it. */
  killsAfter: string | undefined;
  killed: string[] = [];
  repeated: string[] = [];
  /** By idempotency key. */
  effects = new Map();

  of(service) {
    return [...this.effects.values()].filter((effect) => effect.service === service);
  }

  async listen(kill) {
    const server = createServer(async (request, response) => {
      const { service, input, idempotencyKey, pid } = await json(request).catch(() => ({}));
      if (!service || (service === 'ship' && this.isCarrierDown)) return void response.writeHead(503).end();
      const isNew = !this.effects.has(idempotencyKey);
      if (isNew) this.effects.set(idempotencyKey, { service, input, receipt: `receipt ${this.effects.size}` });
      else this.repeated.push(idempotencyKey);
      if (isNew && service === this.killsAfter && this.of(service).length % orders === 50) {
        this.killsAfter = undefined;
        this.killed.push(idempotencyKey);
        await kill(pid);
      }
      response.end(JSON.stringify(service === 'charge' ? this.effects.get(idempotencyKey).receipt : null));
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close().closeAllConnections());
    return `http://127.0.0.1:${server.address().port}`;
  }
}

async function rescuesAll(open) {
  const folder = mkdtempSync(`${directory}-outage-`);
  const stdin = { contents: "export * from './worker.ts';", resolveDir: directory };
  buildSync({ stdin, outfile: join(folder, 'generated.mjs'), bundle: true, format: 'esm', packages: 'external' });
  const { engine, database } = await open(folder);
  const services = new Services();
  const workers = new Map();
  const kill = async (pid) => {
    const worker = workers.get(pid);
    workers.delete(pid);
    worker.kill('SIGKILL');
    await once(worker, 'exit');
  };
  const launch = () => {
    const stdio = ['ignore', 'ignore', 'inherit', 'ipc'];
    const worker = spawn(process.execPath, [script, folder, database, url], { stdio });
    workers.set(worker.pid, worker);
  };
  const url = await services.listen((pid) => kill(pid).then(launch));
  onTestFinished(async () => {
    await Promise.all([...workers.keys()].map(kill));
    await engine.close();
    rmSync(folder, { recursive: true });
  });
  launch();
  launch();

  const client = createClient(engine);
  const ways = [
    { workflow: 'Holding', status: 'Held', killsAfter: 'ship' },
    { workflow: 'Undoing', status: 'Failed', killsAfter: 'charge' },
  ];
  const allAre = (workflow, status) =>
    vi.waitFor(async () => expect(await client[workflow].count({ status })).toBe(orders), patience);
  const customers = ways.flatMap(({ workflow }) => Array.from({ length: orders }, (_, n) => `${workflow}-${n}`));
  const runs = await Promise.all(customers.map((id) => client[id.split('-')[0]].start(id, { id })));
  for (const { workflow, status } of ways) await allAre(workflow, status);
  expect(['charge', 'refund', 'ship'].map((service) => services.of(service).length)).toEqual([2 * orders, orders, 0]);

  services.isCarrierDown = false;
  const cwd = temporaryProject();
  for (const { workflow, status, killsAfter } of ways) {
    services.killsAfter = killsAfter;
    const command = ['retry', '--all', '--workflow', workflow, '--status', status, '--yes', '--db', database];
    expect(await wfc(command, { cwd })).toMatchObject({ code: 0 });
    await allAre(workflow, 'Completed');
  }

  expect(services.killed).toHaveLength(2);
  expect(services.repeated).toEqual(expect.arrayContaining(services.killed));
  const refunded = new Set(services.of('refund').map(({ input }) => input));
  expect([refunded.size, services.of('refund').length]).toEqual([orders, orders]);
  const standing = services.of('charge').filter(({ receipt }) => !refunded.has(receipt));
  const receipts = await Promise.all(runs.map((run) => run.result()));
  expect(standing.map(({ input, receipt }) => `${input} ${receipt}`).sort()).toEqual(
    customers.map((id, index) => `${id} ${receipts[index]}`).sort(),
  );
  const shipped = services.of('ship').map(({ input }) => input);
  expect(shipped.sort()).toEqual(receipts.sort());
}

it('completes 200 held and 200 undone orders on SQLite, through kills, and charges each customer once', () =>
  rescuesAll((folder) => {
    const database = join(folder, 'wfc.db');
    return { engine: sqlite(database), database };
  }));

it.skipIf(skipPostgres)('does the same on PostgreSQL', () =>
  rescuesAll(async () => {
    const server = await startPostgres(['fsync=off']);
    onTestFinished(() => server.stop());
    return { engine: postgres(server.url), database: server.url };
  }),
);
