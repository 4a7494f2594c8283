// A process may hold wfc twice, and under Jest it runs in another realm than Node's own errors and objects.

import { runInNewContext } from 'node:vm';
import { describe, expect, it, onTestFinished } from 'vitest';
import { findFunction } from '../../runtime/activities/functions.js';
import { toPayload } from '../../runtime/data/data-type.js';
import { judging } from '../../runtime/data/format-1.js';
import { toJson } from '../../runtime/data/json.js';
import { defaultLimits } from '../../runtime/data/limits.js';
import { timeToMillis } from '../../runtime/data/time.js';
import { bare } from '../../runtime/workflow/typing.js';
import { generate } from '../support/build.js';
import { copies, newRealm } from '../support/copy.js';
import { freePort } from '../support/free-port.js';
import { httpStub, reply } from '../support/http-stub.js';

const { directory } = await generate({
  'common.yaml': `
types:
  Price: { $jsonSchema: { type: number, multipleOf: 0.01 } }
  Row: { sku: string }
  Priced: { sku: string, price: number }
errors:
  Declined: { code: number }
  Locked:
  Gone:
activities:
  charge: { input: number }
  price: { output: Row | Priced }
  bill: { input: Price }
  ask: { input: number, output: string, http: { method: POST, url: 'http://127.0.0.1:\${ input }/' } }
`,
  'pay.yaml': `
workflow: Pay
input: { from: string, count: number }
output: string
steps:
  - call: charge
    with: \${ range(input.count).length + millisBetween(input.from, input.from) }
    catch:
      Declined: [return: 'declined \${ error.data.code }']
      InvalidData: [return: '\${ error.message }']
  - return: paid
`,
  'ask.yaml': `
workflow: Ask
input: number
output: string
steps:
  - { call: ask, with: '\${ input }', as: answer }
  - return: \${ answer }
`,
});
const load = await copies(`
  export * as wfc from 'wfc';
  export * from 'wfc/remote';
  export * from 'wfc/testing';
  export * as errors from ${JSON.stringify(`${directory}/activities.ts`)};
  export * as declarations from ${JSON.stringify(`${directory}/sources/common.declarations.ts`)};
  export { createClient } from ${JSON.stringify(`${directory}/client.ts`)};
  export { createWorker } from ${JSON.stringify(`${directory}/worker.ts`)};
  export { createHandler } from ${JSON.stringify(`${directory}/http.ts`)};
`);

const logger = { debug() {}, info() {}, warn() {}, error() {} };

async function working(generated, engine, activities = { charge() {} }) {
  const worker = generated.createWorker(engine, activities, { logger });
  await worker.start();
  onTestFinished(() => engine.close());
  return generated.createClient(engine);
}

const thrownBy = (promise) => promise.then(expect.unreachable, (error) => error);

