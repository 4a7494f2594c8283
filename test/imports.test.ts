import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, it } from 'vitest';

const root = fileURLToPath(new URL('..', import.meta.url));
const { exports } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));

/** What a file loads when it runs, and with `types` all that it imports: files by their path in the repository, and packages by name. */
function importsOf(file, { onDemand = true, types = false } = {}) {
  const statements = /^(?:import|export) [^;]*?from '([^']+)'|^import '([^']+)'|\bimport\('([^']+)'\)/gm;
  const matches = [...readFileSync(join(root, file), 'utf8').matchAll(statements)];
  return matches
    .filter((match) => (onDemand || !match[3]) && (types || !/^\w+ type /.test(match[0])))
    .map((match) => {
      const specifier = match[1] ?? match[2] ?? match[3];
      const own = specifier.startsWith('wfc/internal/')
        ? `runtime${specifier.slice(3)}.js`
        : /^wfc($|\/)/.test(specifier) && exports[`.${specifier.slice(3)}`]?.import.replace('./dist/', '');
      const path = own || (specifier.startsWith('.') && join(dirname(file), specifier));
      return path ? path.replace(/\.js$/, '.ts') : specifier;
    });
}

function reachedFrom(entries, options?) {
  const reached = new Set(entries);
  for (const file of reached) if (file.endsWith('.ts')) for (const next of importsOf(file, options)) reached.add(next);
  return [...reached];
}

function filesIn(...folders) {
  return folders
    .flatMap((folder) => readdirSync(join(root, folder), { recursive: true, withFileTypes: true }))
    .filter((entry) => entry.name.endsWith('.ts'))
    .map((entry) => relative(root, join(entry.parentPath, entry.name)));
}

function forbidden(files, pattern) {
  expect(files.length).toBeGreaterThan(0);
  return files.flatMap((file) =>
    importsOf(file).flatMap((target) => (pattern.test(target) ? `${file} → ${target}` : [])),
  );
}

/** Each cycle that a depth-first search closes, as a path. `graph` gives what each file imports. */
function cyclesIn(graph) {
  const seen = new Set();
  const visit = (file, path) => {
    if (path.includes(file)) return [[...path.slice(path.indexOf(file)), file].join(' → ')];
    if (seen.has(file) || !graph.has(file)) return [];
    seen.add(file);
    return graph.get(file).flatMap((next) => visit(next, [...path, file]));
  };
  return [...graph.keys()].flatMap((file) => visit(file, []));
}

describe('imports point one way', () => {
  it('the host, the stores and the engines have no cycle, not even of types', () => {
    const files = filesIn('runtime/host', 'runtime/stores', 'runtime/engines');
    const graph = new Map(files.map((file) => [file, importsOf(file, { types: true })]));
    expect(cyclesIn(graph)).toEqual([]);

    // One import back, along an edge that is only of types, must be found.
    const [client, runner] = ['client', 'activity-runner'].map((name) => `runtime/engines/delegated/${name}.ts`);
    expect(cyclesIn(graph.set(client, [runner]))).toEqual([expect.stringContaining(`${runner} → ${client}`)]);
  });

  it('the runtime knows nothing of the compiler', () => {
    expect(forbidden(filesIn('runtime'), /^(compiler\/|ts-morph|handlebars)/)).toEqual([]);
    const library = filesIn('runtime').filter((file) => !file.startsWith('runtime/cli/'));
    expect(forbidden(library, /^(runtime\/cli\/|yaml$|commander|jiti)/)).toEqual([]);
  });

  it("the compiler's passes touch neither the disk nor the runtime, but for its plain data and drawing", () => {
    const readOwnFiles = ['compiler/emit/templates.ts', 'compiler/typecheck/program.ts'];
    const passes = filesIn('compiler').filter(
      (file) => !file.startsWith('compiler/cli/') && !readOwnFiles.includes(file),
    );
    expect(forbidden(passes, /^(node:fs|compiler\/cli\/|runtime\/(?!data\/|diagram\/))/)).toEqual([]);
  });

  it('the core has no I/O, clock, randomness or promises', () => {
    const core = filesIn('runtime/core', 'runtime/workflow');
    expect(forbidden(core, /^(node:|runtime\/(?!core\/|workflow\/|data\/))/)).toEqual([]);
    const impure = /\b(Date\.now|new Date\(\)|Math\.random|setTimeout\(|async |await |Promise[.<(])/;
    expect(core.filter((file) => impure.test(readFileSync(join(root, file), 'utf8')))).toEqual([]);
  });

  it('the core knows nothing of the steps that are built on it, not even their types', () => {
    const core = filesIn('runtime/core');
    expect(core).toContain('runtime/core/run.ts');
    expect(core.filter((file) => readFileSync(join(root, file), 'utf8').includes('/workflow/'))).toEqual([]);
  });

  it('stores know nothing of the host, and the host of no particular store', () => {
    expect(forbidden(filesIn('runtime/stores'), /^runtime\/(host|core|workflow)\//)).toEqual([]);
    expect(forbidden(filesIn('runtime/host'), /^runtime\/(stores\/\w+\/|engines\/|http\/)/)).toEqual([]);
  });

  it('a generated client over remote() loads no compiler, driver, orchestrator or console', () => {
    const reached = reachedFrom(['generated/client.ts', 'runtime/remote.ts', 'runtime/index.ts']);
    expect(reached).toContain('runtime/client/handle.ts');
    const heavy =
      /^(compiler\/|generated\/(workflows\/|.*(program|http)\.ts)|runtime\/(core|host|http|cli|diagram|console|stores\/\w+)\/|better-sqlite3|pg$|hono|ajv$|@temporalio|@dapr|@microsoft)/;
    expect(reached.filter((file) => heavy.test(file))).toEqual([]);
  });
});

describe('what is not used is not loaded', () => {
  const loadedBy = (...entries) => reachedFrom(entries, { onDemand: false });
  const packagesIn = (files) =>
    [
      ...new Set(files.flatMap((file) => /^(?!node:|runtime\/|generated\/)(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? [])),
    ].sort();

  it('by a client over remote()', () => {
    const loaded = loadedBy('generated/client.ts', 'runtime/remote.ts', 'runtime/index.ts');
    expect(packagesIn(loaded)).toEqual(['@opentelemetry/api', 'ajv-formats']);
  });

  it('by a handler, until it is asked for /metrics', () => {
    expect(reachedFrom(['runtime/internal/http.ts'])).toContain('prom-client');
    expect(loadedBy('runtime/internal/http.ts')).not.toContain('prom-client');
  });

  it.each(['sqlite', 'postgres'])('by a client on %s', (engine) => {
    const loaded = loadedBy('generated/client.ts', `runtime/${engine}.ts`);
    expect(loaded).toContain('runtime/host/batch/batcher.ts');
    expect(loaded.filter((file) => /outbox\/(index|tables)/.test(file))).toEqual([]);
    expect(loaded.filter((file) => /workflow\/(execution|step)|worker\/worker|call-activity/.test(file))).toEqual([]);
  });

  it.each(['sqlite', 'postgres'])('by a worker on %s, the driver aside', (engine) => {
    const loaded = loadedBy(
      'generated/client.ts',
      'generated/worker.ts',
      `runtime/${engine}.ts`,
      'runtime/host/worker/worker.ts',
    );
    expect(packagesIn(loaded)).toEqual(['@noble/hashes', '@opentelemetry/api', 'ajv-formats']);
    const unused = /^runtime\/(activities\/(http\.|secret)|data\/crontab|(http|console|diagram|engines|testing)\/)/;
    expect(loaded.filter((file) => unused.test(file))).toEqual([]);
  });
});
