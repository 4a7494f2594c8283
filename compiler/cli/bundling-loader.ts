/**
 * The full package's loader. jiti would read decorators and class fields otherwise than the user's tsconfig.json says,
 * and takes many seconds over large validators.
 */
import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { register } from 'node:module';
import { tmpdir } from 'node:os';
import { dirname, isAbsolute, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { type BuildOptions, build, type Message, type Plugin, transform } from 'esbuild';
import { Failure } from '../../runtime/cli/failure.js';
import { resolveOwn } from '../../runtime/cli/installation.js';

export function importGenerated(files: readonly string[]): Promise<object> {
  const contents = files.map((file) => `export * from ${JSON.stringify(file)};`).join('\n');
  return importBundle({ stdin: { contents, resolveDir: '.' }, tsconfigRaw: {} });
}

export function importActivities(file: string): Promise<object> {
  return importBundle({ entryPoints: [resolve(file)], sourcemap: 'inline' });
}

async function importBundle(entry: BuildOptions): Promise<object> {
  const folder = join(tmpdir(), `wfc-${randomUUID()}`);
  const outfile = join(folder, 'bundle.mjs');
  try {
    const { outputFiles } = await build({
      ...entry,
      outfile,
      write: false,
      bundle: true,
      format: 'esm',
      platform: 'node',
      target: `node${process.versions.node}`,
      // As Node resolves a package, without the conditions that are meant for bundlers.
      conditions: [],
      mainFields: ['main'],
      keepNames: true,
      logLevel: 'silent',
      banner: { js: "const require = process.getBuiltinModule('module').createRequire(process.cwd() + '/');" },
      plugins: [preferSources, leavePackages, keepLocations],
    }).catch(refuse);
    return await import(provide(outfile, outputFiles[0]?.text ?? ''));
  } finally {
    if (existsSync(folder)) rmSync(folder, { recursive: true, force: true });
  }
}

/**
 * Gives the URL at which `source` can be imported. A server must start on a full disk too, so that retention can free
 * it. Hooks are kept for that case, since they cost a thread and slow every later import.
 */
function provide(file: string, source: string): string {
  const url = pathToFileURL(file).href;
  try {
    mkdirSync(dirname(file), { mode: 0o700 });
    writeFileSync(file, source);
  } catch {
    register(memoryHooks, { data: { url, source } });
  }
  return url;
}

const memoryHooks = `data:text/javascript,${encodeURIComponent(`
  let file;
  export const initialize = (given) => { file = given; };
  export const resolve = (url, context, next) => url === file.url ? { url, shortCircuit: true } : next(url, context);
  export const load = (url, context, next) =>
    url === file.url ? { format: 'module', source: file.source, shortCircuit: true } : next(url, context);`)}`;

function refuse(error: { errors?: Message[] }): never {
  const [first] = error.errors ?? [];
  if (!first) throw error;
  const place = first.location ? `${first.location.file}:${first.location.line}:${first.location.column + 1} ` : '';
  throw new Failure(place + first.text);
}

/** `./a.js` names `a.ts`, even where an earlier `tsc` left an `a.js` beside that. */
const preferSources: Plugin = {
  name: 'prefer-sources',
  setup(bundler) {
    bundler.onResolve({ filter: /^\..*\.js$/ }, ({ path, resolveDir }) => {
      const source = resolve(resolveDir, path.replace(/js$/, 'ts'));
      return existsSync(source) ? { path: realpathSync(source) } : undefined;
    });
  },
};

const leavePackages: Plugin = {
  name: 'leave-packages',
  setup(bundler) {
    bundler.onResolve({ filter: /^[^./]/ }, async ({ path, kind, importer, resolveDir, pluginData }) => {
      if (pluginData === leavePackages || isAbsolute(path)) return undefined;
      const file = /^wfc(\/|$)/.test(path)
        ? resolveOwn(path)
        : (await bundler.resolve(path, { kind, importer, resolveDir, pluginData: leavePackages })).path;
      // Node cannot load TypeScript that is reached through a workspace or a tsconfig's `paths`.
      if (!isAbsolute(file) || !/\.([cm]?js|node)$/.test(file)) return undefined;
      return { external: true, path: kind.startsWith('require') ? file : pathToFileURL(file).href };
    });
  },
};

/** A file that asks where it is gets its own place, and not the bundle's. */
const keepLocations: Plugin = {
  name: 'keep-locations',
  setup(bundler) {
    bundler.onLoad({ filter: /\.[cm]?[jt]s$/ }, async ({ path }) => {
      const text = readFileSync(path, 'utf8');
      if (!/import\.meta|__dirname|__filename/.test(text)) return undefined;
      const [file, folder] = [JSON.stringify(path), JSON.stringify(dirname(path))];
      const define = {
        'import.meta.url': JSON.stringify(pathToFileURL(path).href),
        'import.meta.filename': file,
        'import.meta.dirname': folder,
        __filename: file,
        __dirname: folder,
      };
      const { code } = await transform(text, { loader: 'ts', sourcefile: path, sourcemap: 'inline', define });
      return { contents: code, loader: 'js' };
    });
  },
};
