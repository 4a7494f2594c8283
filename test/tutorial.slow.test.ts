import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bin, launch, repository, temporaryProject, writeProjectFiles } from './support/cli.js';

test('a reader who saves each file of the tutorial and types each command gets a booked trip', async () => {
  const cwd = temporaryProject({ 'package.json': '{ "name": "trips", "type": "commonjs" }' });
  mkdirSync(join(cwd, 'node_modules/.bin'), { recursive: true });
  symlinkSync(repository, join(cwd, 'node_modules/wfc'));
  symlinkSync(bin, join(cwd, 'node_modules/.bin/wfc'));
  symlinkSync(join(repository, 'node_modules/.bin/tsx'), join(cwd, 'node_modules/.bin/tsx'));

  let printed = '';
  const page = readFileSync(join(repository, 'docs/tutorial.md'), 'utf8');
  for (const [, language, text] of page.matchAll(/^```(\w+)\n(.*?)^```$/gms)) {
    if (language !== 'sh') {
      writeProjectFiles(cwd, { [/^(?:#|\/\/) (\S+)/.exec(text)[1]]: text });
      continue;
    }
    const commands = text.replace(/^npm install .*\n/gm, '').replace(/^npx /gm, 'node_modules/.bin/');
    const { code, stdout, stderr } = await launch('sh', ['-ec', commands], { cwd }).finished;
    expect(code, commands + stderr).toBe(0);
    printed += stdout;
  }
  expect(printed).toContain('3 passed, 0 failed');
  expect(printed).toContain('"Not booked, the card is over its limit"');
  expect(printed).toMatch(/^Lisbon-\S+, confirmed by ada@example\.com$/m);
  expect(printed).toMatch(/ActivityCompleted +cancelHotel/);
});
