import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { addStubs } from '../../compiler/cli/stubs/add-stubs.js';
import { launch, repository, temporaryProject, wfc, writeProjectFiles } from '../support/cli.js';

const cwd = temporaryProject({
  'package.json': '{ "type": "module" }',
  'definitions/activities.yaml': `activities:
  old: { input: string, output: string }
  added: { input: { id: string }, output: integer }
  ping:
  fetched: { http: { method: GET, url: "http://127.0.0.1/" } }
`,
  'others.ts': 'export const others = { old: (text: string) => text };\n',
});
const stubbed = (text: string, name = 'file') =>
  addStubs(text, { activities: join(cwd, `${name}.ts`), out: join(cwd, 'generated'), extension: '.js' });

const imports = "import type { Activities } from './generated/activities.js';\n";
const old = 'old: (text: string) => text';
const shapes = {
  satisfies: `${imports}export default {\n  // Kept.\n  ${old}, // Kept too.\n  /* last */\n} satisfies Activities;\n`,
  noTrailingComma: `${imports}export default { // Kept.\n    ${old} // a, b\n} satisfies Activities\n`,
  oneLine: `${imports}export default { ${old} } satisfies Activities;`,
  typedConst: `${imports}const all: Activities = {\n  ${old},\n};\nexport { all as default };\n`,
  untyped: `function old(text: string) {\n  return text;\n}\nconst all = {\n  old,\n};\nexport default all;\n`,
  factory: `${imports}export default async function create(): Promise<Activities> {\n  const helper = () => { return { a: 1 }; };\n  helper();\n  return {\n    'old'(text) {\n      return text;\n    },\n  };\n}\n`,
  arrow: `${imports}const create = (): Activities => ({\n  ${old},\n});\nexport default create();\n`,
  spread: `${imports}import { others } from './others.js';\nexport default {\n  ...others,\n} satisfies Activities;\n`,
  frozen: `${imports}export default Object.freeze({\n  ${old},\n}) satisfies Activities;\n`,
  instance: `${imports}class All implements Activities {\n  old(text: string) {\n    return text;\n  }\n}\nexport default new All();\n`,
};

beforeAll(async () => {
  expect(await wfc(['stubs'], { cwd })).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('old, added, ping\n'),
  });
});

test.each(Object.entries(shapes))('%s gets its stubs once, and keeps its lines', (name, before) => {
  const { text, added } = stubbed(before, name);
  expect(added).toEqual(['added', 'ping']);
  if (name !== 'oneLine') {
    const kept = new Set(before.split('\n'));
    expect(text.split('\n')).toEqual(expect.arrayContaining([...kept]));
  }
  expect(stubbed(text, name)).toEqual({ text, added: [] });
  writeProjectFiles(cwd, { [`${name}.ts`]: text });
});

test('all of them then compile as activities', async () => {
  const checks = [...Object.keys(shapes), 'definitions/activities'].map(
    (name, index) => `import a${index} from './${name}.js';\ntake(a${index});\n`,
  );
  const take = 'declare function take(activities: Activities | (() => Promise<Activities>)): void;\n';
  writeProjectFiles(cwd, { 'all.ts': imports + take + checks.join('') });
  mkdirSync(join(cwd, 'node_modules'));
  symlinkSync(repository, join(cwd, 'node_modules/wfc'));
  const tsc = join(repository, 'node_modules/typescript/bin/tsc');
  const flags = '--strict --noEmit --noUnusedParameters --skipLibCheck --module nodenext --target es2023'.split(' ');
  expect(await launch(process.execPath, [tsc, ...flags, 'all.ts'], { cwd }).finished).toMatchObject({
    code: 0,
    stdout: '',
  });
});

test('stubs follow the line ends, indentation and quotes of the file', async () => {
  const start =
    '\uFEFFimport type { Activities } from "./generated/activities.js"\r\n\r\nexport default {\r\n\told: (text) => text,\r\n\tping() {},\r\n';
  const end = '} satisfies Activities\r\n';
  writeProjectFiles(cwd, { 'windows.ts': start + end });
  await wfc(['stubs', '--activities', 'windows.ts'], { cwd });
  const stub = '\tasync added(_input) {\r\n\t\tthrow new Error("added is not implemented")\r\n\t},\r\n';
  expect(readFileSync(join(cwd, 'windows.ts'), 'utf8')).toBe(start + stub + end);
});

test('a stub never hides what a spread may hold', () => {
  const { text } = stubbed("import unknown from 'elsewhere';\nexport default {\n  ...unknown,\n};\n");
  expect(text.lastIndexOf('not implemented')).toBeLessThan(text.indexOf('...unknown'));
});

test.each([
  ['export default { old( };', /file\.ts:1:\d+ /],
  ['export const all = {};', /no default export/],
  ["export { others as default } from './others.js';", /no place for added, ping/],
])('%s is refused', (text, message) => {
  expect(() => stubbed(text)).toThrow(message);
});
