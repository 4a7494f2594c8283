import { createDecipheriv, createHmac } from 'node:crypto';
import { inspect } from 'node:util';
import { trace } from '@opentelemetry/api';
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-base';
import { afterEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { dapr } from 'wfc/dapr';
import { durableTask } from 'wfc/durable-task';
import { remote } from 'wfc/remote';
import { sqlite } from 'wfc/sqlite';
import { temporal } from 'wfc/temporal';
import { Opener, Sealer } from '../../runtime/host/encryption/cipher.js';
import { holdsData } from '../../runtime/host/encryption/details.js';
import { readKeys } from '../../runtime/host/encryption/keys.js';
import { aroundCommits, Cluster, Once, temporaryFile, work, workflow } from '../host/support.js';
import { closing } from '../stores/support.js';
import { encryptedSqlite, newKey, oldKey } from './support.js';

afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

describe('the option keys', () => {
  it.each([
    [[oldKey, newKey.slice(0, 24)], 'Key 2 of keys has 18 bytes'],
    [['ab'.repeat(32)], 'Key 1 of keys has 48 bytes'],
    [[`${oldKey}!`], 'Key 1 of keys is not base64'],
    [[undefined], 'Key 1 of keys is not base64'],
    [[Buffer.alloc(16)], 'Key 1 of keys has 16 bytes'],
    [`${oldKey},`, 'Key 2 of keys has 0 bytes'],
    ['', 'Key 1 of keys has 0 bytes'],
    [[], 'keys must be a list'],
    [null, 'keys must be a list'],
  ])('refuses %j, and does not show it', (keys, message) => {
    const open = () => sqlite(temporaryFile(), { keys });
    expect(open).toThrow(message);
    expect(open).not.toThrow(/AQEB|AgIC|abab/);
  });

  it('takes bytes or base64, wins over WFC_KEYS, and is not shown with its engine', () => {
    vi.stubEnv('WFC_KEYS', 'wrong');
    expect(() => readKeys(undefined)).toThrow('Key 1 of WFC_KEYS has 3 bytes');
    const idsOf = (keys) => readKeys(keys).map(({ id }) => id);
    expect(idsOf([Buffer.alloc(32, 1), newKey])).toEqual(idsOf(`${oldKey}, ${newKey}\n`));
    const engine = closing(sqlite(temporaryFile(), { keys: oldKey }));
    expect(inspect(engine, { depth: 20, showProxy: true })).not.toMatch(/AQEB|01 01 01/);
  });

  it('is refused by the engines that cannot encrypt, as is WFC_KEYS by those that store', () => {
    const address = 'http://127.0.0.1:1';
    for (const open of [temporal, dapr, durableTask, (options) => remote(address, options)]) {
      expect(() => open({ keys: [oldKey] })).toThrow('does not support the option keys');
    }
    vi.stubEnv('WFC_KEYS', oldKey);
    for (const open of [temporal, dapr, durableTask]) expect(open).toThrow('would store data unencrypted');
    closing(remote(address));
  });
});

describe('an encrypted text', () => {
  const keys = readKeys([oldKey]);

  it('is AES-256-GCM in the form that is stored', () => {
    const sealed = new Sealer(keys[0]).seal('place', 'text 漢');
    expect(sealed.slice(0, 9)).toBe(
      `\x01${createHmac('sha256', Buffer.alloc(32, 1)).update('wfc id').digest('hex').slice(0, 8)}`,
    );
    const key = createHmac('sha256', Buffer.alloc(32, 1))
      .update(`wfc texts ${sealed.slice(0, 25)}`)
      .digest();
    const bytes = Buffer.from(sealed.slice(25), 'base64');
    const decipher = createDecipheriv('aes-256-gcm', key, bytes.subarray(0, 12));
    decipher.setAAD(Buffer.from('place')).setAuthTag(bytes.subarray(12, 28));
    expect(Buffer.concat([decipher.update(bytes.subarray(28)), decipher.final()]).toString()).toBe('text 漢');
  });

  it('has a nonce of its own, under a key that is renewed', () => {
    const sealer = new Sealer(keys[0], 400);
    const texts = Array.from({ length: 1200 }, () => sealer.seal('place', 'same'));
    expect(new Set(texts.map((text) => text.slice(25, 41))).size).toBe(1200);
    expect(new Set(texts.map((text) => text.slice(0, 25))).size).toBe(3);
    const opener = new Opener(keys);
    expect(new Set(texts.map((text) => opener.open('place', text)))).toEqual(new Set(['same']));
  });

  it('is made of any field of a row that is not known to hold no data', () => {
    expect(holdsData('{"fingerprint":"f","waitingFor":[{"kind":"event","step":"a","key":"k"}]}')).toBe(false);
    for (const field of [
      '"added":1',
      '"waitingFor":[{"kind":"held","error":{}}]',
      '"queue":{"cancel":{"reason":"r"}}',
    ]) {
      expect(holdsData(`{"fingerprint":"f",${field}}`)).toBe(true);
    }
  });
});

describe('with keys', () => {
  it('a commit takes one cipher for an instance, and none for a stage that stays', async () => {
    const Five = workflow('Five', function* ($, input) {
      $.step('stage').stage(() => 'busy');
      for (const n of $.step('each').each([1, 2, 3, 4, 5])) yield* $.step('work').call(work, [input, n]);
    });
    const cluster = new Cluster(encryptedSqlite);
    const member = cluster.open();
    await member.work([Five]);
    const seal = vi.spyOn(Sealer.prototype, 'seal');
    await (await member.client(Five).start('card')).result();
    expect(seal.mock.calls.map(([place]) => place.split(' ')[0])).toEqual(['details', ...Array(6).fill('instance')]);
  });

  it("no span and no line of the worker's quotes an error", async () => {
    const exporter = new InMemorySpanExporter();
    trace.setGlobalTracerProvider(new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }));
    onTestFinished(() => trace.disable());
    const Broken = workflow('Broken', () => {
      throw new Error('secret');
    });
    const cluster = new Cluster(encryptedSqlite);
    let faults = 0;
    const member = cluster.open({
      wrap: aroundCommits((changes, commit) => (faults-- > 0 ? JSON.parse('secret') : commit(changes))),
      wrapExecution: ({ workflow, execution }) => (workflow === Broken ? JSON.parse('secret') : execution),
    });
    await member.work([Once, Broken], { work: (input) => Promise.reject(new Error(input)) });
    await member.client(Once).start('secret');
    await member.client(Broken).start(null);
    await cluster.idle();
    faults = 2;
    await expect(member.client(Once).start(null)).rejects.toThrow('secret');
    await cluster.advance(2000);

    const statuses = exporter.getFinishedSpans().flatMap(({ status }) => status.message ?? []);
    expect(statuses).toEqual(['ActivityFailed', 'ActivityFailed']);
    const logged = inspect(cluster.logger.lines, { depth: 9 });
    for (const said of ['has failed', 'is stalled', 'SyntaxError']) expect(logged).toContain(said);
    expect(logged).not.toContain('secret');
  });
});
