/** Records a release's stored formats, and finishes what was recorded. */

import type { Host } from '../../runtime/host/host.js';
import type { Store } from '../../runtime/stores/store.js';
import { VirtualClock } from '../../runtime/testing/virtual-clock.js';
import { VirtualHost } from '../../runtime/testing/virtual-host.js';

const [start, hour] = [Date.UTC(2030, 0, 1), 3_600_000];
const silence = { debug() {}, info() {}, warn() {}, error() {} };

function open(store: Store, { createClient, createWorker }, from: number, work) {
  const clock = new VirtualClock(from);
  const host = new VirtualHost(store, clock);
  async function runUntil(time: number) {
    do await host.idle();
    while (clock.nextDue() <= time && clock.fireNext());
    clock.moveTo(time);
  }
  return { host, runUntil, client: createClient(host), worker: createWorker(host, { work }, { logger: silence }) };
}

async function instancesOf(host: Host) {
  const { instances } = await host.list({}, { limit: 1000 });
  return instances.toSorted((one, other) => (one.id < other.id ? -1 : 1));
}

/** Leaves an instance in the middle of each construct, and gives their histories. */
export async function record(store: Store, generated) {
  const { host, client, worker, runUntil } = open(store, generated, start, (input: string) => {
    if (input.startsWith('bad')) throw Object.assign(new Error('down'), { stack: 'Error: down' });
    return input.startsWith('slow') ? new Promise(() => {}) : input;
  });
  await worker.start();
  for (const name of Object.keys(client)) await client[name].start(name === 'Continuing' ? 1 : null, { id: name });
  await client.Resting.start(null, { id: 'later', startAt: new Date(start + 2 * hour) });
  for (const name of ['Waiting', 'Handling', 'Continuing']) {
    for (const text of ['dropped', 'early']) await client[name].get(name).raise('Early', text, { eventId: text });
  }
  await client.Cancelling.get('Cancelling').cancel('no longer wanted');
  await client.Resting.get('Resting').suspend();
  await runUntil(start + hour);
  await worker.stop({ grace: 0 });
  await client.Waiting.get('Waiting').raise('Go', 'raised with no worker');

  const histories = [];
  for (const { id } of await instancesOf(host)) histories.push([id, await host.recordedHistory(id)]);
  await host.close();
  return Object.fromEntries(histories);
}

/** Takes every recorded instance to its end. Gives how each ended, and the calls that this took. */
export async function finish(store: Store, generated) {
  const calls: Record<string, string[]> = {};
  const { host, client, worker, runUntil } = open(store, generated, start + hour, (input, context) => {
    calls[context.instanceId] = [...(calls[context.instanceId] ?? []), `${input}: ${context.idempotencyKey}`];
    return input;
  });
  await client.Handling.get('Handling').raise('Early', 'a repeat', { eventId: 'early' });
  await client.Failing.get('Failing').retry();
  await client.Resting.get('Resting').resume();
  for (const { id, workflow } of await instancesOf(host)) {
    if (workflow === 'Handling' || workflow === 'Continuing') await client[workflow].get(id).raise('Go', 'go');
  }
  await worker.start();
  await runUntil(start + 100 * hour);

  const endings = [];
  for (const { id } of await instancesOf(host)) {
    const { workflow, status, output } = await host.describe({ id });
    endings.push({ id, workflow, status, output, calls: calls[id]?.sort() ?? [] });
  }
  await host.close();
  return endings;
}
