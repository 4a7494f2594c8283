import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { InstanceNotFound, InvalidData, RequestFailed, RequestTimeout } from 'wfc';
import { dapr } from 'wfc/dapr';
import { durableTask } from 'wfc/durable-task';
import { RemoteError, remote } from 'wfc/remote';
import { sqlite } from 'wfc/sqlite';
import { temporal } from 'wfc/temporal';
import { describeDetails, describeWaiting } from '../../runtime/cli/instances/wording.js';
import { entriesOf } from '../../runtime/console/app/instance/entries.js';
import { listen } from '../../runtime/http/server.js';
import { bufferingProxy } from '../http/proxy.js';
import { send } from '../http/served.js';
import { build } from '../support/build.js';
import { temporaryProject } from '../support/cli.js';
import { freePort } from '../support/free-port.js';
import { all, silent, until } from './project.js';
import { talkingProject } from './talking-project.js';

const built = await build(talkingProject);
const { api } = await built.load('http');
const ada = { owner: 'Ada' };
const pen = { sku: 'pen' };
const failureOf = (call) => call.then(expect.unreachable, (error) => error);

/** A worker and a server on SQLite. The price of `slow` comes only after `release()`. */
async function shop() {
  const engine = sqlite(join(temporaryProject(), 'wfc.db'));
  let release: (amount: number) => void;
  const released = new Promise((resolve) => {
    release = resolve;
  });
  const price = vi.fn((sku) => (sku === 'slow' ? released : 5));
  await built.createWorker(engine, { price }, { logger: silent }).start();
  let server = await listen(engine, api, { host: '127.0.0.1', port: 0 });
  const { url } = server;
  onTestFinished(async () => {
    await server.close();
    await engine.close();
  });
  const restart = async (meanwhile) => {
    await server.close();
    await meanwhile();
    server = await listen(engine, api, { host: '127.0.0.1', port: Number(new URL(url).port) });
  };
  const local = built.createClient(engine);
  const open = async (id) => (await local.Cart.raiseOrStart(id, 'Open', null, ada)).id;
  const call = (method, path, body?) => send(url, method, path, body);
  return { engine, local, url, open, price, release: () => release(7), restart, call };
}

describe.each(['embedded', 'remote'])('the client, %s', (kind) => {
  async function connect() {
    const served = await shop();
    return { ...served, client: kind === 'remote' ? built.createClient(remote(served.url)) : served.local };
  }

  test('ask gives the reply, and the same again for the same requestId', async () => {
    const { client, open, price } = await connect();
    const cart = client.Cart.get(await open('a/b'));
    for (const _ of [1, 2]) expect(await cart.ask('AddItem', pen, { requestId: 'r' })).toEqual({ total: 5 });
    expect(price).toHaveBeenCalledOnce();
    expect(await Promise.all([cart.ask('Total'), cart.ask('Total', null, { timeout: 30_000.5 })])).toEqual([5, 5]);
  });

  test('askOrStart starts the instance only if it is not running', async () => {
    const { client } = await connect();
    await expect(client.Cart.get('a').ask('Total')).rejects.toBeInstanceOf(InstanceNotFound);
    for (const owner of ['Ada', 'Bob']) expect(await client.Cart.askOrStart('a', 'Total', null, { owner })).toBe(0);
    expect((await client.Cart.get('a').describe()).input).toEqual(ada);
  });

  test('a declared error and an end are RequestFailed', async () => {
    const { client, open } = await connect();
    const cart = client.Cart.get(await open('a'));
    const refused = await failureOf(cart.ask('AddItem', { sku: 'gone' }));
    expect(refused).toBeInstanceOf(RequestFailed);
    expect(refused).toMatchObject({ taken: true, error: { name: 'SoldOut', data: { sku: 'gone' } } });
    expect(refused.message).toMatch(/^The request AddItem to "a" failed with SoldOut/);
    // The event is not held back by the request before it, and does not overtake it.
    const [unread] = await Promise.all([failureOf(cart.ask('AddItem', pen)), cart.raise('Close')]);
    expect(unread).toMatchObject({ name: 'RequestFailed', taken: false });
  });

  test('a timeout says whether the request was taken, and what to do', async () => {
    const { client, price, release } = await connect();
    const cart = await client.Cart.start(ada);
    const early = await failureOf(cart.ask('AddItem', pen, { timeout: '150ms' }));
    expect(early).toBeInstanceOf(RequestTimeout);
    expect(early).toMatchObject({ taken: false, message: expect.stringMatching(/150ms.*safe to ask again$/) });

    await cart.raise('Open');
    const askSlow = (timeout?) => cart.ask('AddItem', { sku: 'slow' }, { requestId: 'r', timeout });
    const patient = askSlow();
    await vi.waitFor(() => expect(price).toHaveBeenCalled(), 30_000);
    expect(await failureOf(askSlow(0))).toMatchObject({
      taken: true,
      message: expect.stringContaining('requestId "r"'),
    });
    release();
    expect(await patient).toEqual({ total: 7 });
    expect(price.mock.calls.map(([sku]) => sku)).toEqual(['slow']);
  });

  test('publish gives an event to the instance that waits, or keeps it', async () => {
    const { client } = await connect();
    const first = await client.Order.start('k 1');
    await until(first, { waitingFor: [{ kind: 'event', name: 'Paid', key: 'k 1' }] });
    for (const _ of [1, 2]) {
      const options = { key: 'k 1', eventId: 'e' };
      expect(await client.Order.publish('Paid', { amount: 1 }, options)).toEqual({ deliveredTo: first.id });
    }
    expect(await client.Order.publish('Paid', { amount: 2 }, { key: 'k 1' })).toEqual({ deliveredTo: null });
    expect([await first.result(), await (await client.Order.start('k 1')).result()]).toEqual([1, 2]);
  });
});

