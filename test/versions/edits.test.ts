import { describe, expect, test } from 'vitest';
import { compare, edit, release } from './support.js';

const shared = `
types:
  Order:
    id: string
    tier: [gold, silver]
    note?: string
    lines: Line[]
  Line: { sku: string, parts?: 'Line[]' }
  Receipt: { $jsonSchema: { type: object, required: [total], properties: { total: { type: number, minimum: 0 } } } }
  Spare: { a: string }
errors:
  Declined: { reason: string }
  Elsewhere: { code: number }
activities:
  charge:
    input: Order
    output: Receipt
    retry: { attempts: 3, delay: 5s, except: [Declined, Elsewhere2] }
  refund: { input: string }
  notify: { input: string }
  insure: { input: string }
  ping:
    http: { method: GET, url: 'https://example.com/ping' }
---
workflow: Ship
input: { to: string }
output: [sent, lost]
events: { Hurry: { by: string } }
steps:
  - wait: Hurry
  - return: sent
`;

const sell = `
workflow: Sell
description: Sells.
input: Order
output: { paid: boolean }
instanceId: sell-\${ input.id }
events:
  Approved: { by: string }
  Rejected:
  Tip: { amount: number }
state:
  tips: { type: number, initial: 0 }
  open: { type: boolean, initial: true }
handlers:
  Tip:
    - set:
        state.tips: \${ state.tips + event.amount }
steps:
  - let:
      limit: 500
      rates: { gold: 1, silver: 2 }
  - log: Starting
  - wait: [Approved, Rejected]
    timeout: 3d
    onTimeout: []
  - call: charge
    with: \${ input }
    compensate:
      - call: refund
        with: \${ input.id }
    catch:
      Declined:
        - return: { paid: false }
      Timeout: []
  - id: big
    if: \${ (input as Order).lines.length > limit && input.tier === 'gold' }
    then:
      - call: ping
  - switch: \${ input.tier }
    cases:
      gold: [{ call: notify, with: gold }]
      silver: [{ sleep: 1h }]
  - parallel:
      mail: [{ call: notify, with: mail }]
      ship: [{ run: Ship, with: { to: home } }]
  - race:
      soon: [{ sleep: 1d }]
      late: [{ sleepUntil: '2040-01-01' }]
  - forEach: line
    in: \${ input.lines }
    do:
      - send: Hurry
        workflow: Ship
        to: \${ line.sku }
        with: { by: me }
  - if: patched('old')
    call: notify
    with: patched
  - return: { paid: true }
`;

const frozen = release({ 'shared.yaml': shared, 'sell.yaml': sell });
const frozenSell = { 'released/Sell.v1.yaml': frozen['released/Sell.v1.yaml'] ?? '' };
const start = '  - log: Starting\n';
const adding = (steps: string) => [start, `${start}  - ${steps}\n`];

/** The replacements are made in whichever of the two files holds their text. */
function edited(replacements: string[]) {
  const [one = '', other = ''] = edit(`${shared}\0${sell}`, ...replacements).split('\0');
  return { 'shared.yaml': one, 'sell.yaml': other };
}

