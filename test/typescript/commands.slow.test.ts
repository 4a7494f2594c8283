import { mkdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { launch, launchWfc, readTree, repository, temporaryProject, wfc, writeProjectFiles } from '../support/cli.js';

const echo = `
workflow: Echo
input: Order
output: Order
types: { Order: { $typescript: ../src/orders.ts#Order } }
steps: [return: "\${ input }"]
`;

function link(cwd, path, target) {
  rmSync(join(cwd, path), { force: true });
  mkdirSync(dirname(join(cwd, path)), { recursive: true });
  symlinkSync(target, join(cwd, path));
}

const builtOrder = async (cwd) => {
  expect(await wfc(['build'], { cwd })).toMatchObject({ code: 0, stderr: '' });
  return Object.values(readTree(join(cwd, 'generated')))
    .join('\n')
    .match(/export type Order = \{.*?\n\};/s)[0];
};

test("the cache follows imports of imports, tsconfig.json, global declarations and pnpm's links", async () => {
  const store = (version) => `node_modules/.pnpm/money@1_unit@${version}/node_modules`;
  const packageFiles = (version) => ({
    [`${store(version)}/money/index.d.ts`]: "import type { Unit } from 'unit'; export type Money = Unit;",
    [`${store(version)}/unit/index.d.ts`]: `export type Unit = 'unit ${version}';`,
  });
  const tsconfig = (folder) =>
    JSON.stringify({ compilerOptions: { types: [], lib: [], paths: { '~/*': [`./${folder}/*`] } } });
  const cwd = temporaryProject({
    'definitions/echo.yaml': echo,
    'tsconfig.json': tsconfig('a'),
    'src/orders.ts': `
      import type { Money } from 'money';
      import type { Line } from '~/line';
      import { createClient } from '../generated/client.js';
      export interface Order { money: Money; line: Line; region: Region }
      export const connect = createClient;`,
    'src/types/global.d.ts': "type Region = 'north';",
    'a/line.ts': "export type { Sku as Line } from './sku';",
    'a/sku/index.ts': "export type Sku = 'in a folder';",
    'b/line.ts': "export type Line = 'by other paths';",
    ...packageFiles(1),
    ...packageFiles(2),
  });
  link(cwd, 'node_modules/money', join(cwd, store(1), 'money'));
  expect(await builtOrder(cwd)).toMatch(/unit 1.*in a folder.*north/s);

  writeProjectFiles(cwd, { 'a/sku.ts': "export type Sku = 'in a file that was missing';" });
  expect(await builtOrder(cwd)).toContain('was missing');
  link(cwd, 'node_modules/money', join(cwd, store(2), 'money'));
  expect(await builtOrder(cwd)).toContain('unit 2');
  writeProjectFiles(cwd, { 'tsconfig.json': tsconfig('b') });
  expect(await builtOrder(cwd)).toContain('by other paths');
  writeProjectFiles(cwd, { 'src/types/global.d.ts': "type Region = 'south';" });
  expect(await builtOrder(cwd)).toContain('south');

  writeProjectFiles(cwd, { 'src/other.ts': 'export {};' });
  const cached = await wfc(['build'], { cwd, env: { NODE_DEBUG: 'module' } });
  expect(cached.stdout).toContain('up to date');
  expect(cached.stderr).not.toContain('ts-morph');
});

test('--watch follows a file that is missing, then one that it imports, and builds once for each change', async () => {
  const cwd = temporaryProject({ 'definitions/echo.yaml': echo });
  const watch = launchWfc(['build', '--watch'], { cwd });
  await watch.printed(/there is no TypeScript file/);
  writeProjectFiles(cwd, { 'src/orders.ts': "export type { Order } from './model.ts/order';", 'src/model.ts': '' });
  await watch.printed(/cannot be found/);
  writeProjectFiles(cwd, { 'src/orders.ts': "export type { Order } from './model';" });
  await watch.printed(/have 1 error/);
  writeProjectFiles(cwd, { 'src/model.ts': 'export interface Order { at: Date }' });
  await watch.printed(/Order\.at is a Date/);
  writeProjectFiles(cwd, { 'src/model.ts': 'export interface Order { at: string }' });
  await watch.printed(/Built/);
  watch.process.kill('SIGINT');
  const { code, stderr } = await watch.finished;
  expect([code, stderr.match(/no TypeScript file/g).length]).toEqual([0, 1]);
});

test('an instance runs, and its definition is recovered once the TypeScript has moved on', async () => {
  const cwd = temporaryProject({
    'definitions/echo.yaml': echo.replace('steps: [', 'events: { Go }\nsteps: [wait: Go, '),
    'src/orders.ts': 'export interface Order { id: `o_${number}`; parts?: Order[] }',
  });
  const run = (...args) => wfc(args, { cwd });
  const input = '{"id":"o_1","parts":[{"id":"o_2"}]}';
  expect((await run('start', 'Echo', '--input', '{"id":"o_1","parts":[{"id":"x"}]}')).stderr).toContain('parts[0].id');
  expect(await run('run', 'Echo', '--input', input, '--event', 'Go', '--json')).toMatchObject({ code: 0 });

  const server = launchWfc(['serve', '--port', '0'], { cwd });
  const [url] = await server.printed(/http:\/\/127\.0\.0\.1:\d+/);
  expect(await run('start', 'Echo', '--id', 'a', '--input', input, '--url', url)).toMatchObject({ code: 0 });
  await expect.poll(async () => (await run('describe', 'a', '--url', url)).stdout, { timeout: 30_000 }).toContain('Go');
  server.process.kill('SIGINT');
  await server.finished;

  writeProjectFiles(cwd, { 'src/orders.ts': 'export interface Order { number: number }' });
  const { recovered } = JSON.parse((await run('recover', '--json')).stdout);
  expect(readFileSync(join(cwd, recovered[0].file), 'utf8')).toContain('parts?: Order[]');
  for (const command of [['check'], ['versions'], ['graph', 'Echo']])
    expect(await run(...command)).toMatchObject({ code: 0 });
});

test("the user's values fit the generated types, and where the manual says so, the other way round", async () => {
  const compilerOptions = {
    module: 'nodenext',
    strict: true,
    exactOptionalPropertyTypes: true,
    noEmit: true,
    skipLibCheck: true,
    types: [],
  };
  const cwd = temporaryProject({
    'package.json': '{ "type": "module" }',
    'tsconfig.json': JSON.stringify({ compilerOptions, include: ['src'] }),
    'definitions/echo.yaml': `${echo.replace('types: { ', 'types: { OneWay: { $typescript: ../src/orders.ts#OneWay }, ')}`,
    'src/orders.ts': `
      import { z } from 'zod';
      import type * as generated from '../generated/types.js';
      enum Tier { Gold = 'gold' }
      enum Level { Low, High }
      class Dto { name = '' }
      const line = z.object({ sku: z.string(), note: z.string().optional(), tags: z.array(z.string()).readonly() });
      export interface Order {
        readonly lines: readonly z.infer<typeof line>[];
        pay: { kind: 'card'; last4: string } | { kind: 'cash' } | null;
        level: Level;
        dto: Dto;
        at: [number, string];
        by: Record<string, Order>;
        raw: any;
        none: {};
        fixed: readonly [number, readonly string[]];
        sparse: Partial<Record<string, number>>;
      }
      export interface OneWay {
        tier: Tier;
        id: string & z.$brand<'Id'>;
        sku: \`sku_\${string}\`;
        note: string | undefined;
        open: { id: string; [key: string]: string | number };
      }
      export const there = (order: Order, one: OneWay): [generated.Order, generated.OneWay] => [order, one];
      export const back = (order: generated.Order): Order => order;`,
  });
  link(cwd, 'node_modules/zod', join(repository, 'node_modules/zod'));
  link(cwd, 'node_modules/wfc', repository);
  expect(await wfc(['build'], { cwd })).toMatchObject({ code: 0 });
  const tsc = join(repository, 'node_modules/typescript/bin/tsc');
  expect(await launch(process.execPath, [tsc], { cwd }).finished).toMatchObject({ code: 0, stdout: '' });
});
