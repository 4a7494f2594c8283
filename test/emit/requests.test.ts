import { beforeAll, expect, it } from 'vitest';
import { memory } from 'wfc/testing';
import { build } from '../support/build.js';
import { serviceErrors, strictest } from './tsc.js';

const cart = `
workflow: Cart
version: 2
errors: { Full: { most: integer } }
events: { Paid: number, Note: string }
requests:
  Add: { input: { $typescript: "item.ts#Item" }, output: { total: { $jsonSchema: { type: integer, minimum: 1 } } } }
  close-it:
  reply: { output: string }
handlers:
  Note: [log: "\${ event }"]
  reply: [{ reply: reply, with: here }]
steps:
  - while: true
    do:
      - { wait: [Add, close-it], as: ask }
      - { if: ask.name === 'close-it', then: [reply: close-it, break] }
      - { if: ask.data.count > 9, then: [{ reply: Add, error: Full, data: { most: 9 } }, continue] }
      - { reply: Add, with: { total: "\${ ask.data.count }" }, catch: [] }
  - { wait: Paid, key: "cart \${ workflow.id }" }
---
workflow: Shop
input: integer
output: string
steps:
  - ask: Add
    workflow: Cart
    to: c
    with: { count: "\${ input }" }
    orStart:
    as: reply
    catch:
      Full: [return: "at most \${ error.data.most }"]
      RequestFailed: [return: "\${ error.data.error.name } \${ error.data.taken }"]
  - return: total \${ reply.total }
---
workflow: Plain
steps: [{ sleep: 1s, catch: [log: "\${ error.name }"] }]`;

const older = `
workflow: Cart
requests: { Add: { input: string, output: boolean }, Old }
steps: [wait: Add, { reply: Add, with: true }, wait: Old, reply: Old]`;

let built: Awaited<ReturnType<typeof build>>;
beforeAll(async () => {
  const item = 'export interface Item { count: number }';
  built = await build({ 'cart.yaml': cart, 'item.ts': item, 'released/Cart.v1.yaml': older });
});

it('gives the client the requests and the published events of every version', () => {
  const service = `
    import type { Workflows } from 'GENERATED/client.js';
    import 'GENERATED/worker.js';
    import 'GENERATED/http.js';
    type Same<A, B> = [A, B] extends [B, A] ? true : false;
    type Cart = Workflows['Cart'];
    export const checks: [
      Same<keyof Cart['events'], 'Paid' | 'Note'>,
      Same<Cart['published'], { Paid: number }>,
      Same<keyof Cart['requests'], 'Add' | 'close-it' | 'reply' | 'Old'>,
      Same<Cart['requests']['Add']['input'], { count: number } | string>,
      Same<Cart['requests']['Add']['output'], { total: number } | boolean>,
      Same<Cart['requests']['close-it'], { input: null; output: null }>,
      Same<keyof Workflows['Shop'], 'input' | 'output' | 'state' | 'events'>,
    ] = [true, true, true, true, true, true, true];`;
  expect(serviceErrors(built.directory, [service], strictest)).toEqual([[]]);
});

it('says what each workflow needs, and imports it only there', async () => {
  const features = built.program.workflows.map(({ signature, features }) => [signature.name, features]);
  expect(features).toEqual(
    expect.arrayContaining([
      ['Cart', { requests: 'wait', key: 'Paid' }],
      ['Shop', { ask: 'Add', orStart: 'Add' }],
      ['Plain', undefined],
    ]),
  );
  const importers = (entry) => [...built.files].flatMap(([path, text]) => (text.includes(entry) ? path : []));
  expect(importers('wfc/internal/keys')).toEqual(['workflows/Cart.ts']);
  expect(importers('wfc/internal/requests').join()).not.toMatch(/plain|sources/i);
});

it('runs', async () => {
  const engine = memory();
  const worker = built.createWorker(engine, {});
  await worker.start();
  try {
    const { Cart, Shop } = built.createClient(engine);
    const shop = async (count) => (await Shop.start(count)).result();
    expect([await shop(3), await shop(10), await shop(0)]).toEqual(['total 3', 'at most 9', 'InvalidData true']);
    expect(await Cart.get('c').ask('reply')).toBe('here');
    expect(await Cart.get('c').ask('close-it')).toBe(null);
    expect(await Cart.publish('Paid', 5, { key: 'cart c' })).toEqual({ deliveredTo: 'c' });
    expect(await Cart.get('c').result()).toBe(null);
  } finally {
    await worker.stop();
    await engine.close();
  }
});
