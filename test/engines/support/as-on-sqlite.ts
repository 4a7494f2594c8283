import { fork } from 'node:child_process';
import { once } from 'node:events';
import { beforeAll, describe, expect, it } from 'vitest';
import type { Call } from './activities.js';
import { type Backend, type Connection, connect } from './backend.js';
import { eventually } from './eventually.js';
import { buildScenarios } from './project.js';
import { callsOf, playScenarios, scenarios } from './scenarios.js';
import { startSqlite } from './sqlite-backend.js';

/** The calls that are running when the worker is killed: a retry, a fan-out, a child, an undo and a second run. */
const held = [
  'signed grantAccess',
  'accountless createAccount',
  'approved processApproval',
  'race note',
  'children-ink packItem',
  'cancelled-hotel unbook',
  'continued tick',
];

async function play(start: () => Promise<Backend>, work: (connection: Connection, backend: Backend) => Promise<void>) {
  const backend = await start();
  const connection = connect(backend, await buildScenarios());
  try {
    return {
      endings: await playScenarios(connection.client, () => work(connection, backend)),
      calls: connection.calls,
    };
  } finally {
    await connection.engine.close();
    await backend.stop();
  }
}

const undisturbed = (connection: Connection) => connection.createWorker().start();

async function killedMidway(connection: Connection, { engine }: Backend) {
  const { directory } = await buildScenarios();
  const doomed = fork(new URL('doomed-worker.ts', import.meta.url), [JSON.stringify({ directory, engine, held })], {
    execArgv: ['--import', 'tsx'],
    stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
  });
  const closed = once(doomed, 'close');
  const awaited = new Set(held);
  doomed.on('message', ({ call, isHeld }: { call: Call; isHeld: boolean }) => {
    connection.calls.push(call);
    if (isHeld) awaited.delete(`${call.instanceId} ${call.activity}`);
  });
  try {
    await eventually(() => [...awaited]).toEqual([]);
  } finally {
    doomed.kill('SIGKILL');
    await closed;
  }
  await connection.createWorker().start();
}

const nameOf = (call: Call) => `${call.idempotencyKey} ${call.attempt}`;

/** The same workflows give the same outputs and make the same calls as on SQLite, through a crash too. */
export function describeAsOnSqlite(start: () => Promise<Backend>) {
  const ids = Object.keys(scenarios);
  let onSqlite: Awaited<ReturnType<typeof play>>;
  beforeAll(async () => {
    onSqlite = await play(startSqlite, undisturbed);
  });

  describe('as on SQLite', () => {
    let here: typeof onSqlite;
    beforeAll(async () => {
      here = await play(start, undisturbed);
    });

    it.each(ids)('%s', (id) => {
      expect(here.endings[id]).toMatchObject(scenarios[id].ends);
      expect(here.endings[id]).toEqual(onSqlite.endings[id]);
      expect(callsOf(id, here.calls).map((call) => call.activity)).toEqual(scenarios[id].calls);
      expect(callsOf(id, here.calls)).toEqual(callsOf(id, onSqlite.calls));
    });
  });

  describe('as on SQLite, with the worker killed midway', () => {
    let here: typeof onSqlite;
    beforeAll(async () => {
      here = await play(start, killedMidway);
    });

    it.each(ids)('%s', (id) => {
      const distinct = [...new Map(here.calls.map((call) => [nameOf(call), call])).values()];
      expect(here.endings[id]).toEqual(onSqlite.endings[id]);
      expect(callsOf(id, distinct)).toEqual(callsOf(id, onSqlite.calls));
    });

    it('repeats the calls that were running, with the same key and attempt, and none that had answered', () => {
      const runsOf = (id: string, activity: string) => {
        const first = here.calls.find((call) => call.instanceId === id && call.activity === activity);
        return here.calls.filter((call) => nameOf(call) === nameOf(first as Call)).length;
      };
      for (const call of held) expect(runsOf(...(call.split(' ') as [string, string])), call).toBe(2);
      expect(runsOf('signed', 'registerEmployee')).toBe(1);
      expect(runsOf('approved', 'notifyApprover')).toBe(1);
      expect(runsOf('children-pen', 'packItem')).toBe(1);
      expect(runsOf('cancelled-hotel', 'note')).toBe(1);
    });
  });
}
