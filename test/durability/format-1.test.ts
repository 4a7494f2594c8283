// Where the language's rules have changed, a history of format 1 keeps the past that it had. Never record it again.

import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { SqliteStore } from '../../runtime/stores/sqlite/store.js';
import { replayingEachTurn } from '../../runtime/testing/replaying-execution.js';
import { VirtualClock } from '../../runtime/testing/virtual-clock.js';
import { VirtualHost } from '../../runtime/testing/virtual-host.js';
import { build, repository } from '../support/build.js';
import { temporaryProject } from '../support/cli.js';
import { edit, type Files, release } from '../versions/support.js';

const read = (name: string) => readFileSync(join(repository, 'test/fixtures/format-1-rules', name), 'utf8');
const original = { 'w.yaml': read('workflows.yaml') };
const silence = { debug() {}, info() {}, warn() {}, error() {} };
// As that release ended them, but for the run that it began after the cancel.
const endings = {
  ...JSON.parse(read('endings.json')),
  CancelledContinuing: { status: 'Cancelled', output: null, calls: [] },
};

const edited = edit(
  original['w.yaml'],
  ...['{ do: [return: refused] }', '{ do: [return: refused], finally: [log: refused] }'],
  ...['state:\n  first:', 'state:\n  trace: { type: uuid, initial: "${ uuid() }" }\n  first:'],
  ...['stage: ${ uuid() }', 'stage: Drawing'],
  ...['{ id: string }', '{ id: string, "address?": email }'],
  ...['"${ all.address }"', 'ada@example.com'],
  ...['100ms', '5m'],
  ...['attempts: 2', 'attempts: 9'],
);

function copy() {
  const path = join(temporaryProject(), 'wfc.db');
  copyFileSync(join(repository, 'test/fixtures/format-1-rules/wfc.db'), path);
  return path;
}

/** Runs a worker, raises the event on every instance if there is one, and gives how each then stands. */
async function deploy(path: string, files: Files, event?: string) {
  const { createWorker, contracts } = await build(files);
  const clock = new VirtualClock(Math.max(Date.UTC(2030, 0, 2), Date.now() + 600_000));
  const host = new VirtualHost(new SqliteStore(path), clock, { wrapExecution: replayingEachTurn });
  onTestFinished(() => host.close());
  const calls = Object.fromEntries(Object.keys(endings).map((id) => [id, []]));
  const work = (input, { instanceId }) => calls[instanceId].push(input) && input;
  await createWorker(host, { work, mail() {} }, { logger: silence }).start();
  const stands = {};
  for (const [signature] of contracts) {
    const id = signature.name;
    if (event) await host.raise([signature], { id, name: event, data: null });
    await host.idle();
    const { status, output, error } = await host.describe({ id });
    stands[id] = { status, output, calls: calls[id], ...(status === 'Stalled' && { error: error.message }) };
  }
  await host.close();
  return stands;
}

it('finishes each instance as it began', async () => {
  expect(await deploy(copy(), original, 'Go')).toEqual(endings);
});

it('keeps that past through accepted edits, once a worker has given it a fingerprint unasked', async () => {
  const path = copy();
  await deploy(path, original);
  expect(await deploy(path, { ...release(original), 'w.yaml': edited }, 'Go')).toEqual(endings);
});

it('stalls on code that would change its state before it has one', async () => {
  const path = copy();
  const { Drawing } = await deploy(path, { 'w.yaml': edited });
  expect(Drawing).toMatchObject({ status: 'Stalled', error: expect.stringContaining('state.first') });
  expect((await deploy(path, { 'w.yaml': edited })).Drawing).toMatchObject({ status: 'Stalled' });
  expect((await deploy(path, original)).Drawing).toMatchObject({ status: 'Running' });
});

it('takes a retry that is added to a block before it has one', async () => {
  const end = '    catch: []\n  - { if: receipt';
  const retried = edit(original['w.yaml'], end, `    retry: { attempts: 2 }\n${end}`);
  expect(await deploy(copy(), { ...release(original), 'w.yaml': retried }, 'Go')).toEqual(endings);
});