describe('accepted', () => {
  test.each<[string, ...string[]]>([
    ['a description', 'Sells.', 'Sells things.', '  - id: big\n', '  - id: big\n    description: Big\n'],
    ['a log added', ...adding('log: More')],
    ['a guarded log and a stage added', ...adding('{ if: limit > 1, log: x }\n  - stage: y')],
    ['a log removed', start, ''],
    ['a log turned into a stage', 'log: Starting', 'stage: Starting'],
    ['a stage on a step', '  - call: charge\n', '  - call: charge\n    stage: Paying\n'],
    ['a log in an empty list', 'onTimeout: []', 'onTimeout: [{ log: late }]'],
    ['a new else with only a log', '- call: ping\n', '- call: ping\n    else: [{ log: small }]\n'],
    ['a log in a handler', '  Tip:\n    - set', '  Tip:\n    - log: Tipped\n    - set'],
    ["an activity's with", 'with: mail', 'with: letter'],
    ['a result named for a later with', '  - call: charge\n', '  - call: charge\n    as: receipt\n'],
    ['a sleep', 'sleep: 1h', "sleep: '${ limit }s'"],
    ['a timeout', 'timeout: 3d', 'timeout: 1h'],
    ["a retry's delay and maxDelay", 'delay: 5s', 'maxDelay: 1m'],
    ['an attemptTimeout added', '- call: ping\n', '- call: ping\n        attemptTimeout: 5s\n'],
    ['defaults written out', 'attempts: 3', 'attempts: 3, backoff: 2', '    do:\n', '    concurrency: 1\n    do:\n'],
    ['a default id written out', '  - call: charge\n', '  - call: charge\n    id: charge\n'],
    [
      'a retry moved from the activity to its call',
      ...['    retry: { attempts: 3, delay: 5s, except: [Declined, Elsewhere2] }\n', ''],
      ...['  - call: charge\n', '  - call: charge\n    retry: { except: [Elsewhere2, Declined], attempts: 3 }\n'],
    ],
    [
      'an expression laid out anew',
      "${ (input as Order).lines.length > limit && input.tier === 'gold' }",
      '|\n      (input.lines.length>limit) // many\n        && input!.tier === "gold"',
    ],
    ['a value as an expression', 'limit: 500', 'limit: ${ 5e2 }'],
    ['the keys of a value reordered', '{ gold: 1, silver: 2 }', '{ silver: 2, gold: 1 }'],
    ['the events of a wait reordered', '[Approved, Rejected]', '[rejected, Approved]'],
    ['catch clauses reordered', '      Timeout: []\n', '', '    catch:\n', '    catch:\n      Timeout: []\n'],
    ['an enum reordered', '[gold, silver]', `"'silver' | 'gold'"`],
    [
      'a recursive type renamed',
      'lines: Line[]',
      'lines: Item[]',
      "Line: { sku: string, parts?: 'Line[]' }",
      "Item: { sku: string, parts?: 'Item[]' }",
    ],
    ['a type given a name', 'Approved: { by: string }', 'Approved: By', 'Spare: { a: string }', 'By: { by: string }'],
    ['an optional field, deep down', '{ sku: string,', '{ sku: string, size?: number,'],
    ['an optional field in the output', 'output: { paid: boolean }', 'output: { paid: boolean, why?: string }'],
    ['an optional property and a title in a schema', 'properties: {', 'title: R, properties: { tax: { type: number },'],
    ['a new event', '  Rejected:\n', '  Rejected:\n  Paused:\n'],
    ['a new error', 'errors:\n', 'errors:\n  Frozen:\n'],
    ['an error that it does not name', '{ code: number }', '{ code: string }'],
    [
      'new state, with a handler for a new event',
      ...['  Rejected:\n', '  Rejected:\n  Seen:\n', 'state:\n', 'state:\n  seen: { type: boolean, initial: false }\n'],
      ...['event.amount }\n', 'event.amount }\n  Seen: [{ set: { state.seen: true } }]\n'],
    ],
    ["a child's input widened", 'input: { to: string }', 'input: { to?: string }'],
    ['a patched step that repeats an activity', ...adding("{ if: patched('new'), call: notify, with: x }")],
    ['a patched block', ...adding('{ if: "${ patched(\'new\') }", then: [{ sleep: 1s }, { if: true, then: [] }] }')],
    ['a patch with a further condition', ...adding("{ if: limit > 1 && patched('new'), sleep: 1s, timeout: 2s }")],
    [
      'a patch in a handler',
      '  Tip:\n    - set',
      "  Tip:\n    - { if: patched('new'), set: { state.open: false } }\n    - set",
    ],
    ['a patch in an undo', '      - call: refund', "      - { if: patched('new'), sleep: 1s }\n      - call: refund"],
    [
      'a new finally, patched',
      '    onTimeout: []\n',
      "    onTimeout: []\n    finally: [{ if: patched('new'), sleep: 1s }]\n",
    ],
    ['a new parallel branch, patched', '      mail:', "      more: [{ if: patched('new'), sleep: 1s }]\n      mail:"],
    [
      'a step replaced under a patch',
      '- call: ping',
      "- { if: patched('new'), then: [{ call: ping, timeout: 1s }], else: [{ call: ping }] }",
    ],
    ['a step retired under a patch', '- call: ping', `- { if: "!patched('new')", call: ping }`],
    ['a value changed under a patch', 'limit: 500', `limit: "\${ patched('new') ? 1000 : 500 }"`],
    ['the with of a released patched step', 'with: patched', 'with: mended'],
    ['a retry policy changed', 'attempts: 3', 'attempts: 4, backoff: 3, jitter: 0.5', ', Elsewhere2]', ']'],
    ["an activity's retry added", 'refund: { input: string', 'refund: { retry: { attempts: 2 }, input: string'],
    ["an activity's retry removed", '    retry: { attempts: 3, delay: 5s, except: [Declined, Elsewhere2] }\n', ''],
    ['a retry on a released patched step', 'with: patched', 'with: patched\n    retry: { attempts: 2 }'],
    ['a retry on a run', 'run: Ship,', 'run: Ship, retry: { attempts: 2 },'],
    ['the instanceId', 'sell-$', 'sale-$'],
    ['the instanceId removed', 'instanceId: sell-${ input.id }\n', ''],
    ["a child's instanceId", 'output: [sent, lost]', 'output: [sent, lost]\ninstanceId: ${ input.to }'],
    ["a run's instanceId", 'run: Ship,', 'run: Ship, instanceId: home,'],
    ['a schedule', 'description: Sells.', "schedule: { cron: '0 6 * * *', input: { id: a, tier: gold, lines: [] } }"],
    ["an activity's http changed", '/ping', '/pong', 'method: GET', 'method: POST'],
    ["an activity's http removed", "    http: { method: GET, url: 'https://example.com/ping' }\n", ''],
    [
      "an activity's http added",
      'notify: { input: string',
      "notify: { http: { url: 'https://a.example' }, input: string",
    ],
    ['a wider input, which an activity takes too', '    id: string', '    id?: string | number'],
    ['a wider event', 'Approved: { by', 'Approved: { by?'],
    [
      'the output of a child that no step binds',
      '[sent, lost]',
      '{ cents: number }',
      'return: sent',
      'return: { cents: 1 }',
    ],
    ['the id of a plain if', 'id: big', 'id: large'],
    [
      'variables renamed',
      'limit: 500',
      'most: 500',
      '> limit',
      '> most',
      'forEach: line',
      'forEach: l',
      'line.sku',
      'l.sku',
    ],
    ['branches renamed', '      mail:', '      post:', '      soon:', '      early:'],
  ])('%s', (_, ...replacements) => {
    const files = edited(replacements);
    const { diagnostics, refrozen } = compare({ ...files, ...frozenSell });
    expect(diagnostics.filter(({ code }) => code !== 'patched-in-loop')).toEqual([]);
    expect(Object.keys(refrozen)).toEqual(['released/Sell.v1.yaml']);
    const withoutLineage = refrozen['released/Sell.v1.yaml']?.replace(/^x-release:\n(?: .*\n)+\n/m, '');
    expect(withoutLineage).toBe(release(files)['released/Sell.v1.yaml']);
    expect(compare({ ...files, ...refrozen })).toEqual({ diagnostics, refrozen: {} });
  });

  test.each<[string, ...string[]]>([
    [
      'comments, quotes and the order of keys',
      '- call: charge\n    with: ${ input }',
      '- with: "${input}" # all\n    call: charge',
    ],
    ['declarations that it does not use', '{ a: string }', '{ b: number }', '  insure: { input: string }\n', ''],
    [
      "a child's steps and version",
      '  - wait: Hurry\n',
      '',
      'workflow: Ship\ninput',
      'workflow: Ship\nversion: 2\ninput',
    ],
  ])('with nothing to write: %s', (_, ...replacements) => {
    expect(compare({ ...edited(replacements), ...frozen })).toEqual({ diagnostics: [], refrozen: {} });
  });

  test('a frozen file that git or a formatter has changed is not stale', () => {
    const saved = `\ufeff${frozenSell['released/Sell.v1.yaml'].replaceAll('\n', '\r\n').replace('Starting', '"Starting"')}`;
    expect(compare({ ...edited([]), 'released/Sell.v1.yaml': saved })).toEqual({ diagnostics: [], refrozen: {} });
  });
});

