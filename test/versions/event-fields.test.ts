import { describe, expect, test } from 'vitest';
import { build } from '../support/build.js';
import { minute, Running } from './running.js';
import { release } from './support.js';

const pay = { cents: 5, card: { last: '4242', brand: 'visa' }, currency: 'EUR' };
const narrow = '{ cents: integer, card: { last: string } }';
const wide = '{ cents: integer, card: { last: string, brand?: string }, currency?: string }';

const account = (payload: string, first: string, version = 1) => `
workflow: W
version: ${version}
input: integer
output: string
events:
  Pay: ${payload}
  Go:
steps:
  - { if: input === 0, then: [${first}] }
  - { wait: Pay, as: pay }
  - wait: Go
  - return: \${ JSON.stringify(pay) }
`;

async function outputOf(running: Running) {
  await running.raise('Go');
  return JSON.parse((await running.ending()).output);
}

describe('an event keeps its fields', () => {
  test.each([
    ['fewer fields', narrow],
    ['no payload', ''],
  ])('across continueAsNew, from a version that gives it %s', async (_, payload) => {
    const steps = 'wait: Go, continueAsNew: 1';
    const released = release({ 'w.yaml': account(payload, steps) });
    const running = await (await new Running().deploy(released)).start(0);
    await running.deploy({ ...released, 'w.yaml': account(wide, steps, 2) });
    await running.raise('Pay', pay);
    await running.raise('Go');
    expect(await outputOf(running)).toEqual(pay);
  });

  test('for the instance that orStart starts', async () => {
    const steps = 'wait: Go, return: early';
    const released = release({ 'w.yaml': account(narrow, steps) });
    const running = await (await new Running().deploy(released)).start(0);
    await running.deploy({ ...released, 'w.yaml': account(wide, steps, 2) });
    await running.client.W.raiseOrStart('one', 'Pay', pay, 1);
    await running.raise('Go');
    expect(await outputOf(running)).toEqual(pay);
  });

  describe('that a newer caller gave while an older worker ran', () => {
    async function raised(input: number) {
      const files = { 'w.yaml': account(narrow, 'wait: Go') };
      const before = { ...files, ...release(files) };
      const after = { ...before, 'w.yaml': account(wide, 'wait: Go') };
      const running = await (await new Running().deploy(before)).start(input);
      await (await build(after)).createClient(running.host).W.get('one').raise('Pay', pay);
      await running.pass(minute);
      return { running: await running.deploy(after), after };
    }

    test('if it is read after the edit, and on every replay', async () => {
      const { running, after } = await raised(0);
      await running.raise('Go');
      await running.deploy(after);
      expect(await outputOf(running)).toEqual(pay);
    });

    test('but gains none if it was read before', async () => {
      const { running } = await raised(1);
      expect(await outputOf(running)).toEqual({ cents: 5, card: { last: '4242' } });
    });
  });
});
