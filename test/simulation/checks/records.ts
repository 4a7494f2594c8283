import { isDeepStrictEqual } from 'node:util';
import type { Simulation } from '../simulation.js';

/** For when every instance has ended. Lets all expire that can, which leaves only answers and counts. */
export async function checkRecordsExpire(simulation: Simulation): Promise<void> {
  const { world, database, ledger } = simulation;
  const expiring = () => database.recordsOf('').filter(({ expiresAt }) => expiresAt !== null);
  if (expiring().length === 0 || !world.random.chance(0.5)) return;
  // After half a minute, each host follows the store's clock.
  await simulation.sleep(Math.max(30_000, ...expiring().map(({ expiresAt }) => expiresAt - world.storeTime)));
  // A caller that the sleep has held up may add more.
  const { storeTime } = world;
  const isDue = ({ id, expiresAt }): boolean =>
    expiresAt === null ? !/^(request|expired) /.test(id) : expiresAt <= storeTime;
  for (let waited = 0; waited < 5000 && expiring().some(isDue); waited += 250) await world.runFor(250);
  world.note('expiry checked');
  const left = database.recordsOf('').filter(isDue);
  world.check(left.length === 0, 'keys', 'no record is left once its time is up', ...left);

  const counts = await simulation.generalWorkers[0]?.host.expiredEvents();
  const given = new Set(counts?.map(({ workflow, event, count }) => `${workflow} ${event} ${count}`));
  const isRight = !counts || isDeepStrictEqual(given, ledger.topics.expired);
  world.check(isRight, 'keys', 'expiredEvents() counts what has expired', given, ledger.topics.expired);
}
