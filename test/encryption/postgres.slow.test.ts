import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { anything, clientOf, recordingLogger, startWorker, Waiter, workflow } from '../host/support.js';
import { type PostgresServer, skipPostgres, startPostgres } from '../support/postgres.js';
import { postgresDatabase } from './databases.js';
import { describeKills } from './kills.js';
import { describeMarker } from './marker.js';
import { describeRotation } from './rotation.js';
import { newKey, oldKey, until } from './support.js';

const tables = 'backlog blobs history inbox instances outbox past_results payloads records reports tasks';

const pay = { name: 'pay', input: anything, output: anything, transactional: true };
const Pay = workflow(
  'Pay',
  function* ($, input) {
    return yield* $.step('pay').call(pay, input);
  },
  { activities: [pay] },
);

describe.skipIf(skipPostgres)('on PostgreSQL', () => {
  let server: PostgresServer;
  beforeAll(async () => {
    server = await startPostgres(['fsync=off']);
  });
  afterAll(() => server?.stop());
  const create = async () => postgresDatabase(await server.createDatabase());

  describe('a marker', () => describeMarker(create, tables.split(' ')));
  describe('a new key', () => describeRotation(create));
  describeKills(create);

  it.each(['READ COMMITTED', 'SERIALIZABLE'])(
    'refuses a call without the key in a transaction under %s',
    async (level) => {
      const database = await create();
      const stale = clientOf(database.open(), Waiter);
      await stale.start(null, { id: 'a' });
      const transaction = await database.begin(level);
      await clientOf(database.open([newKey]), Waiter).start(null, { id: 'b' });
      await expect(stale.start('secret', { transaction })).rejects.toThrow('this process lacks');
      expect((await transaction.query('COMMIT')).command).toBe('COMMIT');
      expect(await database.tablesWith('secret')).toEqual([]);
    },
  );

  it('waits for a transaction that may still write with the old key, and a later one uses the new', async () => {
    const database = await create();
    const behind = clientOf(database.open([oldKey, newKey]), Waiter);
    const idle = clientOf(database.open([oldKey, newKey]), Waiter);
    await idle.start(null, { id: 'a' });
    const transaction = await database.begin('REPEATABLE READ');
    const waits = [];
    const rekeyed = database.rekey([newKey, oldKey], { onWait: (whom) => waits.push(whom) });
    await until(() => expect(waits).toEqual([`the transaction of server process ${transaction.processID}`]));
    await behind.start('early', { id: 'b', transaction });
    await transaction.query('COMMIT');
    await rekeyed;
    const later = await database.begin();
    const { id } = await idle.start('late', { transaction: later });
    await later.query('COMMIT');
    const ahead = clientOf(database.open([newKey]), Waiter);
    expect([(await ahead.get('b').describe()).input, (await ahead.get(id).describe()).input]).toEqual([
      'early',
      'late',
    ]);
  });

  it("encrypts a transactional activity's outcome, and commits none without the key", async () => {
    const database = await create();
    const stale = database.open();
    await stale.count();
    await database.query(`CREATE TABLE public.outcomes (outcome text); CREATE TABLE public.paid (what text);
      CREATE FUNCTION public.copy() RETURNS trigger LANGUAGE plpgsql AS
        'BEGIN INSERT INTO public.outcomes VALUES (NEW.outcome); RETURN NULL; END';
      CREATE TRIGGER copy AFTER UPDATE OF outcome ON tasks FOR EACH ROW EXECUTE FUNCTION public.copy()`);
    const fresh = database.open([newKey]);
    const paying =
      (what, before) =>
      async (input, { db }) => {
        await before?.();
        if (input === 'bad secret') throw new Error(input);
        await db.query('INSERT INTO public.paid VALUES ($1)', [what]);
        return input;
      };
    const logger = recordingLogger();
    await startWorker(stale, [Pay], { pay: paying('stale', () => clientOf(fresh, Waiter).start(null)) }, { logger });
    await clientOf(stale, Pay).start('secret', { id: 'a' });
    await until(() => expect(logger.lines.at(-1).err.message).toContain('this process lacks'));

    await startWorker(fresh, [Pay], { pay: paying('fresh') });
    expect(await clientOf(fresh, Pay).get('a').result()).toBe('secret');
    await expect((await clientOf(fresh, Pay).start('bad secret')).result()).rejects.toThrow('bad secret');
    expect(await database.query('SELECT what FROM public.paid')).toEqual([{ what: 'fresh' }]);
    const outcomes = await database.query('SELECT outcome FROM public.outcomes');
    expect(outcomes.map(({ outcome }) => outcome.includes('secret'))).toEqual([false, false]);
  });
});
