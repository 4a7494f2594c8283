import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { moduleFormFor } from '../../compiler/cli/module-form.js';
import { readFile } from '../../compiler/cli/sources.js';
import { readTree, temporaryProject, wfc, writeProjectFiles } from '../support/cli.js';
import { echo } from './support.js';

const config = (compilerOptions: object, rest = {}) => JSON.stringify({ compilerOptions, ...rest });
const esm = { 'package.json': '{ "type": "module" }' };
const cjs = { 'package.json': '{}' };
const bundler = { module: 'esnext', moduleResolution: 'bundler' };

const projects: [name: string, files: Record<string, string>, extension: string, hasImportMeta: boolean][] = [
  ['an ES package with no tsconfig', esm, '.js', true],
  ['a CommonJS package with no tsconfig', cjs, '', false],
  ['ESM under nodenext', { ...esm, 'tsconfig.json': config({ module: 'NodeNext', noEmit: true }) }, '.js', true],
  ['CommonJS under node16', { ...cjs, 'tsconfig.json': config({ module: 'node16' }) }, '', false],
  ['CommonJS under node10', { ...cjs, 'tsconfig.json': config({ module: 'commonjs' }) }, '', false],
  ['Next.js', { ...cjs, 'tsconfig.json': config({ ...bundler, noEmit: true }) }, '', false],
  ['Next.js in an ES package', { ...esm, 'tsconfig.json': config({ ...bundler, noEmit: true }) }, '', true],
  ['ESM that tsc emits under bundler resolution', { ...esm, 'tsconfig.json': config(bundler) }, '.js', true],
  [
    'ESM that a second tsconfig emits',
    {
      ...esm,
      'tsconfig.json': config({ ...bundler, noEmit: true }),
      'tsconfig.build.json': config({ noEmit: false }, { extends: './tsconfig' }),
    },
    '.js',
    true,
  ],
  [
    'ts-jest, which overrides the module',
    { 'package.json': '{ "devDependencies": { "ts-jest": "*" } }', 'tsconfig.json': config(bundler) },
    '',
    false,
  ],
  [
    'rewritten extensions',
    { ...esm, 'tsconfig.json': config({ module: 'nodenext', rewriteRelativeImportExtensions: true }) },
    '.ts',
    true,
  ],
  [
    'a base in a package, comments and a byte order mark',
    {
      ...esm,
      'tsconfig.json': '\uFEFF// Ours.\r\n{ "extends": ["@ours/base/tsconfig.json"], /* none */ }',
      'node_modules/@ours/base/tsconfig.json': config({ ...bundler, noEmit: true, optionOfTomorrow: true }),
    },
    '',
    true,
  ],
  [
    'a solution, of which one project holds the output',
    {
      ...esm,
      'tsconfig.json': '{ "files": [], "references": [{ "path": "./tsconfig.node.json" }, { "path": "./app.json" }] }',
      'tsconfig.node.json': config({ module: 'nodenext' }, { include: ['vite.config.ts'] }),
      'app.json': config({ ...bundler, noEmit: true, allowImportingTsExtensions: true }, { include: ['src'] }),
    },
    '.ts',
    true,
  ],
  [
    'a package inside another',
    { ...esm, 'src/package.json': '{}', 'tsconfig.json': config({ module: 'nodenext' }) },
    '',
    false,
  ],
];

test.each(projects)('the form for %s', (_name, files, extension, hasImportMeta) => {
  const form = moduleFormFor(join(temporaryProject(files), 'src/generated'), readFile);
  expect(form).toEqual({ extension, hasImportMeta, refusesModuleSyntax: false });
});

test('a base that is not installed is pointed out', () => {
  const write = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  try {
    moduleFormFor(temporaryProject({ ...esm, 'tsconfig.json': '{ "extends": "@ours/base" }' }), readFile);
    expect(String(write.mock.calls[0]?.[0])).toMatch(/tsconfig.json was read only in part.*@ours\/base/);
  } finally {
    write.mockRestore();
  }
});

test('a build follows a change to what the tsconfig extends', async () => {
  const cwd = temporaryProject({
    ...esm,
    'definitions/echo.yaml': echo,
    'tsconfig.json': '{ "extends": "./base.json" }',
    'base.json': config({ module: 'nodenext' }),
  });
  const output = () => Object.values(readTree(join(cwd, 'generated'))).join('');
  await wfc(['build'], { cwd });
  expect(output()).toContain("from './program.js'");

  writeProjectFiles(cwd, { 'base.json': config({ module: 'commonjs' }) });
  expect((await wfc(['build'], { cwd })).stdout).toContain('Built');
  expect(output()).not.toMatch(/\.js'|import\.meta/);
});