describe('what the client hands to its engine', () => {
  const { limits } = remote('http://localhost');
  const paid = { amount: 1 };
  function recording() {
    const requests = [];
    const record = async (_, request) => requests.push(request) && { status: 'Replied', output: null };
    const engine = { limits, start: record, raise: record, ask: record, publish: record };
    return { requests, client: built.createClient(engine) };
  }
  const withTransaction = [
    ({ Order }, options) => Order.start('k', options),
    ({ Order }, options) => Order.get('a').raise('Poked', null, options),
    ({ Order }, options) => Order.raiseOrStart('a', 'Poked', null, 'k', options),
    ({ Order }, options) => Order.publish('Paid', paid, { key: 'k', ...options }),
  ];

  test('a timeout of 30s and a keep of 7d by default', async () => {
    const { client, requests } = recording();
    await client.Cart.get('a').ask('total');
    await client.Order.publish('Paid', paid, { key: 'k' });
    expect(requests).toMatchObject([{ name: 'Total', timeout: 30_000 }, { keep: 7 * 86_400_000 }]);
  });

  test.each([
    [({ Cart }) => Cart.get('a').raise('AddItem', pen), 'is a request, which has a reply: use ask'],
    [({ Cart }) => Cart.raiseOrStart('a', 'AddItem', pen, ada), 'use ask'],
    [({ Cart }) => Cart.publish('AddItem', pen, { key: 'k' }), 'use ask'],
    [({ Cart }) => Cart.get('a').ask('Open'), 'is an event, which has no reply: use raise'],
    [({ Cart }) => Cart.get('a').ask('Add'), 'Its requests are AddItem, Total'],
    [({ Cart }) => Cart.get('a').raise('Shut'), 'Its events are Open, Close'],
    [({ Cart }) => Cart.get('a').ask('AddItem', {}), 'The input of AddItem does not fit'],
    [({ Cart }) => Cart.askOrStart('a', 'Total', null, {}), 'The input of Cart does not fit'],
    [({ Cart }) => Cart.get('a').ask('Total', null, { timeout: Infinity }), 'at most 1000 years'],
    [({ Cart }) => Cart.get('a').ask('Total', null, { requestId: '' }), 'must not be empty'],
    [({ Cart }) => Cart.get('a').ask('Total', null, { transaction: { query() {} } }), 'but not "transaction"'],
    [({ Order }) => Order.publish('Poked', null, { key: 'k' }), 'No wait takes that event by key'],
    [({ Order }) => Order.publish('Paid', paid), 'takes the option key'],
    [({ Order }) => Order.publish('Paid', paid, { key: 7 }), 'key must be a string'],
    [({ Order }) => Order.publish('Paid', paid, { key: '' }), 'key must not be empty'],
    [({ Order }) => Order.publish('Paid', paid, { key: 'k', keep: 'long' }), 'keep must be a duration'],
  ])('nothing, for the mistake %#', async (call, message) => {
    const { client, requests } = recording();
    const error = await failureOf(call(client));
    expect(error).toBeInstanceOf(InvalidData);
    expect(error.message).toContain(message);
    expect(requests).toEqual([]);
  });

  test.each(withTransaction)('the transaction of call %#, which is never ignored', async (call) => {
    const { client, requests } = recording();
    const transaction = { query() {} };
    await call(client, { transaction });
    for (const wrong of [undefined, null, 'yes', {}, Promise.resolve(transaction)]) {
      await expect(call(client, { transaction: wrong })).rejects.toThrow('transaction must be a pg client');
    }
    expect(requests).toHaveLength(1);
    expect(requests[0].transaction).toBe(transaction);
    for (const engine of [remote('http://localhost'), temporal(), dapr(), durableTask()]) {
      await expect(call(built.createClient(engine), { transaction })).rejects.toMatchObject({
        name: 'NotSupported',
        message: expect.stringMatching(/does not support (the option transaction|publish)|cannot raise an event/),
      });
    }
  });
});

