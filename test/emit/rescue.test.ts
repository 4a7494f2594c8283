import { expect, it } from 'vitest';
import { retryText } from '../../compiler/graph/labels.js';
import { refuseStoredFeatures } from '../../runtime/engines/delegated/features.js';
import { build, generate } from '../support/build.js';
import { serviceErrors, strictest } from './tsc.js';

const shipping = (policy, own = '') => `
workflow: Ship
activities:
  label:
  book: { retry: ${policy} }
steps:
  - call: label
  - { call: book, ${own} }
`;
const workflowOf = async (text) => (await build(text)).program.workflows[0];

it("a hold in an activity's policy is a feature of the step that calls it, unless that has its own", async () => {
  const policy = '[{ attempts: 2, only: [TypeError] }, { attempts: 1, whenExhausted: hold }]';
  const { program, project } = await build(shipping(policy));
  const [workflow] = program.workflows;
  expect(workflow.activities[1].retry[1]).toEqual({ attempts: 1, whenExhausted: 'hold' });
  expect(workflow.definition()).toContain('whenExhausted: hold');
  expect(() => refuseStoredFeatures('temporal()', [workflow])).toThrow('the step "book" has whenExhausted: hold');
  expect(retryText(project.current.activities[1].retry)).toBe('retry: 2 attempts for TypeError; 1 attempt, then hold');
  expect((await workflowOf(shipping(policy, 'retry: { attempts: 2 }'))).features).toBeUndefined();
});

it('only a hold changes the fingerprint', async () => {
  const fingerprintOf = async (more) => (await workflowOf(shipping(`{ attempts: 2, ${more} }`))).fingerprint;
  expect(await fingerprintOf('whenExhausted: fail')).toBe(await fingerprintOf(''));
  expect(await fingerprintOf('whenExhausted: hold')).not.toBe(await fingerprintOf(''));
});

it('a signature has the output of each call, also of one that another file declares', async () => {
  const { contracts, directory } = await build({
    'a.yaml': `
workflow: Pay
steps:
  - { call: charge, compensate: [{ call: refund }] }
  - { call: charge }
  - { call: count, id: __proto__ }
`,
    'b.yaml': `
types:
  Receipt: { reference: string }
activities:
  charge: { output: Receipt }
  refund:
  count: { output: { total: { $jsonSchema: { type: integer, minimum: 1 } } } }
`,
  });
  const { calls } = contracts[0][0];
  expect(Object.keys(calls)).toEqual(['charge', 'refund', 'charge#2', '__proto__']);
  const [charge, refund, , count] = Object.values(calls).map(({ output }) => output);
  expect(charge.trim({ reference: 'r', other: 1 })).toEqual({ reference: 'r' });
  expect(charge.problem({ reference: 1 })).toMatch(/reference/);
  expect(refund).toBeUndefined();
  expect([count.problem({ total: 1 }), count.problem({ total: 0 })]).toEqual([undefined, expect.any(String)]);

  const service = (code) => `
    import type { Engine } from 'wfc';
    import { createClient } from 'GENERATED/client.js';
    declare const engine: Engine;
    await createClient(engine).Pay.get('a').supply(${code});`;
  const uses = [`{ reference: 'r' }, { step: 'charge#2' }`, `{ total: 1 }, { step: 'charge' }`];
  expect(serviceErrors(directory, uses.map(service), strictest)).toEqual([[], [expect.stringMatching(/total/)]]);
});

it('a fail names what the nearest handler around it handles', async () => {
  const { files } = await generate(`
workflow: Ship
input: boolean
activities:
  book:
timeout: 1d
onTimeout:
  - { fail: late, id: ofBody }
steps:
  - call: book
    catch:
      - { fail: unread, id: ofCatch, if: input }
  - call: book
    catch:
      - { fail: "\${ error }", id: again, if: input }
      - sleep: 1h
        timeout: 1m
        onTimeout:
          - { fail: slow, id: ofTimeout, if: workflow.stepCount > 9 }
        compensate:
          - { fail: undone, id: inUndo }
        finally:
          - { fail: cleaned, id: inFinally, if: workflow.stepCount > 9 }
      - parallel:
          one: [{ fail: apart, id: inBranch }]
          two: [{ call: book }]
  - { fail: plain, id: outside }
`);
  const fails = files.get('workflows/Ship.ts').matchAll(/throw (?:\$\.after\((.*?), )?\$\.step\('(\w+)'\)\.fail/g);
  expect(Object.fromEntries([...fails].map(([, handled = null, id]) => [id, handled]))).toEqual({
    ofBody: "''",
    ofCatch: 'error',
    again: null,
    ofTimeout: "'sleep'",
    inUndo: null,
    inFinally: null,
    inBranch: 'error',
    outside: null,
  });
});
