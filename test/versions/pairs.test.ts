import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { compile } from '../../compiler/compile.js';
import { cases, edit, readFolder, release, sourcesOf } from './support.js';

test.each(readdirSync(join(cases, 'versions')))('%s', async (name) => {
  const { 'before.yaml': before = '', 'after.yaml': after = '' } = readFolder(join(cases, 'versions', name));
  const [, verdict, mention] = /^# (accepted|refused)(?:, mentions: (.+))?/.exec(after) ?? [];
  const { diagnostics, files } = await compile(sourcesOf({ ...release({ 'w.yaml': before }), 'w.yaml': after }));

  expect(files ? 'accepted' : 'refused').toBe(verdict);
  const refusal = { file: 'definitions/w.yaml', message: expect.stringContaining(mention ?? '') };
  expect(diagnostics).toMatchObject(files ? [] : [{ ...refusal, help: expect.stringMatching(/version: 2.*, or /) }]);
});

describe('beside another mistake', () => {
  const shared = 'activities: { ping: { input: string } }\n';
  const other = 'workflow: Other\nsteps: [log: Hello]\n';
  const released = 'workflow: W\nsteps: [{ call: ping, with: a }]\n';
  const edited = edit(released, '[', '[sleep: 1s, ');
  const frozen = release({ 'w.yaml': [shared, released].join('---\n') });

  test.each([
    [
      'in another workflow',
      [shared, edit(other, 'log', 'call'), edited],
      ['unknown-activity', 'released-version-changed'],
    ],
    ['in the workflow itself', [shared, edit(released, 'ping', 'pnig')], ['unknown-activity']],
    ['in a declaration that it uses', [edit(shared, 'string', 'strng'), released], ['unknown-type']],
    ['that hides such a declaration', [edit(shared, ' } }', ''), released], ['yaml-syntax']],
    ['that declares it twice', [edit(shared, 'string', 'number'), shared, released], ['duplicate-name']],
  ])('%s', async (_, documents, codes) => {
    const { diagnostics } = await compile(sourcesOf({ ...frozen, 'w.yaml': documents.join('---\n') }));
    expect(diagnostics.map(({ code }) => code)).toEqual(codes);
  });
});