describe('refused', () => {
  test.each<[string, ...string[]]>([
    ['step "notify" was added', ...adding('{ call: notify, with: first }')],
    ['step "do" (with "insure" in it) was added', ...adding('do: [{ call: insure, with: x }]')],
    ['step "let#2" (of "more") was added', ...adding('let: { more: 1 }')],
    ['step "notify" was removed', '{ call: notify, with: gold }', '{ log: no }'],
    ['step "insure" was added; step "ping" was removed', '- call: ping', '- { call: insure, with: x }'],
    ['step "ping" was removed', '- call: ping', "- { if: patched('new'), call: ping }"],
    [
      'step "race" now comes before step "parallel"',
      '  - parallel:\n',
      '  - race:\n      soon: [{ sleep: 1d }]\n  - parallel:\n',
      "  - race:\n      soon: [{ sleep: 1d }]\n      late: [{ sleepUntil: '2040-01-01' }]\n",
      '',
      '  - parallel:\n',
      "      late: [{ sleepUntil: '2040-01-01' }]\n  - parallel:\n",
    ],
    ['the id of step "ping" became "pong"', '- call: ping', '- { call: ping, id: pong }'],
    ['"if" of step "big" changed', "=== 'gold'", "=== 'gold '"],
    ['"if" of step "big" changed', '> limit &&', '> limit ||'],
    ['"if" of step "ping" was added', '- call: ping', '- { call: ping, if: limit > 1 }'],
    ['"limit" in step "let" changed', 'limit: 500', "limit: '500'"],
    ['"rates" in step "let" moved', '      limit: 500\n', '', 'silver: 2 }\n', 'silver: 2 }\n      limit: 500\n'],
    ['"timeout" of step "ping" was added', '- call: ping', '- { call: ping, timeout: 1s }'],
    [
      '"timeout" of step "wait" was removed; "onTimeout" of step "wait" was removed',
      '    timeout: 3d\n    onTimeout: []\n',
      '',
    ],
    [
      '"timeout" of step "wait" was removed; "deadline" of step "wait" was added',
      'timeout: 3d',
      "deadline: '2040-01-01'",
    ],
    ['"timeout" of the workflow was added', 'description: Sells.', 'timeout: 30d'],
    ['"sleepUntil" of step "sleepUntil" changed', '2040', '2041'],
    ['"compensateOn" of step "charge" was added', '    compensate:', '    compensateOn: attempt\n    compensate:'],
    ['"compensate" of step "ping" was added', '- call: ping', '- { call: ping, compensate: [{ sleep: 1s }] }'],
    ['"catch" of step "ping" was added', '- call: ping', '- { call: ping, catch: [{ log: x }] }'],
    ['the "catch" for "Timeout" of step "charge" was removed', '      Timeout: []\n', ''],
    ['"where" of step "wait" was added', '    timeout: 3d', "    where: event.name === 'Approved'\n    timeout: 3d"],
    ['"concurrency" of step "forEach" was added', '    do:\n', '    concurrency: 2\n    do:\n'],
    ['"with" of step "Ship" changed', 'to: home', 'to: work'],
    ['"detach" of step "Ship" was added', 'run: Ship,', 'run: Ship, detach: true,'],
    ['"with" of step "Hurry" changed', 'by: me', 'by: you'],
    ['"return" of step "return#2" changed', 'paid: true', 'paid: false'],
    ['the case "bronze" of step "switch" was added', '    cases:\n', '    cases:\n      bronze: []\n'],
    [
      'the branch "ship" of step "parallel" moved',
      '      mail: [{ call: notify, with: mail }]\n',
      '',
      '  - race:',
      '      mail: [{ call: notify, with: mail }]\n  - race:',
    ],
    [
      'the branch "more" of step "race" was added',
      '      soon:',
      "      more: [{ if: patched('new'), sleep: 1s }]\n      soon:",
    ],
    ['step "new/if" was added', ...adding("{ if: patched('new'), then: [], timeout: 1s }")],
    ['step "sleep" was added', ...adding("{ if: patched('new'), then: [], else: [{ sleep: 1s }] }")],
    ['step "sleep" was added', ...adding("{ if: patched('new') || limit > 1, sleep: 1s }")],
    ['step "old/sleep" was added', ...adding("{ if: patched('old'), sleep: 1s }")],
    ['step "old/sleep" was added', ...adding("{ if: patched('old') && patched('new'), sleep: 1s }")],
    ['step "old/log" was added', ...adding("{ if: patched('old'), log: x }")],
    ['"with" of step "charge" changed', 'with: ${ input }', `with: "\${ patched('old') ? input : input }"`],
    ['"if" of step "old/notify" was removed', "  - if: patched('old')\n    call", '  - call'],
    ['step "old/notify" was removed', "patched('old')", "patched('renamed')"],
    ['"state.tips" in step "set" changed', 'tips + event', 'tips - event'],
    ['the handler of "Tip" was removed', 'handlers:\n', 'x-handlers:\n'],
    ['the handler of "Rejected" was added', 'handlers:\n', 'handlers:\n  Rejected: [{ log: x }]\n'],
    [
      'the handler of "Shut" was added',
      '  Rejected:\n',
      '  Rejected:\n  Shut:\n',
      'event.amount }\n',
      'event.amount }\n  Shut: [{ set: { state.open: false } }]\n',
    ],
    ['"initial" of "state.tips" changed', 'initial: 0', 'initial: 1'],
    ['"state.open" was removed', '  open: { type: boolean, initial: true }\n', ''],
    ['the type of "state.tips" changed from number to integer', 'tips: { type: number', 'tips: { type: integer'],
    ['event "Rejected" is now spelt "rejected"', '  Rejected:\n', '  rejected:\n'],
    [
      'the field "by" in the payload of event "Approved" changed from string to email, which breaks callers',
      ...['Approved: { by: string', 'Approved: { by: email'],
    ],
    ['the input of activity "refund" changed from string to uuid', 'refund: { input: string', 'refund: { input: uuid'],
    ['the output of activity "refund" was added', 'refund: { input', 'refund: { output: string, input'],
    [
      'the output of activity "charge" changed its $jsonSchema at "properties/total/minimum"',
      'minimum: 0',
      'minimum: 1',
    ],
    [
      'the field "at" in the data of error "Declined" (step "charge") is new and required',
      'reason: string',
      'reason: string, at: date',
    ],
    [
      'in workflow "Ship" (step "Hurry"), the field "by" in the payload of event "Hurry" changed from string to email',
      'Hurry: { by: string',
      'Hurry: { by: email',
    ],
    ['the field "paid" in the output can now be null, which breaks callers', 'paid: boolean', 'paid: boolean | null'],
    [
      'the field "lines.sku" in the input of activity "charge" was removed; the field "lines.sku" in the input was removed, which breaks callers',
      ...['sku: string, ', ''],
    ],
  ])('%s', (change, ...replacements) => {
    const { diagnostics, refrozen } = compare({ ...edited(replacements), ...frozenSell });
    expect(diagnostics).toMatchObject([{ severity: 'error', message: `version 1 of Sell is released, but ${change}` }]);
    expect(diagnostics[0]?.help).toMatch(/^raise the version \(`version: 2`\)/);
    expect(diagnostics[0]?.file).not.toContain('released');
    expect(refrozen).toEqual({});
  });

  const change = (before: string, ...replacements: string[]) =>
    compare({ ...release({ 'w.yaml': before }), 'w.yaml': edit(before, ...replacements) }).diagnostics;

  test('at the token that changed', () => {
    const before = 'workflow: W\nsteps:\n  - sleep: 1s\n  - waitUntil: 1 > 2\n';
    expect(change(before, '1 > 2', '1 > 3')).toMatchObject([{ line: 4, column: 16 }]);
  });

  test('cases reordered, where that moves an id', () => {
    const [a, b] = ['      a: [{ sleep: 1s }]\n', '      b: [{ sleep: 1s }]\n'];
    const [found] = change(`workflow: W\nsteps:\n  - switch: a\n    cases:\n${a}${b}`, a + b, b + a);
    expect(found?.message).toContain('the id of step "sleep#2" became "sleep"');
  });

  test('a log that takes the id of an activity called log', () => {
    const [found] = change('workflow: W\nactivities: { log: }\nsteps:\n  - call: log\n', '  - ', '  - log: x\n  - ');
    expect(found?.message).toContain('the id of step "log" became "log#2"');
  });

  test('keys reordered in a variable whose keys are listed', () => {
    const before =
      "workflow: W\nsteps:\n  - let: { m: { a: 1, b: 2 } }\n  - { forEach: k, in: '${ Object.keys(m) }', do: [] }";
    expect(change(before, 'a: 1, b: 2', 'b: 2, a: 1')[0]?.message).toContain('"m" in step "let" changed');
  });

  test.each([
    ['(a?.b).c', 'a?.b.c'],
    ['(a + b) * c', 'a + b * c'],
    ['a.f(null)', 'a.f()'],
    ['/a/.test(b)', '/a/i.test(b)'],
    ['a.f(({ b: c }) => c)', 'a.f(({ b = c }) => c)'],
    ['`${a}-${b}`', '`${a}${b}-`'],
    ['-a', '+a'],
    ['a.b', 'a[b]'],
  ])('%s is not %s', (one, other) => {
    expect(change(`workflow: W\nsteps:\n  - waitUntil: |\n      ${one}\n`, one, other)).toHaveLength(1);
  });

  test('two frozen files of one version', () => {
    const [text = ''] = Object.values(frozenSell);
    const { diagnostics } = compare({ ...edited([]), ...frozenSell, 'released/Sell.v2.yaml': text });
    expect(diagnostics).toMatchObject([{ code: 'duplicate-release', file: 'definitions/released/Sell.v2.yaml' }]);
  });

  test('a version below a released one', () => {
    const second = release({ 'w.yaml': 'workflow: W\nversion: 2\nsteps: [{ sleep: 1s }]' });
    const { diagnostics } = compare({ ...second, 'w.yaml': 'workflow: W\nsteps: [{ sleep: 1s }]' });
    expect(diagnostics).toMatchObject([{ code: 'version-too-low', help: expect.stringContaining('`version: 3`') }]);
  });
});

