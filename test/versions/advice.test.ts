import { describe, expect, test } from 'vitest';
import { recoveredFile } from '../../compiler/compat/lineage.js';
import { edit, type Files, release } from './support.js';
import { judge, refusals, workflow } from './verdicts.js';

describe('the help of a refused edit', () => {
  const before = workflow([
    'call: ping',
    '{ call: pay, with: seller }',
    '{ call: pay, with: courier }',
    '{ do: [call: get], retry: { attempts: 2 } }',
    '{ if: random() > 0.5, then: [sleep: 1h] }',
  ]);
  const ping = (step: string) => ['- call: ping', `- ${step}`];
  const last = 'with: courier }';
  const retired = `{ if: "\${ !patched('name') }", call: ping }`;

  // Each row has the refused edit, what its help says, and the edit that follows that help.
  test.each<[string, string[], string, string[]]>([
    [
      'a step added',
      ping('call: ping\n  - sleep: 1s'),
      "under a patch: `if: patched('name')`",
      ping("call: ping\n  - { if: patched('name'), sleep: 1s }"),
    ],
    ['a step removed', ping('log: x'), "retire it with `if: ${ !patched('name') }`", ping(retired)],
    [
      'a step moved',
      [...ping('log: x'), last, `${last}\n  - call: ping`],
      'copy it to its new place',
      [...ping(retired), last, `${last}\n  - { if: patched('name'), call: ping }`],
    ],
    [
      'a condition changed',
      ['0.5', '0.9'],
      "patched('name') ? new : old",
      ['random() > 0.5', `"\${ patched('name') ? random() > 0.9 : random() > 0.5 }"`],
    ],
    [
      'a guard added',
      ping('{ if: input.n > 1, call: ping }'),
      "!patched('name') || condition",
      ping(`{ if: "\${ !patched('name') || input.n > 1 }", call: ping }`),
    ],
    [
      'a timeout added',
      ping('{ call: ping, timeout: 1h }'),
      'the released one under `else`',
      ping("{ if: patched('name'), then: [{ call: ping, timeout: 1h }], else: [call: ping] }"),
    ],
    [
      'an undo added',
      ping('{ call: ping, compensate: [sleep: 1s] }'),
      'every step of the new undo',
      ping("{ call: ping, compensate: [{ if: patched('name'), sleep: 1s }] }"),
    ],
    [
      'a patch asked too late',
      ping("call: ping\n  - { if: random() > 0 && patched('name'), sleep: 1s }"),
      'ask for the patch first',
      ping("call: ping\n  - { if: patched('name') && random() > 0, sleep: 1s }"),
    ],
    [
      'a default id moved',
      ping('call: ping\n  - { if: input.n > 1, then: [log: x] }'),
      'give each new step an `id`',
      ping('call: ping\n  - { id: note, if: input.n > 1, then: [log: x] }'),
    ],
    [
      'calls exchanged',
      ['with: seller', 'with: x', 'with: courier', 'with: seller', 'with: x', 'with: courier'],
      'the new order under `then`',
      [
        '{ call: pay, with: seller }\n  - { call: pay, with: courier }',
        "{ if: patched('name'), then: [{ call: pay, with: courier }, { call: pay, with: seller }], else: [{ call: pay, with: seller }, { call: pay, with: courier }] }",
      ],
    ],
    ['a retry removed', [', retry: { attempts: 2 }', ''], '`attempts: 1`', ['attempts: 2', 'attempts: 1']],
    [
      'an input narrowed',
      ['n: number', 'n: number, m: number'],
      'it may get wider',
      ['n: number', 'n: number, m?: number'],
    ],
  ])('for %s works', (_, refused, advice, advised) => {
    const [{ help }] = refusals(before, ...refused);
    expect(help).toMatch(/^raise the version \(`version: 2`\).*, or /);
    expect(help).toContain(advice);
    expect(refusals(before, ...advised)).toEqual([]);
  });

  test('offers no patch where none can help', () => {
    expect(refusals(before, 'output: string', 'output: number')[0].help).not.toContain('patch');
    const [{ help }] = refusals(before, 'steps:', 'timeout: 1h\nsteps:', ...ping('log: x'));
    expect(help).toBe('raise the version (`version: 2`), so that running instances stay on version 1');
  });

  test('names the patches that are taken', () => {
    const patched = workflow(["{ if: patched('old'), call: get }", 'call: ping']);
    expect(refusals(patched, ...ping('log: x'))[0].help).toMatch(/with a new name: .*W\.v1\.yaml already holds "old"$/);
  });
});

describe('patched', () => {
  const codes = (steps: string[], keys = '') => judge({ 'w.yaml': workflow(steps, keys) }).map(({ code }) => code);
  const step = "{ if: patched('a'), log: x }";

  test.each([
    [`{ while: input.n > 1, do: [${step}, ${step}] }`],
    [`{ while: patched('a'), do: [sleep: 1s] }`],
    [`{ forEach: x, in: [1], do: [do: [${step}]] }`],
  ])('is warned of once in %s', (loop) => {
    expect(codes([loop])).toEqual(['patched-in-loop']);
  });

  test('is warned of in a handler', () => {
    expect(codes(['sleep: 1s'], `events: { E: }\nhandlers: { E: [${step}] }`)).toEqual(['patched-in-loop']);
  });

  test('is not, around a loop or in a frozen file', () => {
    expect(codes([`{ if: patched('a'), forEach: x, in: "\${ patched('b') ? [1] : [] }", do: [sleep: 1s] }`])).toEqual(
      [],
    );
    const frozen = release({ 'w.yaml': workflow([`{ while: input.n > 1, do: [${step}] }`]) });
    expect(judge({ ...frozen, 'w.yaml': workflow(['sleep: 1s'], 'version: 2') })).toEqual([]);
  });
});

describe('a version number', () => {
  const at = (version: number) => ({ 'w.yaml': `workflow: W\nversion: ${version}\nsteps: [sleep: 1s]\n` });
  const recovered = { 'released/old.yaml': recoveredFile(edit(release(at(2))['released/W.v2.yaml'], '1s', '2s')) };

  test.each<[string, Files]>([
    ['two above the newest frozen one', { ...release(at(1)), ...at(3) }],
    ['above 1 with none frozen', at(3)],
  ])('is warned of when it is %s', (_, files) => {
    expect(judge(files)).toMatchObject([
      {
        code: 'version-skipped',
        message: expect.stringContaining('version 2 has no frozen file'),
        help: expect.stringContaining('wfc recover'),
      },
    ]);
  });

  test.each<[string, Files]>([
    ['the first', at(1)],
    ['the next', { ...release(at(2)), ...at(3) }],
    ['the next after a recovered one', { ...recovered, ...at(3) }],
    ['released, and the older files are deleted', { ...release(at(3)), ...at(3) }],
  ])('is not, when it is %s', (_, files) => {
    expect(judge(files)).toEqual([]);
  });
});
