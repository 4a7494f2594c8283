/** Processes with different keys on one database. */
import { expect, it } from 'vitest';
import { readKeys } from '../../runtime/host/encryption/keys.js';
import { clientOf, heldActivity, Once, recordingLogger, startWorker, Waiter } from '../host/support.js';
import { newKey, oldKey, otherKey, until } from './support.js';

const lacking = 'encrypted with a key that this process lacks';
const [oldId, newId] = readKeys([oldKey, newKey]).map(({ id }) => id);

export function describeRotation(create) {
  async function keyOf(database, id) {
    const table = database.begin ? "(SELECT instance, content AS json FROM payloads WHERE name = 'input')" : 'inputs';
    const [{ json }] = await database.query(
      `SELECT json FROM ${table} p JOIN instances ON key = instance AND id = '${id}'`,
    );
    return json.slice(1, 9);
  }

  it.each([
    ['no key', undefined],
    ['only an older key', [oldKey]],
  ])('shuts out a worker with %s at the first write, and another finishes its work', async (_, keys) => {
    const database = await create();
    const [stale, held, logger] = [database.open(keys), heldActivity(), recordingLogger()];
    await startWorker(stale, [Once], { work: held.work }, { logger });
    await clientOf(stale, Once).start('a', { id: 'a' });
    await until(() => expect(held.calls).toHaveLength(1));

    const fresh = database.open([newKey, oldKey]);
    await clientOf(fresh, Once).get('a').describe();
    await clientOf(stale, Waiter).start(null, { id: 'after a read' });
    await clientOf(fresh, Waiter).start(null, { id: 'b' });
    await expect(clientOf(stale, Waiter).start(null, { id: 'c' })).rejects.toThrow(`${lacking} (id ${newId})`);
    held.calls[0].reject(new Error('This would fail the instance'));
    await expect(clientOf(stale, Waiter).get('b').describe()).rejects.toThrow(lacking);
    await until(() => expect(logger.lines).toMatchObject([{ err: { message: expect.stringContaining(lacking) } }]));

    await startWorker(fresh, [Once]);
    expect(await clientOf(fresh, Once).get('a').result()).toBe('a');
    expect(await database.query("SELECT id FROM instances WHERE id = 'c'")).toEqual([]);
    await expect(async () => startWorker(database.open(keys), [Once])).rejects.toThrow(lacking);
    await expect(async () => startWorker(database.open([otherKey]), [Once])).rejects.toThrow(lacking);
  });

  it('rotates with no process shut out, and a replaced key does not come back', async () => {
    const database = await create();
    const [behind, ahead] = [database.open([oldKey, newKey]), database.open([newKey, oldKey])];
    const logger = recordingLogger();
    await startWorker(behind, [Once], {}, { logger });
    const run = async (engine, id) => {
      expect(await (await clientOf(engine, Once).start(id, { id })).result()).toBe(id);
      return keyOf(database, id);
    };
    expect([await run(behind, 'a'), await run(ahead, 'b'), await run(behind, 'c')]).toEqual([oldId, newId, oldId]);
    await expect(database.rekey([newKey])).rejects.toThrow(`${lacking} (id ${oldId})`);
    expect((await database.rekey([newKey, oldKey])).needed).toEqual([newId]);
    expect([await keyOf(database, 'a'), await run(behind, 'd')]).toEqual([newId, newId]);
    expect(await run(database.open([newKey]), 'e')).toBe(newId);
    expect(logger.lines).toEqual([]);
  });

  it('lets no key go when another rekey has turned back meanwhile', async () => {
    const database = await create();
    await clientOf(database.open([oldKey]), Waiter).start(null, { id: 'a' });
    let back: Promise<unknown> | undefined;
    const onStep = async () => {
      back ??= database.rekey([oldKey, newKey], { mostCompacted: -1 });
      await back;
    };
    const forward = database.rekey([newKey, oldKey], { onStep, mostCompacted: -1 });
    await expect(forward).rejects.toThrow('Another "wfc rekey" has begun');
    expect(await back).toMatchObject({ needed: [oldId] });
    expect(
      await clientOf(database.open([oldKey]), Waiter)
        .get('a')
        .describe(),
    ).toMatchObject({ input: null });
  });
}
