import { describe, expect, it } from 'vitest';
import { temporaryProject, wfc } from '../support/cli.js';

const workflow = `workflow: Order
input: { sku: string }
output: string
events:
  Paid: { cents: integer }
errors:
  SoldOut: { left: integer }
state:
  cents: { type: integer, initial: 0 }
activities:
  reserve: { input: { sku: string }, output: string }
  release: { input: string }
  ship: {}
steps:
  - call: reserve
    with: \${ input }
    as: hold
    compensate:
      - { call: release, with: "\${ hold }" }
  - { stage: Waiting, wait: Paid, as: payment, timeout: 1d }
  - set:
      state.cents: \${ payment.cents }
  - call: ship
  - return: \${ hold }
`;
const head = 'test: Order\ninput: { sku: mug }\nmocks:\n  reserve: { returns: h1 }\ncases:\n';
const paid = 'script: [{ at: 1h, raise: Paid, with: { cents: 5 } }]';
const run = (cases, ...args) =>
  wfc(['test', ...args], {
    cwd: temporaryProject({ 'definitions/order.yaml': workflow, 'definitions/order.test.yaml': head + cases }),
  });

describe('wfc test', () => {
  it('fails each kind of wrong expectation and wrong mock, and says why', async () => {
    const wrong = [
      [`${paid}, expect: { status: Failed }`, /status is not as expected\s+expected: Failed\s+actual: +Completed/],
      [`${paid}, expect: { stage: Paid }`, /expected: "Paid"\s+actual: +"Waiting"/],
      [`${paid}, expect: { output: h2 }`, /expected: "h2"\s+actual: +"h1"/],
      ['expect: { output: h1 }', /expected: Completed\s+actual: +Failed \(Timeout: /],
      [`${paid}, expect: { state: { cents: 6 } }`, /expected: {"cents":6}\s+actual: +{"cents":5}/],
      [`${paid}, expect: { state: { cent: 5 } }`, /state is not as expected/],
      [`${paid}, expect: { error: { name: Timeout } }`, /actual: +none/],
      ['expect: { elapsed: 2d }', /expected: 2d\s+actual: +1d/],
      ['expect: { calls: [reserve] }', /Call 2 is not as expected: release "h1" in place of no call/],
      [
        'expect: { calls: [{ reserve: { sku: cup } }, release] }',
        /reserve {"sku":"mug"} in place of reserve {"sku":"cup"}/,
      ],
      ['script: [{ at: 1h, expect: { status: Completed } }]', /Running \(waiting for event Paid\)/],
      ['script: [{ at: 1h, instance: nobody, expect: { status: Running } }]', /no instance "nobody"/],
      ['script: [{ at: 1h, raise: Paid, with: { cents: many } }]', /raise was refused.*InvalidData.*cents/s],
      ['script: [{ at: 1h, raise: Payed }]', /has no event "Payed"/],
      ['script: [{ at: 1h, action: cancel, refused: InvalidStatus }]', /cancel was not refused/],
      ['input: { skew: mug }', /could not be started.*sk/s],
      ['mocks: { reserve: { returns: 5 } }', /mock of reserve is wrong/],
      ['mocks: { reserve: { returns: "${ input.sku.length }" } }', /mock of reserve is wrong/],
      ['mocks: { reserve: { returns: "h-${ input.skew }" } }', /input.skew is undefined/],
      ['mocks: { reserve: { takes: 1s } }', /No mock answers reserve with {"sku":"mug"}/],
      ['mocks: { reserve: { throws: SoldOut, data: { left: none } } }', /data of SoldOut/],
      ['mocks: { reserve: [{ when: { skew: mug }, returns: a }, { returns: b }] }', /no input can match "when"/],
      ['mocks: { ship: { returns: 1 } }', /the activity has no output/],
    ];
    const { code, stdout } = await run(wrong.map(([text], index) => `  - { name: case ${index}, ${text} }\n`).join(''));
    const reports = stdout.split('✗').slice(1);
    expect(reports).toEqual(wrong.map(([, message]) => expect.stringMatching(message)));
    expect(reports[0]).toMatch(/order\.test\.yaml:6: .*Timeline:.*1h +Paid arrives with {"cents":5}/s);
    expect(stdout.trimEnd().split('\n').at(-1)).toBe(`0 passed, ${wrong.length} failed`);
    expect(code).toBe(1);
  });

  it('refuses a misspelt key or name at its token, and runs nothing', async () => {
    const { code, stdout, stderr } = await run(`  - name: one
    expcet: { status: Completed }
  - name: two
    expect: { status: Complete }
---
test: Ordr
cases:
  - name: three
    mocks: { shipp: {}, goneWithItsWorkflow: {} }
    script:
      - { at: soon, raise: Paid, action: cancel }
`);
    expect(stderr).toMatch(/:7:5 error\[unknown-key\].*did you mean "expect"/s);
    expect(stderr).toMatch(/:9:23 error\[wrong-value\]: "status" must be Pending/);
    expect(stderr).toMatch(/:11:7 error\[scenario-name\].*did you mean "Order".*did you mean "ship"/s);
    expect(stderr).not.toContain('no activity "goneWithItsWorkflow"');
    expect(stderr).toMatch(/"at" must be a duration.*"action" makes no sense beside "raise"/s);
    expect({ code, stdout }).toEqual({ code: 1, stdout: '' });
  });

  const passing = `  - { name: "paid <&>", ${paid}, expect: { output: h1 } }\n`;

  it('filters, lists the steps that no case reached, and explores', async () => {
    const { code, stdout } = await run(
      `${passing}  - { name: other, expect: { status: Running } }\n`,
      'PAID',
      '--explore',
    );
    expect(stdout).toMatch(/if ship fails: Failed .*\n +undone: reserve; left done: nothing/);
    expect(stdout).toMatch(/if Paid at 1h is withheld: Failed \(Timeout/);
    expect(stdout).toMatch(/if cancelled at Paid: Cancelled\n +undone: reserve/);
    expect(stdout).toMatch(
      /5 of 6 steps. Not reached:\n +definitions\/order.yaml:19 +Order +release\n1 passed, 0 failed\n$/,
    );
    expect(code).toBe(0);
  });

  it('writes JUnit XML in which names stay text', async () => {
    const { code, stdout, stderr } = await run(
      `${passing}  - { name: "\\e", expect: { stage: x } }\n`,
      '--reporter',
      'junit',
    );
    expect(stdout).toMatch(/^<\?xml.*tests="2" failures="1".*name="paid &lt;&amp;&gt;".*name="\\u001b".*<failure /s);
    expect({ code, stderr }).toEqual({ code: 1, stderr: '1 passed, 1 failed\n' });
  });

  it('does not pass when no case matches', async () => {
    expect(await run(passing, 'nothing')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('No case matches'),
    });
  });
});
