import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { launch } from '../support/cli.js';
import { freePort } from '../support/free-port.js';
import { skipPostgres } from '../support/postgres.js';
import {
  copyPackages,
  copyTools,
  emptyFolder,
  environment,
  install,
  linkTools,
  packFull,
  run,
  skipStacks,
  versionOf,
} from './support/install.js';
import { main, orderResult, outcome, pricesUrl, projectWith, service, withDatabases } from './support/service.js';

const everyEntry = ['', '/sqlite', '/postgres', '/remote', '/temporal', '/dapr', '/durable-task', '/testing']
  .map((subpath, index) => `import * as entry${index} from 'wfc${subpath}';\nvoid entry${index};\n`)
  .join('');

describe.skipIf(skipStacks || skipPostgres)('from the packed tarball', { timeout: 300_000 }, () => {
  const { databases, expectOutcomes } = withDatabases();
  let installed: string;
  beforeAll(async () => {
    installed = await install(`${await packFull()} pg@${versionOf('pg')}`);
  });

  async function built(files, ...tools) {
    const project = projectWith(installed, files);
    linkTools(project, ...tools);
    await run(project, 'node_modules/.bin/wfc build');
    return project;
  }

  describe('ES modules', () => {
    let project: string;
    beforeAll(async () => {
      const compilerOptions = { strict: true, target: 'es2023', module: 'nodenext', outDir: 'out' };
      const files = {
        'package.json': { type: 'module' },
        'tsconfig.json': { compilerOptions, include: ['main.ts'] },
        'main.ts': everyEntry + main,
        'service.test.ts': `import { expect, test } from 'vitest';
          import { exercise } from './service.js';
          test.each(JSON.parse(process.env.DBS))('%s', async (db) => {
            expect(await exercise(db)).toEqual(${JSON.stringify(outcome)});
          }, 60_000);`,
      };
      project = await built(files, 'typescript', '@types/node', 'tsx', 'vitest');
    });

    it('tsc', async () => {
      await run(project, 'node_modules/.bin/tsc');
      await expectOutcomes(project, 'node out/main.js');
    });

    it('tsx', () => expectOutcomes(project, 'node_modules/.bin/tsx main.ts'));

    it('Vitest', async () => {
      const env = { DBS: JSON.stringify(await databases()), PRICES_URL: await pricesUrl() };
      expect(await run(project, 'node_modules/.bin/vitest run', env)).toMatch(/Tests +2 passed/);
    });

    // The full package has installed it.
    const esbuild = (format, file) =>
      `node_modules/.bin/esbuild app.ts --bundle --platform=node --external:better-sqlite3 --format=${format} --outfile=${file}`;
    const copyFor = (files = {}) => {
      const copy = projectWith(project, { 'package.json': { type: 'module' }, 'app.ts': main, ...files });
      cpSync(join(project, 'generated'), join(copy, 'generated'), { recursive: true });
      return copy;
    };

    it.each([
      ['esm', 'app.mjs'],
      ['cjs', 'app.cjs'],
    ])('one esbuild bundle as %s, moved to a folder with only the native driver', async (format, file) => {
      const deployed = emptyFolder();
      await run(copyFor(), esbuild(format, join(deployed, file)));
      for (const name of ['better-sqlite3', 'bindings', 'file-uri-to-path']) {
        copyPackages(join(installed, 'node_modules', name), join(deployed, 'node_modules', name));
      }
      await expectOutcomes(deployed, `node ${file}`);
    });

    it.each([
      ['esm', 'app.mjs'],
      ['cjs', 'app.cjs'],
    ])('a bundle as %s builds with no driver, and says how to install each', async (format, file) => {
      const cwd = copyFor();
      for (const name of ['pg', 'better-sqlite3']) rmSync(join(cwd, 'node_modules', name), { recursive: true });
      await run(cwd, esbuild(format, file));
      const [onSqlite, onPostgres] = await Promise.all(
        (await databases()).map((DB) => launch('node', [file], { cwd, env: environment({ DB }) }).finished),
      );
      expect(onSqlite.stderr).toContain('to run on SQLite. Install it with: npm install better-sqlite3@12');
      expect(onPostgres.stderr).toContain('to run on PostgreSQL. Install it with: npm install pg');
    });
  });

  it.each([
    ['node16', { module: 'node16' }],
    ['node10', { module: 'commonjs', moduleResolution: 'node10', declaration: true }],
  ])('CommonJS with tsc, under %s', async (_, options) => {
    const compilerOptions = { strict: true, target: 'es2021', outDir: 'out', ...options };
    const project = await built(
      {
        'package.json': {},
        'tsconfig.json': { compilerOptions },
        // In place of @types/node, which wfc's declarations must not need.
        'main.ts': `${everyEntry}declare const process: { env: { DB: string } };\n${main}`,
      },
      'typescript',
    );
    await run(project, 'node_modules/.bin/tsc');
    await expectOutcomes(project, 'node --no-experimental-require-module out/main.js');
  });

  it('Jest with ts-jest', async () => {
    const project = await built(
      {
        'package.json': { jest: { preset: 'ts-jest' } },
        'tsconfig.json': {
          compilerOptions: {
            strict: true,
            target: 'es2022',
            module: 'commonjs',
            esModuleInterop: true,
            skipLibCheck: true,
          },
        },
        ...withoutExtensions(),
        // A second file, in a second realm, finds the native driver already loaded.
        ...Object.fromEntries(
          ['first', 'second'].map((name) => [
            `${name}.test.ts`,
            `${everyEntry}import { exercise } from './service';
            test.each<string>(JSON.parse(String(process.env.${name})))('%s', async (db) => {
              expect(await exercise(db)).toEqual(${JSON.stringify(outcome)});
            }, 60_000);`,
          ]),
        ),
      },
      ...['jest', 'ts-jest', 'typescript', '@types/jest', '@types/node'],
    );
    const [first, second] = [JSON.stringify(await databases()), JSON.stringify(await databases())];
    const jest = 'node_modules/.bin/jest --runInBand --json --no-watchman --cacheDirectory=.cache';
    const report = await run(project, jest, { first, second, PRICES_URL: await pricesUrl() });
    expect(JSON.parse(report)).toMatchObject({ numPassedTests: 4, numTotalTests: 4 });
  });

  it('Next.js', async () => {
    const project = projectWith(installed, {
      'package.json': { private: true },
      'tsconfig.json': {
        compilerOptions: {
          strict: true,
          target: 'ES2017',
          module: 'esnext',
          moduleResolution: 'bundler',
          noEmit: true,
        },
      },
      ...withoutExtensions(),
      'app/route.ts': `import { exercise } from '../service';
        export async function POST(request: Request) {
          return Response.json(await exercise(await request.text()));
        }`,
    });
    copyTools(project);
    await run(project, 'node_modules/.bin/wfc build');
    expect(await run(project, 'node_modules/.bin/next build 2>&1', { NODE_ENV: 'production' })).not.toMatch(/warning/i);

    const port = String(await freePort());
    const env = environment({ NODE_ENV: 'production', PRICES_URL: await pricesUrl() });
    const next = launch('node_modules/.bin/next', ['start', '-H', '127.0.0.1', '-p', port], { cwd: project, env });
    onTestFinished(() => void next.process.kill());
    await next.printed(/Ready/);
    for (const body of await databases()) {
      const response = await fetch(`http://127.0.0.1:${port}/`, { method: 'POST', body });
      expect(await response.json(), body).toEqual(outcome);
    }
  });

  it('both module forms in one process', async () => {
    const compilerOptions = { strict: true, target: 'es2023', module: 'node16', outDir: 'out' };
    const project = await built(
      {
        'package.json': {},
        'tsconfig.json': { compilerOptions },
        'common.cts': "export { InstanceNotFound } from 'wfc';\nexport { sqlite } from 'wfc/sqlite';\n",
        // The generated code is CommonJS, and the engines are not.
        'main.mts': `import { InstanceNotFound } from 'wfc';
          import { sqlite } from 'wfc/sqlite';
          import * as common from './common.cjs';
          import activities from './definitions/activities.js';
          import { createClient } from './generated/client.js';
          import { createWorker } from './generated/worker.js';
          const engine = sqlite('wfc.db');
          const worker = createWorker(engine, activities.default);
          await worker.start();
          const run = await createClient(engine).Order.start({ item: 'tea', placedOn: '2030-01-31' });
          await run.raise('Approved', { by: 'Ada' });
          const order = await run.result();
          const engines = [engine, common.sqlite('wfc.db')];
          const errors = await Promise.all(engines.map((one) => createClient(one).Order.get('none').describe().catch((error) => error)));
          const classes = [InstanceNotFound, common.InstanceNotFound];
          const passes = errors.flatMap((error) => classes.map((one) => error instanceof one));
          console.log(JSON.stringify({ order, passes, copies: new Set(classes).size }));
          await worker.stop();
          for (const one of engines) await one.close();`,
      },
      'typescript',
    );
    await run(project, 'node_modules/.bin/tsc');
    const seen = JSON.parse(await run(project, 'node out/main.mjs'));
    expect(seen).toEqual({ order: orderResult, passes: [true, true, true, true], copies: 2 });
  });
});

/** The service's own files, with their imports as these stacks write them. */
function withoutExtensions() {
  return Object.fromEntries(Object.entries(service).map(([path, text]) => [path, text.replaceAll(".js';", "';")]));
}
