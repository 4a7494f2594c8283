import { expect, it } from 'vitest';
import { compile } from '../../compiler/compile.js';
import { refuseStoredFeatures, refuseStoredFilters } from '../../runtime/engines/delegated/features.js';
import { build, sourcesOf } from '../support/build.js';
import { serviceErrors, strictest } from './tsc.js';

const order = (search) => `
workflow: Order
types:
  Item: { sku: string, price: number }
input:
  id: uuid
  size: [small, large]
  due?: datetime | null
  items: Item[]
  tags: Record<string, integer>
  extra: unknown
  outer:
    $jsonSchema: { type: object, required: [at, name], properties: { at: { type: string, format: date-time }, name: { type: string } } }
state:
  paid: { type: boolean, initial: false }
search:
${Object.entries(search)
  .map(([name, value]) => `  ${name}: ${value}`)
  .join('\n')}
steps:
  - log: hello
`;

const fields = {
  id: ['${ input.id }', 'string'],
  size: ['${ input.size }', 'string'],
  label: ['order ${ input.items.length }', 'string'],
  sku: ['${ input.items.at(0)?.sku.toUpperCase() }', 'string'],
  name: ['${ input.outer.name }', 'string'],
  total: ['${ input.items.reduce((sum, item) => sum + item.price, 0) }', 'number'],
  tag: ["${ input.tags['a'] ?? 0 }", 'number'],
  paid: ['${ state.paid }', 'boolean'],
  large: ['${ state.paid && input.items.length > 3 }', 'boolean'],
  due: ['${ input.due }', 'time'],
  latest: ["${ addTime(input.due ?? '2030-01-01', '1d') }", 'time'],
  at: ['{ type: datetime, value: "${ input.outer.at }" }', 'time'],
};

it('the kind of each value follows from the types, and types where', async () => {
  const written = Object.fromEntries(Object.entries(fields).map(([name, [value]]) => [name, value]));
  const { program, directory } = await build(order(written));
  const [workflow] = program.workflows;
  expect(workflow.signature.search.kinds).toEqual(
    Object.fromEntries(Object.entries(fields).map(([name, [, kind]]) => [name, kind])),
  );
  const service = (where) => `
    import type { Engine } from 'wfc';
    import { createClient } from 'GENERATED/client.js';
    export const count = (engine: Engine) => createClient(engine).Order.count({ where: ${where} });`;
  const good = "{ id: 'a', total: { gte: 1, lt: 2 }, paid: true, due: { lt: new Date() }, at: '2030-01-01' }";
  const wheres = [good, "{ total: '1' }", '{ totl: 1 }', '{ paid: { gt: false } }'];
  expect(serviceErrors(directory, wheres.map(service), strictest).map(({ length }) => length)).toEqual([0, 1, 1, 1]);

  expect(() => refuseStoredFeatures('temporal()', [workflow])).toThrow('cannot run Order: it has a search');
  expect(() => refuseStoredFilters('temporal()', { step: 'a' })).toThrow('does not support the filter step');

  const [without] = (await build(order({}))).program.workflows;
  expect([workflow.fingerprint, workflow.definition()]).toEqual([without.fingerprint, without.definition()]);
  const [current] = (await build({ 'a.yaml': order(written), 'released/Order.v1.yaml': without.definition() })).program
    .workflows;
  expect(current.signature.search.id).toBe(workflow.signature.search.id);
}, 60_000);

it('says what is wrong with each value', async () => {
  const wrong = {
    a: ['${ input.items }', 'must be a string, a number, a boolean or a time, but it is a list'],
    b: ['${ input.items[0] }', 'but it is an object'],
    c: ['${ now() }', '"now"'],
    d: ['${ uuid() }', '"uuid"'],
    e: ['${ workflow.id }', '"workflow"'],
    f: ['${ input.extra }', 'needs its type'],
    g: ['${ input.outer.at }', 'needs its type'],
    h: ['${ /^(a+)+$/.test(input.id) }', 'regular expression'],
    i: ['{ type: number, value: "${ input.id }" }', '"i" in "search"'],
    j: ['{ type: money, value: 1 }', '"type" must be string, number'],
    k: ['${ input.idd }', '"idd"'],
    'l-m': ['${ input.id }', 'cannot be the name'],
  };
  const text = order(Object.fromEntries(Object.entries(wrong).map(([name, [value]]) => [name, value])));
  const { diagnostics } = await compile(sourcesOf(text));
  expect(diagnostics.map(({ message }) => message)).toEqual(
    Object.values(wrong).map(([, message]) => expect.stringContaining(message)),
  );
}, 60_000);