describe('ask through remote', () => {
  test('is repeated across a restart under one requestId, with the time that is left', async () => {
    const { engine, url, open, price, release, restart } = await shop();
    const ask = vi.spyOn(engine, 'ask');
    const cart = built.createClient(remote(url)).Cart.get(await open('a'));
    const reply = cart.ask('AddItem', { sku: 'slow' }, { timeout: '10m' });
    await vi.waitFor(() => expect(ask).toHaveBeenCalledTimes(2), 30_000);
    await restart(release);
    expect(await reply).toEqual({ total: 7 });
    const requests = ask.mock.calls.map(([, request]) => request);
    expect(requests.length).toBeGreaterThan(2);
    expect(new Set(requests.map(({ requestId }) => requestId)).size).toBe(1);
    expect(requests.at(-1).timeout).toBeLessThan(requests[1].timeout);
    expect(price).toHaveBeenCalledOnce();
  });

  test('has one effect when its answer is lost, as has a publish with an eventId', async () => {
    const { local, url, open, price } = await shop();
    let requests = 0;
    const proxy = await bufferingProxy(url, async (_, pass, response) => {
      const answer = await pass();
      if (requests++ === 0) response.destroy();
      else answer(response);
    });
    const client = built.createClient(remote(proxy.url));
    expect(await client.Cart.get(await open('a')).ask('AddItem', pen)).toEqual({ total: 5 });
    expect(price).toHaveBeenCalledOnce();

    const order = await local.Order.start('k');
    await until(order, { waitingFor: [{ key: 'k' }] });
    const publish = (options) => client.Order.publish('Paid', { amount: 1 }, { key: 'k', ...options });
    requests = 0;
    expect(await publish({ eventId: 'e' })).toEqual({ deliveredTo: order.id });
    requests = 0;
    await expect(publish({})).rejects.toBeInstanceOf(RemoteError);
    expect(requests).toBe(1);
  });

  test('does not claim to know what became of a request when no server answers', async () => {
    const cart = built.createClient(remote(`http://127.0.0.1:${await freePort()}`)).Cart.get('a');
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
    onTestFinished(() => void vi.useRealTimers());
    const failure = failureOf(cart.ask('Total', null, { timeout: '1s', requestId: 'r' }));
    vi.advanceTimersByTime(6000);
    expect(await failure).toBeInstanceOf(RemoteError);
    expect((await failure).message).toMatch(/may or may not have been taken.*requestId "r"/);
  });
});

