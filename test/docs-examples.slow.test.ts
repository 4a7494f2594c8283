// A block that opens with a file's name as a comment is a file of its page's project, which must build and pass.
import { cpSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { launch, repository, temporaryProject, wfc } from './support/cli.js';
import { pages } from './support/pages.js';

function filesOf(text) {
  const blocks = text.matchAll(/^```(?:yaml\n# (definitions\/\S+)|ts\n\/\/ (\S+\.ts))\n(.*?)^```$/gms);
  return Object.fromEntries(Array.from(blocks, ([, yaml, ts, body]) => [yaml ?? ts, body]));
}

function projectOf(files) {
  const compilerOptions = { target: 'es2023', module: 'nodenext', strict: true, noEmit: true, skipLibCheck: true };
  const cwd = temporaryProject({
    ...files,
    'package.json': '{ "type": "module" }',
    'tsconfig.json': JSON.stringify({ compilerOptions: { ...compilerOptions, types: ['node'] } }),
  });
  mkdirSync(join(cwd, 'node_modules'));
  symlinkSync(repository, join(cwd, 'node_modules/wfc'));
  for (const name of ['@types', '@opentelemetry', '@hono', 'hono', 'pino', 'vitest', 'zod']) {
    symlinkSync(join(repository, 'node_modules', name), join(cwd, 'node_modules', name));
  }
  if (!Object.keys(files).some((name) => name.endsWith('.yaml'))) {
    cpSync(join(repository, 'definitions'), join(cwd, 'definitions'), { recursive: true, force: false });
  }
  return cwd;
}

const examples = pages
  .map(({ path, text }) => ({ path, files: filesOf(text) }))
  .filter(({ files }) => Object.keys(files).length > 0);

describe.each(examples)('$path', ({ files }) => {
  it('has examples that build, pass their scenarios and type-check', async () => {
    const cwd = projectOf(files);
    expect(await wfc(['stubs'], { cwd })).toMatchObject({ code: 0 });
    const hasScenarios = Object.values(files).some((body) => /^test:/m.test(body));
    expect(await wfc([hasScenarios ? 'test' : 'build'], { cwd })).toMatchObject({ code: 0 });
    if (!Object.keys(files).some((name) => name.endsWith('.ts'))) return;
    const tsc = join(repository, 'node_modules/typescript/bin/tsc');
    expect(await launch(process.execPath, [tsc], { cwd }).finished).toMatchObject({ code: 0, stdout: '' });
  });
});
