import { beforeAll, describe, expect, it } from 'vitest';
import { compile } from '../../compiler/compile.js';
import { sourcesOf } from '../support/build.js';
import { errorsOf } from './definitions.js';

/** Steps with one mistake, the text at which it must be reported, and what must be said. */
const mistakes: [steps: string, at: string, said: string][] = [
  ['{ log: "${ input.cuont }" }', 'cuont', 'Order has no field "cuont" (did you mean "count"?)'],
  ['{ log: "${ state.onwer }" }', 'onwer', 'state has no field "onwer"'],
  ['{ log: "${ workflow.started }" }', 'started', '"workflow" has no field "started"'],
  ['{ log: "${ input.tags.lenght }" }', 'lenght', 'did you mean "length"?'],
  [`{ log: "\${ input['cuont'] }" }`, "'cuont'", 'has no field "cuont"'],
  ['{ log: "${ input.pay.last4 }" }', 'last4', 'first test "input.pay.kind"'],
  ['{ log: "${ input.address.city }" }', 'input.address', '"input.address" is possibly undefined'],
  ['{ log: "${ input.address.town }" }', 'input.address', 'possibly undefined'],
  ['{ log: "a ${ input.note }" }', 'input.note', 'possibly undefined'],
  ['{ log: "a ${ input.tags }" }', 'input.tags', "input.tags.join(', ')"],
  ['{ log: "${ input.extra }" }', 'input.extra', 'is not known'],
  ['{ log: "${ input.extra.a }" }', 'input.extra', 'is not known'],
  ['{ log: "${ input.tags.map(tag => tag.size).join() }" }', 'size', 'has no field "size"'],
  ['{ log: "${ input.tag.map(tag => tag.length).join() }" }', 'tag.map', 'did you mean "tags"?'],
  ['{ log: "${ input[input.id] }" }', 'input.id', 'cannot be indexed by string'],
  ['{ log: "${ input.totals[input.note] ?? 0 }" }', 'input.note', 'possibly undefined'],
  ['{ log: "${ input.id * 2 }" }', 'input.id', '"*" does not work on string and number'],
  ['{ log: "${ now() - workflow.startedAt }" }', 'now()', 'millisBetween'],
  ['{ log: "${ input.id as number }" }', 'input.id', 'cannot be cast to "number"'],
  ['{ log: "${ addTime(now(), 5) }" }', '5)', 'argument 2 of addTime() must be string, but this is number'],
  ['{ log: "${ addTime(now()) }" }', 'addTime', 'it is addTime(time, duration)'],
  ['{ log: "${ addCalendar(now(), { month: 1 }) }" }', 'month', 'did you mean "months"?'],
  ['{ log: "${ input.id.includes(input.note) }" }', 'input.note', 'possibly undefined'],
  ['{ log: "${ input.id.replace(1, 2) }" }', '1, 2', 'replace() does not take these arguments'],
  ['{ log: "${ input.tags.toSorted((a, b) => a < b).join() }" }', 'a < b', 'must be number, but this is boolean'],
  ['{ call: text, with: "${ input.note }" }', 'input.note', 'possibly undefined'],
  ['{ call: text, with: null }', 'null', 'the input of text must be string, but this is null'],
  ['{ call: text, with: 42 }', '42', 'write "42" in quotes'],
  ['{ call: text, with: "${ input }" }', 'input', 'must be string, but this is Order'],
  ['{ call: text, with: { a: 1 } }', '{ a', 'must be string, but this is { a: number }'],
  ['{ call: rank, with: glod }', 'glod', 'did you mean "gold"?'],
  [`{ call: rank, with: "\${ input.count > 0 ? 'gold' : 'tin' }" }`, "'tin'", 'but this is "tin"'],
  ['{ call: mail, with: { too: a@example.com } }', 'too', 'did you mean "to"?'],
  ['{ call: mail, with: { to: a@example.com, cc: x } }', 'cc', 'the input of mail has no field "cc"'],
  ['{ call: mail, with: "${ { to: input.id, cc: 1 } }" }', 'cc', 'has no field "cc"'],
  ['{ call: mail, with: "${ input }" }', 'input', 'lacks the field "to"'],
  ['{ call: mail, with: { to: "${ input.note }" } }', 'input.note', 'possibly undefined'],
  ['{ call: mail, with: { to: nobody } }', 'nobody', 'an email address'],
  ['{ call: mail, with: { to: a@example.com, copies: 0 } }', '0 }', 'must be >= 1'],
  ['{ call: charge, with: { kind: card } }', '{ kind', 'lacks the field "last4"'],
  ['{ call: charge, with: { kind: bnak } }', 'bnak', 'did you mean "bank"?'],
  ['{ call: charge, with: { kind: bank, last4: x } }', 'last4', 'has no field "last4"'],
  ['{ call: ping, retry: { attempts: "${ input.id }" } }', 'input.id', '"attempts" must be number | "unlimited"'],
  ['{ call: ping, timeout: "${ input.count }" }', 'input.count', 'the timeout must be string'],
  ['{ call: ping, attemptTimeout: "${ input.note }" }', 'input.note', 'possibly undefined'],
  ['{ sleep: "${ input.count }" }', 'input.count', 'needs a unit, as in ${ input.count }s'],
  ['{ sleepUntil: "${ input.count }" }', 'input.count', 'a time is ISO text'],
  ['{ if: input.note, log: yes }', 'input.note', 'write "input.note !== undefined"'],
  ['{ while: input.tags, do: [break] }', 'input.tags', 'write "input.tags.length > 0"'],
  ['{ waitUntil: state.owner }', 'state.owner', 'must be boolean'],
  ['{ wait: Go, where: event.who }', 'event.who', 'must be boolean'],
  ['{ wait: [Go], where: "event.data.whom === null" }', 'whom', 'Go has no field "whom"'],
  [`{ if: "input.tier === 'glod'", log: yes }`, "'glod'", 'did you mean "gold"?'],
  ['{ switch: "${ input.tier }", cases: { gold: [], silvre: [] } }', 'silvre', 'did you mean "silver"?'],
  ['{ switch: "${ input.id }", cases: { a: [] } }', 'input.id', 'add "else"'],
  ['{ switch: "${ state.open }", cases: { true: [] } }', 'state.open', 'no case for false'],
  [
    '{ forEach: n, in: "${ input.count }", do: [{ call: text, with: "${ n }" }, { log: "${ n.a }" }] }',
    'input.count',
    'range(input.count)',
  ],
  ['{ forEach: n, in: [1], concurrency: "${ input.id }", do: [] }', 'input.id', 'the concurrency must be'],
  ['{ let: { x: null } }\n  - { set: { x: a } }', 'a }', '${ null as string | null }'],
  ['{ let: { xs: [] } }\n  - { set: { xs: "${ [...xs, input.id] }" } }', 'input.id', '${ [] as string[] }'],
  ['{ let: { o: { a: 1 } } }\n  - { set: { o: { a: 1, b: 2 } } }', 'b: 2', 'has no field "b"'],
  ['{ set: { state.open: 1 } }', '1 }', 'state.open must be boolean, but this is 1'],
  ['{ fail: "${ input.count }" }', 'input.count', 'the message must be string'],
  ['{ fail: no, error: Declined, data: { reason: 1 } }', '1 }', '"reason" in the data of Declined must be string'],
  ['{ call: ping, catch: [{ log: "${ error.data.reason }" }] }', 'reason', 'first test "error.name"'],
  [
    '{ call: ping, catch: { Declined: [{ log: "${ error.data.raeson }" }] } }',
    'raeson',
    'the data of Declined has no field',
  ],
  ['{ call: ping, catch: [{ call: text, with: "${ error }" }] }', 'error }', 'but this is a caught error'],
  [`{ call: ping, finally: [{ if: "outcome === 'canceled'", log: yes }] }`, "'canceled'", 'did you mean "cancelled"?'],
  ['{ continueAsNew: "${ { ...input, count: input.id } }" }', 'input.id', '"count" in the input of Case'],
  ['{ send: Name, workflow: Case0, to: "${ input.count }", with: a }', 'input.count', '"to" must be string'],
  ['{ send: Name, workflow: Case0, to: a, with: "${ input.note }" }', 'input.note', 'possibly undefined'],
  [
    '{ send: Name, workflow: Case0, to: a, with: a, orStart: "${ input.count > 0 ? input : null }" }',
    'null',
    'must be Order',
  ],
  ['{ let: { Math: 1 } }\n  - { log: "${ Math.PI }" }', 'PI', '"Math", which is number, has no field'],
];

