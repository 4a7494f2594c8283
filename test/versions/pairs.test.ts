import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { compile } from '../../compiler/compile.js';
import { cases, readFolder, release, sourcesOf } from './support.js';

test.each(readdirSync(join(cases, 'versions')))('%s', async (name) => {
  const { 'before.yaml': before = '', 'after.yaml': after = '' } = readFolder(join(cases, 'versions', name));
  const [, verdict, mention] = /^# (accepted|refused)(?:, mentions: (.+))?/.exec(after) ?? [];
  const { diagnostics, files } = await compile(sourcesOf({ ...release({ 'w.yaml': before }), 'w.yaml': after }));

  expect(files ? 'accepted' : 'refused').toBe(verdict);
  const refusal = { file: 'definitions/w.yaml', message: expect.stringContaining(mention ?? '') };
  expect(diagnostics).toMatchObject(files ? [] : [{ ...refusal, help: expect.stringMatching(/version: 2.*patched/) }]);
});