describe.each([
  ['in one realm', load(), load()],
  ['in two realms', load(), load(newRealm())],
])('two copies %s', (_, one, other) => {
  const classesOf = ({ wfc: { createQueueClient: _, ...own }, RemoteError, errors }) => ({
    ...own,
    RemoteError,
    ...errors,
  });

  const asked = { id: 'a', name: 'Add', timeout: 1 };
  const argumentsOf = {
    WorkflowFailed: ['a', 'Failed', { name: 'Gone' }],
    RequestFailed: [asked, { name: 'Gone' }],
    RequestTimeout: [asked],
    BulkStopped: [{ total: 1, done: 0, refused: {} }, 0, new Error('down')],
  };

  it('an error is an instance of its own class in the other copy, and of no other', () => {
    const classes = Object.entries(classesOf(other));
    expect(classes.length).toBeGreaterThanOrEqual(13);
    for (const [name, Class] of Object.entries(classesOf(one))) {
      expect(Class).not.toBe(classesOf(other)[name]);
      const error = new Class(...(argumentsOf[name] ?? []));
      expect(classes.filter(([, each]) => error instanceof each).map(([each]) => each)).toEqual([name]);
    }
  });

  it('what only has the name is no instance', () => {
    const claimsAll = new Proxy({}, { get: () => true, has: () => true });
    for (const [name, Class] of Object.entries(classesOf(one))) {
      const values = [null, undefined, name, Object.create(null), Object.assign(new Error(), { name }), claimsAll];
      expect(values.filter((value) => value instanceof Class)).toHaveLength(0);
    }
  });

  it.each(['InvalidData', 'Declined', 'Locked'])("a user's subclass of %s is narrower than its base", (name) => {
    const [Base, OtherBase] = [classesOf(one)[name], classesOf(other)[name]];
    class Own extends Base {}
    class Sibling extends Base {}
    expect([Own, Base, OtherBase, Sibling].map((each) => new Own() instanceof each)).toEqual([true, true, true, false]);
    expect([new Base() instanceof Own, new OtherBase() instanceof Own]).toEqual([false, false]);
  });

  it("the engine evaluates the other's values, and knows its errors", async () => {
    const charged = [];
    const charge = (amount) => {
      charged.push(amount);
      if (amount === 3) throw new other.errors.Declined({ code: 51 });
    };
    const { Pay } = await working(one, other.memory(), { charge });
    const pay = async (count) => (await Pay.start({ from: '2030-01-01', count })).result();
    expect([await pay(2), await pay(3), await pay(-1)]).toEqual([
      'paid',
      'declined 51',
      'range takes a whole number from 0, not -1',
    ]);
    expect(charged).toEqual([2, 3]);
    expect(await thrownBy(Pay.get('none').describe())).toBeInstanceOf(one.wfc.InstanceNotFound);
  });

  it("the handler gives the status of the other's refusal", async () => {
    const engine = other.memory();
    onTestFinished(() => engine.close());
    const handler = one.createHandler(engine, { token: 'a-token-for-this-test' });
    const headers = { authorization: 'Bearer a-token-for-this-test' };
    const response = await handler(new Request('http://localhost/api/instances/none', { headers }));
    expect([response.status, (await response.json()).name]).toEqual([404, 'InstanceNotFound']);
  });

  it("a field that cannot be read is not dropped by the other's validator", () => {
    const row = { sku: 'a', price: Number.NaN };
    expect(() => toPayload(other.declarations.price.output, row, 'It', defaultLimits)).toThrow('price is NaN');
  });
});

it("another copy's validator judges by the format of the turn", () => {
  const { input } = load().declarations.bill;
  expect([false, true].map((isFormat1) => judging(isFormat1, () => !input.problem(4.35)))).toEqual([true, false]);
});

describe('a value of another realm', () => {
  it('is a time if it is a Date, and is refused if that is invalid', () => {
    expect(timeToMillis(runInNewContext('new Date(7)'))).toBe(7);
    expect(() => toJson(runInNewContext('({ at: new Date(NaN) })'), 'It', defaultLimits)).toThrow('an invalid Date');
  });

  it('has no activity that every object has', () => {
    const functions = runInNewContext('({ toString() {} })');
    expect(['toString', 'valueOf', 'constructor'].filter((name) => findFunction(functions, name))).toEqual([
      'toString',
    ]);
  });

  it('inherits nothing once an expression has built it', () => {
    expect(bare(runInNewContext('[{ counts: {} }]'))[0].counts.constructor).toBeUndefined();
  });
});

describe("in a realm that is not Node's own", () => {
  const copy = load(newRealm());
  const failureOf = async (...answers) => {
    const { url } = await httpStub(...answers);
    const { Ask } = await working(copy, copy.memory());
    return (await thrownBy((await Ask.start(Number(new URL(url).port))).result())).error.message;
  };

  it('a connection that was cut is told from one that was never made', async () => {
    expect(await failureOf((response) => response.destroy())).toBe('ask got no answer (UND_ERR_SOCKET)');
    const client = copy.createClient(copy.remote(`http://127.0.0.1:${await freePort()}`));
    expect((await thrownBy(client.Ask.get('a').describe())).message).toContain('(ECONNREFUSED)');
  });

  it('an unknown charset is named as such', async () => {
    const answer = reply(200, 'yes', { 'content-type': 'text/plain; charset=none' });
    expect(await failureOf(answer)).toContain('has the charset none, which is not known');
  });

  it("a mock's calls hold objects of the test's realm", async () => {
    const { activities, calls } = copy.mockActivities(copy.memory());
    await activities.price({ sku: 'a' }, {});
    expect(calls[0].input.constructor).toBe(calls[0].constructor);
  });
});
