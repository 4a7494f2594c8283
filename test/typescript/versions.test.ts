import { expect, test } from 'vitest';
import { fingerprintOf } from '../../compiler/compat/fingerprint.js';
import { freeze, frozenPath } from '../../compiler/compat/freeze.js';
import { declarationsOf } from '../../compiler/compat/uses.js';
import { compile } from '../../compiler/compile.js';
import { readTypes, sourcesOf } from './support.js';

const workflow = `
workflow: Checkout
input: &order { $typescript: ../src/orders.ts#Order }
output: { total: { $typescript: ../src/orders.ts#Money } }
events: { Changed: *order }
errors: { Declined: { $typescript: ../src/orders.ts#Money } }
state: { last: { type: { $typescript: ../src/orders.ts#Status }, initial: new } }
activities:
  price: { input: { $typescript: ../src/orders.ts#Order }, output: { $typescript: ../src/orders.ts#Money } }
steps:
  - { call: price, with: "\${ input }", as: total }
  - wait: Changed
  - return: { total: "\${ total }" }
`;

const orders = `
export type Status = 'new' | 'paid' | null;
export interface Money { cents: number; rates: Record<'eur' | 'usd', number> }
interface Line { sku: \`sku_\${string}\`; parts: readonly Line[]; at?: [number, number] }
export interface Order {
  lines: Line[];
  payment: { kind: 'card'; last4: string } | { kind: 'cash' };
  fee: Pick<Money, 'cents' | 'rates'>;
  status: Status;
  notes: { [key: string]: string | undefined };
  odd?: { $typescript: 'a'; type: 1; 'b?': readonly (readonly true[])[] };
}`;

const project = { 'definitions/checkout.yaml': workflow, 'src/orders.ts': orders };

function definitionOf(files) {
  const read = readTypes([], { 'definitions/types.yaml': '', ...files });
  expect(read.said).toEqual([]);
  const namespace = read.project.released[0]?.namespace ?? read.project.current;
  return {
    workflow: namespace.workflows.find(({ name }) => name.value === 'Checkout'),
    declarations: declarationsOf(namespace),
  };
}

const released = () => ({ [`definitions/${frozenPath('Checkout', 1)}`]: freeze(definitionOf(project)) });

test('a frozen file holds the type written out, and reads back as the same definition', () => {
  const frozen = released();
  expect(Object.values(frozen)[0]).not.toContain('orders.ts');
  expect(fingerprintOf(definitionOf(frozen))).toBe(fingerprintOf(definitionOf(project)));
});

test('the fingerprint follows neither the order of unions, nor names, comments or other types', () => {
  const rearranged = orders
    .replace("'new' | 'paid' | null", "null | 'paid' | 'new'")
    .replace("'eur' | 'usd'", "'usd' | 'eur'")
    .replace("'cents' | 'rates'", "'rates' | 'cents'")
    .replace("{ kind: 'card'; last4: string } | { kind: 'cash' }", "Cash | { /** Why. */ kind: 'card'; last4: string }")
    .replaceAll('Line', 'Item');
  const edited = {
    ...project,
    'definitions/a.yaml':
      'types: { First: { $typescript: ../src/orders.ts#First }, Also: { $typescript: ../src/orders.ts#Order } }',
    'src/orders.ts': `export type First = 'usd' | 'rates' | 'paid' | Item; interface Cash { kind: 'cash' }\n${rearranged}`,
  };
  expect(freeze(definitionOf(edited))).toBe(freeze(definitionOf(project)));
  expect(fingerprintOf(definitionOf(edited))).toBe(fingerprintOf(definitionOf(project)));
});

test('an edit of the TypeScript is held against the released version', async () => {
  const edit = (from, to) =>
    compile(sourcesOf({ ...project, ...released(), 'src/orders.ts': orders.replace(from, to) }));
  expect((await edit('last4: string', 'last4: string; brand?: string')).refrozen.size).toBe(1);
  expect((await edit('parts:', 'count: number; parts:')).diagnostics).toMatchObject([
    {
      code: 'released-version-changed',
      file: 'definitions/checkout.yaml',
      message: expect.stringMatching(/"lines\.\S*count" in the input is new/),
      excerpt: { token: '../src/orders.ts#Order' },
    },
  ]);
});

test('the output is that of the same type in YAML', async () => {
  const steps = "steps: [{ if: \"${ input.pay.kind === 'card' }\", then: [log: '${ input.pay.last4 }'] }]";
  const outputOf = async (type) => {
    const { files, diagnostics } = await compile(
      sourcesOf({
        'definitions/a.yaml': `workflow: A\ninput: Order\ntypes: { Order: ${type} }\n${steps}`,
        'src/a.ts': "export interface Order { next?: Order; pay: { kind: 'card'; last4: string } | { kind: 'cash' } }",
      }),
    );
    expect(diagnostics).toEqual([]);
    return files;
  };
  const yaml = `{ next?: Order, pay: "{ kind: 'cash' } | { kind: 'card', last4: string }" }`;
  expect(await outputOf('{ $typescript: ../src/a.ts#Order }')).toEqual(await outputOf(yaml));
});

test('a readonly list is called so where a plain one is expected', async () => {
  const { diagnostics } = await compile(
    sourcesOf({
      'definitions/a.yaml': `workflow: A\ninput: { $typescript: ../src/a.ts#Tags }\noutput: string[]\nsteps: [return: "\${ input }"]`,
      'src/a.ts': 'export type Tags = readonly string[];',
    }),
  );
  expect(diagnostics).toMatchObject([
    { message: expect.stringContaining('but this is readonly string[]'), help: expect.stringContaining('[...list]') },
  ]);
});