describe('once the version is raised', () => {
  const warnings = (...replacements: string[]) => {
    const files = edited(['description: Sells.', 'version: 2', ...replacements]);
    const { diagnostics, refrozen } = compare({ ...files, ...frozenSell });
    expect(refrozen).toEqual({});
    expect(compare({ ...files, ...frozenSell, ...release(files) }).diagnostics).toEqual([]);
    return diagnostics.map(({ severity, message }) => `${severity}: ${message}`);
  };

  test.each<[string, ...string[]]>([
    ['the field "note" in the input became required', 'note?', 'note'],
    ['the field "note" in the input was removed', '    note?: string\n', ''],
    ['the field "id" in the input changed from string to uuid', '    id: string', '    id: uuid'],
    [`the field "tier" in the input can no longer be 'silver'`, '[gold, silver]', '[gold]'],
    ['the field "paid" in the output became optional', 'paid: boolean', 'paid?: boolean'],
    ['the output was removed', 'output: { paid: boolean }\n', ''],
    ['event "Rejected" was removed', '  Rejected:\n', ''],
    ['the payload of event "Rejected" was added', '  Rejected:\n', '  Rejected: string\n'],
    [
      'the field "amount" in the payload of event "Tip" changed from number to integer',
      'amount: number',
      'amount: integer',
    ],
  ])('it warns that %s', (change, ...replacements) => {
    expect(warnings(...replacements)).toEqual([`warning: ${change}, which breaks callers of version 1 of Sell`]);
  });

  test.each<[string, ...string[]]>([
    ['a step added', ...adding('sleep: 1s')],
    ['an input widened', '    id: string', '    id?: string | number', '[gold, silver]', 'string'],
    ['an output narrowed or added to', 'paid: boolean', 'paid: true, at: date'],
    ['an event widened', 'amount: number', 'amount: unknown'],
  ])('it says nothing of %s', (_, ...replacements) => {
    expect(warnings(...replacements)).toEqual([]);
  });

  test.each([
    ['input', 'minimum: 1', 'minimum: 0', 0],
    ['input', 'minimum: 1', 'minimum: 2', 1],
    ['input', 'type: integer', 'type: number', 0],
    ['input', 'required: []', 'required: [n]', 1],
    ['output', 'minimum: 1', 'minimum: 2', 0],
    ['output', ', minimum: 1', '', 1],
  ])('a schema of the %s, from "%s" to "%s"', (key, from, to, count) => {
    const schema = '{ type: object, required: [], properties: { n: { type: integer, minimum: 1 } } }';
    const before = `workflow: W\n${key}: { $jsonSchema: ${schema} }\nsteps: [{ fail: x }]\n`;
    const after = `version: 2\n${edit(before, from, to)}`;
    expect(compare({ ...release({ 'w.yaml': before }), 'w.yaml': after }).diagnostics).toHaveLength(count);
  });
});