describe('the API', () => {
  test('answers 202 with a requestId while there is no reply, in a batch too', async () => {
    const { open, call, release } = await shop();
    const path = `/api/instances/${await open('a')}/requests/AddItem`;
    const input = { sku: 'slow' };
    const { status, body } = await call('POST', `${path}?wait=10ms`, { input });
    expect([status, body]).toEqual([202, { requestId: expect.stringMatching(/^auto-/) }]);
    const lines = [
      { call: 'ask', parameters: { id: 'a', request: 'AddItem' }, body: { input, ...body } },
      { call: 'publish', parameters: { workflow: 'Order', event: 'Paid' }, body: { payload: { amount: 1 }, key: 'k' } },
    ];
    expect(
      (await call('POST', '/api/batch', lines.map((line) => JSON.stringify(line)).join('\n'))).body.answers,
    ).toEqual([
      { status: 202, body },
      { status: 200, body: { deliveredTo: null } },
    ]);
    release();
    expect(await call('POST', path, { input, ...body })).toMatchObject({
      status: 200,
      body: { status: 'Replied', output: { total: 7 }, ...body },
    });
  });

  test('refuses a transaction, a bare number as a duration, and a request that is raised', async () => {
    const { open, call } = await shop();
    await open('a');
    const transaction = { query: 'x' };
    for (const [path, body, message] of [
      ['/api/workflows/Order/instances', { input: 'k', transaction }, 'unknown field "transaction"'],
      ['/api/instances/a/events/Open', { transaction }, 'unknown field "transaction"'],
      ['/api/workflows/Order/events/Paid', { key: 'k', transaction }, 'unknown field "transaction"'],
      ['/api/instances/a/requests/Total', { timeout: 5 }, 'timeout must be a duration'],
      ['/api/instances/a/events/Total', {}, 'use ask'],
      ['/v1.0/workflows/dapr/a/raiseEvent/AddItem', pen, 'use ask'],
    ]) {
      const answer = await call('POST', path, body);
      expect([answer.status, answer.body.message]).toEqual([400, expect.stringContaining(message)]);
    }
  });

  test("describes each workflow's requests and keyed events, and offers no request as an event", async () => {
    const { call } = await shop();
    const [cart] = (await call('GET', '/api/workflows/Cart')).body.versions;
    expect([cart.events, cart.requests].map((list) => list.map(({ name }) => name))).toEqual([
      ['Open', 'Close'],
      ['AddItem', 'Total'],
    ]);
    const { paths } = (await call('GET', '/api/openapi.json')).body;
    expect(
      Object.keys(paths)
        .filter((path) => /(Cart|Order).*\/(events|requests)\//.test(path))
        .sort(),
    ).toEqual([
      ...['events/Close', 'events/Open', 'requests/AddItem', 'requests/Total'].map(
        (rest) => `/api/workflows/Cart/instances/{id}/${rest}`,
      ),
      '/api/workflows/Order/events/Paid',
      '/api/workflows/Order/instances/{id}/events/Paid',
      '/api/workflows/Order/instances/{id}/events/Poked',
    ]);
    const { requestBody, responses } = paths['/api/workflows/Cart/instances/{id}/requests/AddItem'].post;
    const schemaOf = ({ content }) => content['application/json'].schema;
    expect(schemaOf(requestBody)).toMatchObject({ required: ['input'], properties: { input: { required: ['sku'] } } });
    expect(schemaOf(responses[200]).oneOf[0].properties.output).toMatchObject({ required: ['total'] });
  });

  test('counts the published events that expired unread', async () => {
    const { local, url, call } = await shop();
    const metrics = async () => (await call('GET', '/metrics')).body;
    const series = 'wfc_published_events_expired_total{workflow="Order",event="Paid"}';
    expect(await metrics()).toContain(`${series} 0\n`);
    await local.Order.publish('Paid', { amount: 1 }, { key: 'k', keep: 1 });
    await expect.poll(metrics, { timeout: 30_000 }).toContain(`${series} 1\n`);
    expect(await remote(url).expiredEvents()).toEqual([{ workflow: 'Order', event: 'Paid', count: 1 }]);
  });
});

test('the commands and the console have words for requests and keys', async () => {
  const { local, open } = await shop();
  const cart = local.Cart.get(await open('a'));
  await cart.suspend();
  const [shopper, order] = [await local.Shopper.start('a'), await local.Order.start('k')];
  for (const [run, words] of [
    [shopper, /^the reply to Total/],
    [order, /^event Paid with key "k"/],
  ]) {
    await expect.poll(async () => (await run.describe()).waitingFor.map(describeWaiting).join()).toMatch(words);
  }
  await cart.resume();
  await local.Order.publish('Paid', { amount: 1 }, { key: 'k' });
  await Promise.all([shopper.result(), order.result(), cart.ask('AddItem', pen, { requestId: 'r' })]);
  const histories = await Promise.all([cart, shopper, order].map((run) => all(run.history())));
  expect(histories.flatMap(entriesOf).map(({ title }) => title)).toEqual(
    expect.arrayContaining([
      'Received the request Total',
      'Replied to Total',
      'Ask Total',
      'Received Paid for the key k',
    ]),
  );
  const raised = histories[0].find(({ type, name }) => type === 'EventRaised' && name === 'AddItem');
  expect(describeDetails(raised)).toContain('request="r"');
});

// None of them connects before a worker starts.
describe.each([
  ['Temporal', temporal],
  ['Dapr', dapr],
  ['Durable Task', durableTask],
])('%s', (name, open) => {
  const refusal = (words) => expect.objectContaining({ name: 'NotSupported', message: expect.stringMatching(words) });

  test.each([
    ['Cart', 'takes a request'],
    ['Shopper', 'uses ask'],
    ['Order', 'waits by key'],
  ])('refuses to run %s', (workflow, deed) => {
    const workflows = built.program.workflows.filter(({ signature }) => signature.name === workflow);
    expect(() => open().createWorker({ ...built.program, workflows }, { price() {} }, {})).toThrow(
      refusal(`^${name} cannot run version 1 of ${workflow}: the step ".+" ${deed}`),
    );
  });

  test('refuses ask, publish and watch', async () => {
    const { Cart, Order } = built.createClient(open());
    await expect(Cart.get('a').ask('Total')).rejects.toEqual(refusal(`${name} does not support ask`));
    await expect(Order.publish('Paid', { amount: 1 }, { key: 'k' })).rejects.toEqual(refusal('support publish'));
    await expect(all(Cart.get('a').watch())).rejects.toEqual(refusal('support watch'));
  });
});