describe('a mistake of type', () => {
  let errors: Awaited<ReturnType<typeof errorsOf>>;
  beforeAll(async () => {
    errors = await errorsOf(mistakes.map(([steps]) => `\n  - ${steps}`));
  });

  it.each(mistakes.map((mistake, index) => [...mistake, index] as const))('is one error: %s', (_, at, said, index) => {
    const found = errors[index].map((error) => ({ at: error.at.slice(0, at.length), text: error.text }));
    expect(found).toEqual([{ at, text: expect.stringContaining(said) }]);
  });
});

describe('outside the steps', () => {
  const workflow = (keys: string) =>
    `workflow: W\ninput: { id: integer, tags: "string[]" }\n${keys}\nsteps: [{ log: a }]`;
  const http = (keys: string) =>
    `activities:\n  get:\n    input: { id: string, o: { a: string } }\n    http: { method: POST, ${keys} }`;

  it.each([
    [workflow('instanceId: w-${ input.di }'), 'has no field "di"'],
    [workflow('instanceId: ${ input.id }'), 'the instanceId must be string'],
    [workflow('state: { n: { type: integer, initial: "${ input.tags }" } }'), 'state.n must be number'],
    [workflow('state: { n: { type: integer, initial: 1.5 } }'), 'must be an integer'],
    [workflow('schedule: { cron: "0 0 * * *", input: { id: 1 } }'), 'lacks the field "tags"'],
    [workflow('schedule: { cron: "0 0 * * *", input: { id: a, tags: [] } }'), '"id" in the input of W must be number'],
    [http('url: "https://example.com/${ input.di }"'), 'has no field "di"'],
    [http('url: "https://example.com/${ path(input.di) }"'), 'has no field "di"'],
    [http('url: "https://example.com/${ input.o }"'), 'an object cannot stand in a template'],
    [http('url: "https://example.com", headers: { a: "${ input.o }" }'), 'an object cannot stand in a header'],
    [http('url: "https://example.com", body: { a: "${ input.o.b }" }'), 'has no field "b"'],
  ])('%s', async (text, said) => {
    const { diagnostics } = await compile(sourcesOf(text));
    expect(diagnostics).toMatchObject([{ message: expect.stringContaining(said) }]);
  });
});

it('reports every mistake of a step, beside those of other kinds', async () => {
  const [errors] = await errorsOf([
    `
  - { call: pnig, as: lost }
  - { log: "\${ lost.a.map(b => b) } \${ Date.now() } \${ input.di }" }
  - { call: mail, with: { to: 1, copies: x }, attemptTimeout: "\${ 5 }" }`,
  ]);
  expect(errors.map(({ at }) => at.slice(0, 2))).toEqual(['pn', 'Da', 'di', '1,', 'x ', '5 ']);
});
