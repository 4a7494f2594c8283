import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { declarationsOf, usedBy } from '../../compiler/compat/uses.js';
import { cases, compare, type Files, parse, readFolder, release } from './support.js';

/** The model without its positions. */
function plain(model: unknown) {
  const isPosition = (value: unknown) =>
    typeof value === 'object' && value !== null && 'start' in value && 'file' in value;
  return JSON.parse(
    JSON.stringify(model, (key, value) => (key === 'offsets' || isPosition(value) ? undefined : value)),
  );
}

function expectRoundTrip(files: Files) {
  const frozen = release(files);
  const { current } = parse(files);
  const { released } = parse(frozen);
  expect(released).toHaveLength(current.workflows.length);
  for (const workflow of current.workflows) {
    const used = usedBy({ workflow, declarations: declarationsOf(current) });
    const thawed = released.find((one) => one.workflow.name.value === workflow.name.value);
    expect(plain(thawed?.namespace)).toEqual(plain({ ...used, workflows: [workflow, ...used.workflows] }));
  }
  expect(compare({ ...files, ...frozen })).toEqual({ diagnostics: [], refrozen: {} });
}

describe('a frozen file parses back to the same model', () => {
  test.each(readdirSync(join(cases, 'run')))('%s', (name) => expectRoundTrip(readFolder(join(cases, 'run', name))));

  test('with every key, and types that only a string can hold', () => {
    expectRoundTrip({
      'limit.schema.yaml': 'type: object\nproperties: { "<<": { const: null }, __proto__: { maximum: 1e+30 } }',
      'all.yaml': `
workflow: All
version: 3
input: "{ 'a?': string, $jsonSchema: 1 | -2.5 | true, b?: ({ c: null } | (string | 'it\\\\'s'))[] }"
output: ['string']
schedule: { cron: '0 9 * * 1', timezone: Europe/Paris, overlap: allow, input: { big: 1e+20, none: null } }
types:
  Limit: { $jsonSchema: limit.schema.yaml }
  Odd: { '': 'null', '<<': [1, 'true', null, ''], '1': 'Record<string, Odd>', 'x??': {} }
errors: { Gone: , Bare: '{}' }
events: { a.b-c: , Full: Odd }
activities:
  nothing:
  fetch:
    input: Limit
    attemptTimeout: 5s
    retry: { attempts: unlimited, delay: 1s, backoff: 1.5, maxDelay: 1m, jitter: 0.5, except: [Gone] }
    http:
      method: post
      url: \${ env.API }/x
      origins: ['\${ env.API }', 'https://*.example.com']
      oauth2:
        tokenUrl: \${ env.API }/token
        clientId: 007
        clientSecret: \${ secret.S }
        scope: [a, b]
        params: { audience: 1.10 }
        clientAuth: body
      responseType: json
      responseCharset: utf-8
      query: { q: 1 }
      headers: { X-Key: '\${ env.KEY }' }
      body: \${ input }
      errors: { 404: Gone }
steps:
  - call: nothing
  - call: fetch
    with: {}
  - switch: \${ 1 as unknown }
    cases: { 1: [], '2': [], true: [], null: [], 'null ': [], '': [] }
    else: []
  - send: a.b-c
    workflow: All
    to: 404
    orStart:
  - wait: [Full]
  - while: true
    do: [break, { if: false, continue: }]
  - return: null
  - return
`,
    });
  });

  test('whatever the text', () => {
    const pieces = [
      ...'\n\r\t #:-?"\'\\{}[],&*!|>%@`\0\x7f\x85\xa0\u2028\ufeff\ud800é😀',
      '$${',
      '---',
      '...',
      '<<',
      'null',
      '1.0',
      'a',
    ];
    const text = fc.array(fc.constantFrom(...pieces), { maxLength: 8 }).map((parts) => parts.join(''));
    const property = fc.property(text, text, (one, other) => {
      const key = one.replaceAll('$', '');
      const workflow = {
        workflow: 'W',
        description: `d${one}`,
        input: { [key]: [other, 0] },
        steps: [
          { let: { value: { [key]: [one, other] } } },
          { log: `${one}\${ ${JSON.stringify(other)} +\n1 }${other}` },
          { switch: '${ value }', cases: { [key]: [] }, else: [] },
        ],
      };
      const json = JSON.stringify(workflow).replace(
        /[\x7f-\uffff]/g,
        (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, '0')}`,
      );
      expectRoundTrip({ 'w.yaml': json });
    });
    fc.assert(property, { seed: 4, numRuns: 400 });
  });
});

test('a frozen file holds what the workflow uses from other files, and no more', () => {
  const frozen = release({
    'shared/line.json': '{ "type": "string", "minLength": 1 }',
    'shared/declarations.yaml': `
types:
  Unused: string
  Line: { $jsonSchema: line.json }
  Order: { lines: 'Line[]' }
  Note: string
errors:
  Declined: { reason: string }
activities:
  unused:
  charge: { input: Order, retry: { attempts: 3 } }`,
    'ship.yaml': 'workflow: Ship\nversion: 4\ninput: Order\nevents: { Hurry: , Stop: }\nsteps: [{ wait: Stop }]',
    'sell.yaml': `
workflow: Sell  # not kept
input: Order
x-order: &order \${ input }
steps:
  - { call: charge, with: *order, if: input.lines.length > 0 }
  - let: { notes: '\${ [] as Note[] }' }
  - { send: Hurry, workflow: Ship, to: ship, orStart: *order }`,
  });
  expect(Object.keys(frozen)).toEqual(['released/Sell.v1.yaml', 'released/Ship.v4.yaml']);
  expect(frozen['released/Sell.v1.yaml']).toMatchInlineSnapshot(`
    "# Frozen by \`wfc release\`: instances of this version run from this file. Commit it.
    # \`wfc versions\` says when it can be deleted.
    workflow: Sell
    version: 1
    input: Order

    types:
      Order:
        lines: Line[]
      Note: string
      Line:
        $jsonSchema:
          type: string
          minLength: 1

    errors:
      Declined:
        reason: string

    activities:
      charge:
        input: Order
        retry:
          attempts: 3

    steps:
      - if: \${ input.lines.length > 0 }
        call: charge
        with: \${ input }
      - let:
          notes: \${ [] as Note[] }
      - send: Hurry
        workflow: Ship
        to: ship
        orStart: \${ input }

    ---
    # Only what Sell needs to know of it.
    workflow: Ship
    input: Order
    events:
      Hurry:
    "
  `);
});
