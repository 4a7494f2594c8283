import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { register } from 'node:module';
import { tmpdir } from 'node:os';
import { dirname, isAbsolute, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { type BuildOptions, build, type Message, type Plugin, transform } from 'esbuild';
import { Failure } from './failure.js';
import { resolveOwn } from './installation.js';

/**
 * Imports the user's TypeScript, whatever its package.json says about modules. Their own files are bundled; packages
 * load from where they are installed, and `wfc` is always the copy that is running.
 */
export async function importTypeScript<Exports>(entry: BuildOptions & { sourcemap?: 'inline' }): Promise<Exports> {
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
      plugins: [leavePackages, keepLocations],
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
    register('./memory-hooks.js', import.meta.url, { data: { url, source } });
  }
  return url;
}

function refuse(error: { errors?: Message[] }): never {
  const [first] = error.errors ?? [];
  if (!first) throw error;
  const place = first.location ? `${first.location.file}:${first.location.line}:${first.location.column + 1} ` : '';
  throw new Failure(place + first.text);
}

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
