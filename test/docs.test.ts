// A block that opens with a file's name as a comment is a file of its page's project, which must build and pass.
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { launch, repository, temporaryProject, wfc } from './support/cli.js';

const pages = ['README.md', ...readdirSync(join(repository, 'docs')).map((name) => `docs/${name}`)]
  .filter((path) => path.endsWith('.md'))
  .map((path) => ({ path, text: readFileSync(join(repository, path), 'utf8') }));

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
  for (const name of ['@types', '@opentelemetry', '@hono', 'hono', 'pino', 'vitest']) {
    symlinkSync(join(repository, 'node_modules', name), join(cwd, 'node_modules', name));
  }
  if (!Object.keys(files).some((name) => name.endsWith('.yaml'))) {
    cpSync(join(repository, 'definitions'), join(cwd, 'definitions'), { recursive: true, force: false });
  }
  return cwd;
}

describe.each(pages)('$path', ({ path, text }) => {
  const files = filesOf(text);

  it('links only to files and headings that exist', () => {
    const links = Array.from(text.replace(/^```.*?^```$|`[^`\n]*`/gms, '').matchAll(/\]\((?!https?:)([^)]+)\)/g));
    const broken = links.filter(([, link]) => {
      const [file, anchor] = link.split('#');
      const target = join(repository, file ? join(dirname(path), file) : path);
      if (!existsSync(target) || !anchor) return !existsSync(target);
      const headings = Array.from(readFileSync(target, 'utf8').matchAll(/^#+ (.*)$/gm), ([, heading]) => heading);
      return !headings.some(
        (heading) =>
          heading
            .toLowerCase()
            .replace(/[^\w -]/g, '')
            .replaceAll(' ', '-') === anchor,
      );
    });
    expect(broken.map(([, link]) => link)).toEqual([]);
  });

  it('names the file of each TypeScript example, so that it is compiled', () => {
    expect(text.match(/^```(?:ts|typescript)\n(?!\/\/ \S+\.ts\n).*/gm) ?? []).toEqual([]);
  });

  if (Object.keys(files).length === 0) return;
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
