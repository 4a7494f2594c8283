import { describe, expect, it, onTestFinished } from 'vitest';
import { memory } from '../../runtime/testing/memory.js';
import { all, Cluster, clientOf, Once, startWorker, Waiter } from './support.js';

const minute = 60_000;

async function startsOf(client) {
  return (await all(client.list())).map(({ id }) => id.replace(/^\w+-2030-|:00\.000Z$/g, '')).reverse();
}

describe('the ticks of a schedule', () => {
  it.each([
    ['in UTC by default', '0 9 * * *', undefined, '01-01T00:00', '2d', ['01-01T09:00', '01-02T09:00']],
    ['in its time zone', '0 9 * * 1', 'Asia/Kolkata', '01-01T00:00', '7d', ['01-07T03:30']],
    [
      'once, just after a skipped time',
      '30 2 * * *',
      'America/New_York',
      '03-10T00:00',
      '2d',
      ['03-10T07:00', '03-11T06:30'],
    ],
    ['once for several skipped times', '0,20,40 2 * * *', 'America/New_York', '03-10T00:00', '1d', ['03-10T07:00']],
    ['once for a repeated time', '30 1 * * *', 'America/New_York', '11-03T00:00', '2d', ['11-03T05:30', '11-04T06:30']],
    [
      'once for each of several repeated times',
      '0,30 1 * * *',
      'America/New_York',
      '11-03T00:00',
      '1d',
      ['11-03T05:00', '11-03T05:30'],
    ],
    [
      'every hour through a repeated one',
      '0 * * * *',
      'America/New_York',
      '11-03T04:30',
      '4h',
      ['11-03T05:00', '11-03T06:00', '11-03T07:00', '11-03T08:00'],
    ],
    [
      'every hour through a skipped one',
      '0 * * * *',
      'America/New_York',
      '03-10T05:30',
      '3h',
      ['03-10T06:00', '03-10T07:00', '03-10T08:00'],
    ],
  ])('fall %s', async (_, cron, timezone, start, span, expected) => {
    const engine = memory({ startAt: `2030-${start}Z` });
    onTestFinished(() => engine.close());
    await startWorker(engine, [{ ...Once, schedule: { cron, timezone } }]);
    await engine.advance(span);
    expect(await startsOf(clientOf(engine, Once))).toEqual(expected);
  });
});

describe.each(['memory', 'sqlite'])('schedules on %s', (database) => {
  const everyMinute = (base, rest = {}) => [{ ...base, schedule: { cron: '* * * * *', ...rest } }];

  it('starts one instance a tick however many workers run', async () => {
    const cluster = new Cluster(database);
    const inputs = [];
    const nodes = [cluster.open(), cluster.open(), cluster.open()];
    for (const node of nodes)
      await node.work(everyMinute(Once, { input: 'x' }), { work: (input) => inputs.push(input) });
    await cluster.advance(2 * minute);
    expect([await startsOf(nodes[0].client(Once)), inputs]).toEqual([
      ['01-01T00:01', '01-01T00:02'],
      ['x', 'x'],
    ]);
  });

  it('starts only the latest tick that an outage missed', async () => {
    const cluster = new Cluster(database);
    const node = cluster.open();
    const worker = await node.work(everyMinute(Once));
    await worker.stop();
    await cluster.advance(10.5 * minute);
    await worker.start();
    expect(await startsOf(node.client(Once))).toEqual(['01-01T00:10']);
  });

  it.each([
    ['*/20 * * * *', ['10-27T01:40']],
    ['30 2 * * *', ['10-27T00:30']],
  ])('catches up with %s in the repeated hour', async (cron, expected) => {
    const cluster = new Cluster(database);
    const node = cluster.open();
    const worker = await node.work([{ ...Once, schedule: { cron, timezone: 'Europe/Paris' } }]);
    await worker.stop();
    await cluster.advance(Date.parse('2030-10-27T01:45Z') - Date.parse('2030-01-01'));
    await worker.start();
    expect(await startsOf(node.client(Once))).toEqual(expected);
  });

  it('owes nothing for the time before its cron was changed, and nothing with schedules off', async () => {
    const cluster = new Cluster(database);
    const node = cluster.open();
    await (await node.work([{ ...Once, schedule: { cron: '0 0 1 6 *' } }])).stop();
    await node.work(everyMinute(Once), {}, { schedules: false });
    await cluster.advance(1.5 * minute);
    await node.work(everyMinute(Once));
    expect(await startsOf(node.client(Once))).toEqual([]);
  });

  it.each([
    [undefined, ['01-01T00:01', '01-01T00:03']],
    ['allow', ['01-01T00:01', '01-01T00:02', '01-01T00:03']],
  ])('with overlap %s, while the last instance still runs', async (overlap, expected) => {
    const cluster = new Cluster(database);
    const node = cluster.open();
    await node.work(everyMinute(Waiter, { overlap }));
    await cluster.advance(2.5 * minute);
    await node.client(Waiter).get('Waiter-2030-01-01T00:01:00.000Z').raise('Go', 1);
    await cluster.advance(minute);
    expect(await startsOf(node.client(Waiter))).toEqual(expected);
  });
});
