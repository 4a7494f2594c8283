// Format 1 read a date as its midnight UTC in every zone. Never record this database again.

import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { SqliteStore } from '../../runtime/stores/sqlite/store.js';
import { VirtualClock } from '../../runtime/testing/virtual-clock.js';
import { VirtualHost } from '../../runtime/testing/virtual-host.js';
import { build, repository } from '../support/build.js';
import { temporaryProject } from '../support/cli.js';

const fixture = join(repository, 'test/fixtures/format-1-calendar');
const [then, now] = ['2031-03-28T23:00:00.000Z', '2031-04-01T05:00:00.000Z'];

it('keeps the dates, the timer and the child that a run had, and reads a date in its zone from then on', async () => {
  const path = join(temporaryProject(), 'wfc.db');
  copyFileSync(join(fixture, 'wfc.db'), path);
  const { createWorker, createClient } = await build(readFileSync(join(fixture, 'workflows.yaml'), 'utf8'));
  const deploy = async (time: string) => {
    const host = new VirtualHost(new SqliteStore(path), new VirtualClock(Date.parse(time)));
    onTestFinished(() => host.close());
    await createWorker(host, { note: () => expect.unreachable() }).start();
    await host.idle();
    return { host, run: createClient(host).Renewal.get('renewal') };
  };

  for (const [time, waitingFor] of [
    ['2031-03-02', { until: then }],
    ['2031-03-29', { name: 'Go' }],
  ] as const) {
    const { host, run } = await deploy(time);
    expect(await run.describe()).toMatchObject({ status: 'Running', waitingFor: [waitingFor] });
    await host.close();
  }
  const { run } = await deploy(now);
  await run.raise('Go');
  expect(await run.result()).toEqual([then, then, `invoice-${then}`, now]);
});
