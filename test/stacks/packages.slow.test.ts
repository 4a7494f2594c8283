import { cpSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { launch, readTree, repository, writeProjectFiles } from '../support/cli.js';
import { skipPostgres } from '../support/postgres.js';
import { skipTemporal, startTemporal } from '../support/temporal.js';
import { installedSize, loadedFiles, totalOf } from './support/footprint.js';
import {
  copyPackages,
  emptyFolder,
  environment,
  install,
  linkTools,
  manifest,
  packFull,
  packRuntime,
  run,
  skipStacks,
  versionOf,
} from './support/install.js';
import { main, order, orderResult, projectWith, service, withDatabases } from './support/service.js';

const approval = `'{ "by": "Ada" }'`;
const runOrder = `run Order --input '${JSON.stringify(order)}' --event Approved=${approval}`;

/** Runs an order to its end on an engine, whose argument is in the environment. */
const orderOn = (subpath, open) => `import { ${open} } from 'wfc/${subpath}';
  import activities from './definitions/activities.js';
  import { createClient } from './generated/client.js';
  import { createWorker } from './generated/worker.js';
  (async () => {
    const engine = ${open}(JSON.parse(process.env.ARGUMENT ?? '":memory:"'));
    const worker = createWorker(engine, activities, { schedules: false });
    await worker.start();
    const run = await createClient(engine).Order.start(${JSON.stringify(order)});
    await run.raise('Approved', { by: 'Ada' });
    console.log('result', JSON.stringify(await run.result()));
    await worker.stop();
    await engine.close();
  })();`;

/** Registers an SDK through the service's own copy of the API, and prints each span. */
const tracing = `const { BasicTracerProvider } = require('@opentelemetry/sdk-trace-base');
  const spanProcessors = [{ onStart() {}, onEnd: (span) => console.log('span', span.name) }];
  require('@opentelemetry/api').trace.setGlobalTracerProvider(new BasicTracerProvider({ spanProcessors }));`;

describe.skipIf(skipStacks || skipPostgres)('the packages', { timeout: 300_000 }, () => {
  const { databases, expectOutcomes } = withDatabases();
  const pg = `pg@${versionOf('pg')}`;
  const tarballs = { full: '', runtime: '' };
  /** The runtime tarball alone, and with the full package as a development dependency. */
  let alone: string;
  let beside: string;

  beforeAll(async () => {
    Object.assign(tarballs, { full: await packFull(), runtime: await packRuntime() });
    alone = await install(`${tarballs.runtime} ${pg}`);
    beside = await install(`wfc@file:${tarballs.runtime}`, `--save-dev wfc-compiler@file:${tarballs.full}`);
    writeProjectFiles(beside, service);
    await run(beside, 'node_modules/.bin/wfc build');
  });

  describe('the runtime tarball', () => {
    it('has the name that the manual gives, every entry point and no compiler', () => {
      expect(tarballs.runtime).toMatch(new RegExp(`/wfc-runtime-${manifest.version}\\.tgz$`));
      const files = readTree(join(alone, 'node_modules/wfc'));
      const runtimeExports = Object.entries(manifest.exports).filter(([, target]) => typeof target === 'object');
      expect(JSON.parse(files['package.json']).exports).toMatchObject(Object.fromEntries(runtimeExports));
      const holding = (pattern) => Object.keys(files).filter((path) => pattern.test(files[path]));
      expect(holding(/^\/\/(#region)? runtime\/host\/host\.ts$/m)).toHaveLength(2);
      expect(holding(/^\/\/(#region)? compiler\//m)).toEqual([]);
      expect(files).toHaveProperty(['schemas/workflow.schema.json']);
      expect(files['dist/licences.txt']).toMatch(/==== croner .*==== hono .*==== preact /s);
    });

    it('is at most 15 packages and 12 MB without the driver, and then says how to get that', async () => {
      const cwd = await install(`--omit=optional ${tarballs.runtime}`);
      const { packages, bytes } = installedSize(cwd);
      expect(packages).toBeLessThanOrEqual(15);
      expect(bytes).toBeLessThanOrEqual(12e6);
      writeProjectFiles(cwd, { 'wfc.db': '' });
      const { stderr } = await launch('node_modules/.bin/wfc', ['list', '--db', 'wfc.db'], { cwd, env: environment() })
        .finished;
      expect(stderr).toMatch(/^error: wfc needs better-sqlite3 .* npm install better-sqlite3@12\n$/);
    });

    it('serves and operates a prebuilt folder', async () => {
      const cwd = projectWith(alone, { 'package.json': { type: 'module' } });
      cpSync(join(beside, 'generated'), join(cwd, 'generated'), { recursive: true });
      for (const WFC_DB of await databases()) {
        const server = launch('node_modules/.bin/wfc', ['serve', '--port', '0'], { cwd, env: environment({ WFC_DB }) });
        const [, url] = await server.printed(/^(http:\/\/\S+)\n/m);
        const wfc = (args) => run(cwd, `node_modules/.bin/wfc ${args}`, { WFC_DB });
        await wfc(`start Order --id first --input '${JSON.stringify(order)}'`);
        await wfc(`raise first Approved ${approval} --url ${url}`);
        expect(await (await fetch(`${url}/api/instances/first/result`)).json()).toMatchObject({ output: orderResult });
        expect(JSON.parse(await wfc('describe first --json'))).toMatchObject({ status: 'Completed' });
        server.process.kill();
        expect((await server.finished).code).toBe(0);
      }
    });

    describe('loads activities', () => {
      function serveWith(files, activities = 'app/activities.ts') {
        const cwd = projectWith(alone, { 'package.json': { type: 'module' }, ...files });
        cpSync(join(beside, 'generated'), join(cwd, 'generated'), { recursive: true });
        const args = ['serve', '--port', '0', '--activities', activities];
        return launch('node_modules/.bin/wfc', args, { cwd, env: environment() });
      }

      async function expectPrinted(server, line) {
        const [, printed] = await server.printed(/^loaded (.*)\n[\s\S]*Serving/m);
        server.process.kill();
        expect([printed, (await server.finished).code]).toEqual([line, 0]);
      }

      it('as tsc would read them', async () => {
        const server = serveWith({
          'app/tsconfig.json': { compilerOptions: { paths: { '@/*': ['./lib/*'] } } },
          'app/lib/count.ts': `import next from 'next-number';
            export let count = 0;
            export const raise = () => (count += next());`,
          'node_modules/next-number/index.js': 'let calls = 0; module.exports = () => ++calls;',
          'app/lib/word.ts': "export enum Word { New = 'new' }",
          'app/lib/word.js': "export const Word = { New: 'stale' };",
          'app/lib/prices.json': { tea: 7, default: 1 },
          'app/activities.ts': `import next from 'next-number';
            import { count, raise } from '@/count';
            import prices from './lib/prices.json' with { type: 'json' };
            import { Word } from './lib/word.js';
            class Refusal extends Error { code: string; constructor() { super(); this.code = 'no'; } }
            console.log('loaded', count, raise(), count, next(), Word.New, prices.tea, new Refusal().code);
            export default { charge: () => '' };`,
        });
        await expectPrinted(server, '0 1 1 2 new 7 no');
      });

      it('that tsc has compiled to CommonJS', async () => {
        const compiled = `Object.defineProperty(exports, '__esModule', { value: true });
          console.log('loaded', 'compiled');
          exports.default = { charge: () => '' };`;
        await expectPrinted(serveWith({ 'activities.cjs': compiled }, 'activities.cjs'), 'compiled');
      });

      it.each([
        ['class A { @audit charge() {} }', 'a decorator'],
        ["const config = () => import('./config.js');", 'import()'],
        ['class A extends Model { id!: string; }', 'a field that only the base class may set'],
        ['class A { url = this.cfg.url; constructor(private cfg) {} }', 'a field that may read a parameter property'],
      ])('but not %s, which could run otherwise', async (code, what) => {
        const finished = await serveWith({ 'app/activities.ts': `export default {};\n${code}` }).finished;
        expect(finished).toMatchObject({ code: 1, stderr: expect.stringMatching(/app\/activities\.ts:2:\d+ /) });
        expect(finished.stderr).toContain(`does not compile ${what}.`);
      });
    });

    it.each(['wfc/dist/runtime/cli/main.js', `wfc-compiler/${manifest.bin.wfc}`])(
      'beside the full package, has every command through %s',
      async (command) => {
        expect(JSON.parse(await run(beside, `node node_modules/${command} ${runOrder}`))).toEqual(orderResult);
      },
    );

    it('is what stays when the development dependencies go', async () => {
      const cwd = emptyFolder();
      for (const path of ['package.json', 'package-lock.json']) cpSync(join(beside, path), join(cwd, path));
      await run(cwd, 'npm ci --omit=dev --omit=optional');
      expect(installedSize(cwd).packages).toBeLessThanOrEqual(15);
      expect(await run(cwd, 'node_modules/.bin/wfc --help')).toContain('This is the runtime package');
    });
  });

  describe.each(['module', 'commonjs'])('a service of type %s on the runtime tarball', (type) => {
    let project: string;
    beforeAll(async () => {
      project = projectWith(alone, {
        'package.json': { type },
        'tsconfig.json': { compilerOptions: { target: 'es2023', module: 'nodenext', noCheck: true, outDir: 'out' } },
        'main.ts': main,
        'tracing.cjs': tracing,
        'sqlite.ts': orderOn('sqlite', 'sqlite'),
        'temporal.ts': orderOn('temporal', 'temporal'),
        'dapr.ts': orderOn('dapr', 'dapr'),
        'durableTask.ts': orderOn('durable-task', 'durableTask'),
      });
      const temporalSdk = ['activity', 'client', 'worker', 'workflow'].map((name) => `@temporalio/${name}`);
      linkTools(project, 'typescript', '@dapr/dapr', '@microsoft/durabletask-js', ...temporalSdk);
      linkTools(project, '@opentelemetry/api', '@opentelemetry/sdk-trace-base');
      await run(project, `node ${join(beside, 'node_modules/wfc-compiler', manifest.bin.wfc)} build`);
      await run(project, 'node_modules/.bin/tsc');
    });

    async function expectOrder(engine, options) {
      const printed = await run(project, `node out/${engine}.js`, { ARGUMENT: JSON.stringify(options) });
      expect(printed).toContain(`result ${JSON.stringify(orderResult)}`);
    }

    it('runs on SQLite and on PostgreSQL', () => expectOutcomes(project, 'node out/main.js'));

    it("gives its spans to the service's OpenTelemetry", async () => {
      const printed = await run(project, 'node --require ./tracing.cjs out/sqlite.js');
      expect(printed).toMatch(/span start Order.*span activity charge.*span workflow Order/s);
    });

    it.skipIf(skipTemporal)('runs on Temporal', async () => {
      const { address, stop } = await startTemporal();
      onTestFinished(stop);
      await expectOrder('temporal', { address });
    });

    it.each(['dapr', 'durableTask'] as const)('runs on %s', async (engine) => {
      // In a process of its own, since the two SDKs define their messages in one global.
      const script = `import { startSidecar } from './test/engines/support/sidecar.ts';
        console.log(JSON.stringify((await startSidecar('${engine}')).options));`;
      const sidecar = launch('node', ['--import=tsx', '--input-type=module', '-e', script], { cwd: repository });
      onTestFinished(() => void sidecar.process.kill());
      const [options] = await sidecar.printed(/^\{.*\}$/m);
      await expectOrder(engine, JSON.parse(options));
    });

    it.each(['wfc', 'wfc-compiler'])('loads at most 600 kB for a worker on SQLite, with the package %s', (name) => {
      const copy = projectWith(alone, { 'package.json': { type } });
      cpSync(join(project, 'out'), join(copy, 'out'), { recursive: true });
      rmSync(join(copy, 'node_modules/wfc'), { recursive: true });
      copyPackages(join(beside, 'node_modules', name), join(copy, 'node_modules/wfc'));
      const loaded = loadedFiles(copy, 'out/sqlite.js');
      const text = [...loaded.keys()].map((path) => `${path}\n${readFileSync(path, 'utf8')}`).join('\n');
      expect(text).toContain('runtime/stores/sqlite/store.ts');
      expect(text.match(/node_modules\/(hono|prom-client|yaml|undici|pg|jiti)\//)?.[0]).toBeUndefined();
      expect(totalOf(loaded)).toBeLessThanOrEqual(600_000);
    });
  });

  it('the git URL installs the full package', { timeout: 600_000 }, async () => {
    // The working tree, so that a change is tested before it is committed.
    const clone = emptyFolder();
    const tracked = await run(repository, 'git ls-files -z --cached --others --exclude-standard -- ":!test"');
    for (const path of tracked.split('\0').filter((path) => path && existsSync(join(repository, path)))) {
      cpSync(join(repository, path), join(clone, path));
    }
    await run(
      clone,
      'git init -q && git add -A && git -c user.name=test -c user.email=test@example.com commit -qm All',
    );
    const project = await install(`git+${pathToFileURL(clone)}`);
    writeProjectFiles(project, service);
    expect(JSON.parse(await run(project, `node_modules/.bin/wfc ${runOrder}`))).toEqual(orderResult);
  });
});
