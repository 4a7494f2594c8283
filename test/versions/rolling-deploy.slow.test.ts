// Each deploy is a `wfc serve` of its own checkout, and starts before the one before it stops.
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { remoteEngine } from '../../runtime/engines/remote/engine.js';
import { launchWfc, temporaryProject, wfc, writeProjectFiles } from '../support/cli.js';
import { type PostgresServer, skipPostgres, startPostgres } from '../support/postgres.js';

const order = (version: number, first: string, last: string) => `
workflow: Order
version: ${version}
output: string
events: { Paid: }
activities: { ${first}: , ${last}: }
steps:
  - call: ${first}
  - wait: Paid
  - call: ${last}
  - return: by ${last}
`;

const activities = (...names: string[]) => `
import { appendFileSync } from 'node:fs';
const note = (name) => (_, { instanceId }) => appendFileSync(process.env.CALLS, instanceId + ' ' + name + '\\n');
export default Object.fromEntries(${JSON.stringify(names)}.map((name) => [name, note(name)]));
`;

let server: PostgresServer | undefined;
afterAll(() => server?.stop());

const cases = [
  { store: 'SQLite', change: 'the version raised', version: 2, through: '--db' },
  { store: 'SQLite', change: 'two definitions under one number', version: 1, through: '--url' },
  { store: 'PostgreSQL', change: 'the version raised', version: 2, through: '--url' },
  { store: 'PostgreSQL', change: 'two definitions under one number', version: 1, through: '--db' },
];

describe.for(cases)('a forgotten release on $store, with $change', ({ store, version, through }) => {
  test.skipIf(store === 'PostgreSQL' && skipPostgres)(
    `is mended by wfc recover ${through}`,
    { timeout: 600_000 },
    async () => {
      if (store === 'PostgreSQL') server ??= await startPostgres(['fsync=off']);
      const shared = temporaryProject();
      const db = store === 'PostgreSQL' ? await server.createDatabase() : join(shared, 'wfc.db');
      const cwd = temporaryProject();
      const write = (definition: string, functions: string) =>
        writeProjectFiles(cwd, { 'definitions/order.yaml': definition, 'definitions/activities.ts': functions });

      async function run(...args: string[]) {
        const { code, stdout, stderr } = await wfc(args, { cwd });
        expect(code, stderr).toBe(0);
        return stdout;
      }

      async function deploy() {
        const checkout = temporaryProject();
        cpSync(join(cwd, 'definitions'), join(checkout, 'definitions'), { recursive: true });
        const env = { WFC_DB: db, CALLS: join(shared, 'calls') };
        const serving = launchWfc(['serve', '--port', '0'], { cwd: checkout, env });
        const [url] = await serving.printed(/http:\/\/\S+(?=\n)/);
        const engine = remoteEngine(url);
        onTestFinished(() => engine.close());
        const until = (id: string, fields: object) =>
          expect.poll(() => engine.describe({ id }), { interval: 50, timeout: 60_000 }).toMatchObject(fields);
        return {
          url,
          engine,
          until,
          pay: (id: string) => engine.calls.raise({ id, event: 'Paid' }),
          async start(id: string) {
            await engine.calls.start({ workflow: 'Order', id });
            await until(id, { waitingFor: [{ kind: 'event' }] });
          },
          async stop() {
            serving.process.kill('SIGTERM');
            expect((await serving.finished).code).toBe(0);
          },
        };
      }

      write(order(1, 'reserve', 'post'), activities('reserve', 'post'));
      const first = await deploy();
      for (const id of ['old-overlap', 'old-stalled', 'old-parked']) await first.start(id);

      // Whichever worker meets an instance first during the overlap, the one with its definition finishes it.
      write(order(version, 'hold', 'courier'), activities('hold', 'courier'));
      const second = await deploy();
      await second.pay('old-overlap');
      await second.until('old-overlap', { status: 'Completed' });
      await first.stop();

      for (const id of ['new-overlap', 'new-parked']) await second.start(id);
      await second.pay('old-stalled');
      await second.until('old-stalled', { status: 'Stalled' });

      const source = [through, through === '--db' ? db : second.url];
      expect(await run('versions', ...source)).toContain('wfc recover');
      const { recovered, next } = JSON.parse(await run('recover', ...source, '--json'));
      const forOld = recovered.find(({ reason }) => reason === 'instances');
      expect(forOld).toMatchObject({ workflow: 'Order', version: 1, unfinished: 2, stalled: 1 });
      expect(recovered).toHaveLength(version === 1 ? 2 : 1);
      expect(JSON.parse(await run('recover', ...source, '--json')).recovered).toEqual([]);

      expect(next).toEqual(
        ['wfc release Order', 'reserve and post', 'wfc build'].map((part) => expect.stringContaining(part)),
      );
      await run('release', 'Order');
      writeProjectFiles(cwd, { 'definitions/activities.ts': activities('reserve', 'post', 'hold', 'courier') });
      await run('build');
      expect(await run('replay', '--db', db)).toContain('4 unfinished instances: none would stall');

      const third = await deploy();
      await third.until('old-stalled', { status: 'Completed' });
      await second.pay('new-overlap');
      await third.until('new-overlap', { status: 'Completed' });
      await second.stop();
      await third.start('new-last');
      for (const id of ['old-parked', 'new-parked', 'new-last']) await third.pay(id);

      const ids = ['old-overlap', 'old-stalled', 'old-parked', 'new-overlap', 'new-parked', 'new-last'];
      const callsOf = (id: string) => (id.startsWith('old') ? ['reserve', 'post'] : ['hold', 'courier']);
      for (const id of ids) await third.until(id, { status: 'Completed', output: `by ${callsOf(id)[1]}` });
      await third.stop();
      const calls = readFileSync(join(shared, 'calls'), 'utf8').trim().split('\n');
      expect(calls.sort()).toEqual(ids.flatMap((id) => callsOf(id).map((name) => `${id} ${name}`)).sort());
      expect(await run('versions', '--db', db)).toContain(`${forOld.file} can be deleted`);
    },
  );
});
