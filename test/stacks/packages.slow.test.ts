import { cpSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { startSidecar } from '../engines/support/sidecar.js';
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

const runOrder = "run Order --input '{ item: tea, placedOn: \"2030-01-31\" }' --event 'Approved={ by: Ada }'";

/** Runs an order to its end on the engine that the module's text opens. */
const orderOn = (engine) => `${engine}
  import activities from './definitions/activities.js';
  import { createClient } from './generated/client.js';
  import { createWorker } from './generated/worker.js';
  (async () => {
    const worker = createWorker(engine, activities);
    await worker.start();
    const run = await createClient(engine).Order.start(${JSON.stringify(order)});
    await run.raise('Approved', { by: 'Ada' });
    console.log('result', JSON.stringify(await run.result()));
    await worker.stop();
    await engine.close();
  })();`;
const onSqlite = orderOn("import { sqlite } from 'wfc/sqlite';\nconst engine = sqlite('wfc.db');");
const forms = ['module', 'commonjs'];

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

  /** The service on the runtime package, with its folder generated elsewhere, compiled into out/. */
  async function compiled(type, files) {
    const compilerOptions = { target: 'es2023', module: 'nodenext', noCheck: true, outDir: 'out' };
    const project = projectWith(alone, { 'package.json': { type }, 'tsconfig.json': { compilerOptions }, ...files });
    linkTools(project, 'typescript');
    await run(
      project,
      `node ${join(beside, 'node_modules/wfc-compiler', manifest.bin.wfc)} build && node_modules/.bin/tsc`,
    );
    return project;
  }

  describe('the runtime tarball', () => {
    it('has the name that the manual gives, every entry point and no compiler', () => {
      expect(tarballs.runtime).toMatch(new RegExp(`/wfc-runtime-${manifest.version}\\.tgz$`));
      const files = readTree(join(alone, 'node_modules/wfc'));
      const runtimeExports = Object.entries(manifest.exports).filter(([, target]) => typeof target === 'object');
      expect(JSON.parse(files['package.json']).exports).toMatchObject(Object.fromEntries(runtimeExports));
      const holding = (pattern) => Object.keys(files).filter((path) => pattern.test(files[path]));
      expect(holding(/^\/\/(#region)? runtime\/host\/host\.ts$/m)).toHaveLength(2);
      expect(holding(/^\/\/(#region)? compiler\//m)).toEqual([]);
      expect(files['dist/licences.txt']).toMatch(/==== hono .*==== luxon .*==== preact /s);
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

    it.each(forms)('runs a service of type %s', async (type) => {
      await expectOutcomes(await compiled(type, { 'main.ts': main }), 'node out/main.js');
    });

    it('serves and operates a prebuilt folder', async () => {
      const cwd = projectWith(alone, { 'package.json': { type: 'module' } });
      cpSync(join(beside, 'generated'), join(cwd, 'generated'), { recursive: true });
      for (const WFC_DB of await databases()) {
        const server = launch('node_modules/.bin/wfc', ['serve', '--port', '0'], { cwd, env: environment({ WFC_DB }) });
        const [, url] = await server.printed(/^(http:\/\/\S+)\n/m);
        const wfc = (args) => run(cwd, `node_modules/.bin/wfc ${args}`, { WFC_DB });
        await wfc(`start Order --id first --input '${JSON.stringify(order)}'`);
        await wfc(`raise first Approved '{ by: Ada }' --url ${url}`);
        expect(await (await fetch(`${url}/api/instances/first/result`)).json()).toMatchObject({ output: orderResult });
        expect(JSON.parse(await wfc('describe first --json'))).toMatchObject({ status: 'Completed' });
        server.process.kill();
        expect((await server.finished).code).toBe(0);
      }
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

    describe.each(forms)('in a service of type %s', (type) => {
      async function expectOrder(subpath, open, options, ...sdk) {
        const engine = `import { ${open} } from 'wfc/${subpath}';\nconst engine = ${open}(${JSON.stringify(options)});`;
        const project = await compiled(type, { 'main.ts': orderOn(engine) });
        linkTools(project, ...sdk);
        expect(await run(project, 'node out/main.js')).toContain(`result ${JSON.stringify(orderResult)}`);
      }

      it.skipIf(skipTemporal)('runs on Temporal', async () => {
        const { address, stop } = await startTemporal();
        onTestFinished(stop);
        const sdk = ['activity', 'client', 'worker', 'workflow'].map((name) => `@temporalio/${name}`);
        await expectOrder('temporal', 'temporal', { address }, ...sdk);
      });

      it.each([
        ['dapr', 'dapr', '@dapr/dapr'],
        ['durable-task', 'durableTask', '@microsoft/durabletask-js'],
      ] as const)('runs on %s', async (subpath, open, sdk) => {
        const { options, stop } = await startSidecar(open);
        onTestFinished(() => stop());
        await expectOrder(subpath, open, options, sdk);
      });
    });
  });

  it.each(forms)('a worker on SQLite of type %s loads at most 600 kB, from either package', async (type) => {
    // With no calendar and no schedule.
    const plain = service['definitions/order.yaml'].replace(/"\$\{ addCalendar.*/, 'soon');
    const files = { 'main.ts': onSqlite, 'definitions/order.yaml': plain, 'definitions/report.yaml': 'types: {}' };
    const project = await compiled(type, files);
    const fromRuntime = loadedFiles(project, 'out/main.js');
    rmSync(join(project, 'node_modules/wfc'), { recursive: true });
    copyPackages(join(beside, 'node_modules/wfc-compiler'), join(project, 'node_modules/wfc'));
    for (const loaded of [fromRuntime, loadedFiles(project, 'out/main.js')]) {
      const text = [...loaded.keys()].map((path) => readFileSync(path, 'utf8')).join('\n');
      expect(text).toContain('runtime/stores/sqlite/store.ts');
      expect(text.match(/node_modules\/(luxon|croner|hono|prom-client|yaml)\//)?.[0]).toBeUndefined();
      expect(totalOf(loaded)).toBeLessThanOrEqual(600_000);
    }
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
