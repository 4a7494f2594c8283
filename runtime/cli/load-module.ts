import { existsSync, statfsSync } from 'node:fs';
import { register } from 'node:module';
import { dirname, join, resolve, sep } from 'node:path';
import { createJiti, type JitiOptions } from 'jiti';
import { Failure } from './failure.js';
import { loadOwn } from './installation.js';

/** Made by a build, and ignored by git. */
const cacheFolder = join('.wfc', 'cache');

/** jiti fails where it cannot write its cache, and a server must start on a full disk, so that retention can free it. */
const leastFreeBytes = 64 * 2 ** 20;

const ownEntries = new Proxy<Record<string, unknown>>(
  {},
  { has: (_, name) => /^wfc(\/(?!.*\.json$)|$)/.test(String(name)), get: (_, name) => loadOwn(String(name)) },
);

/** A Babel plugin. `./a.js` names `a.ts`, as it does for `tsc`, even where an earlier `tsc` left an `a.js` beside that. */
const sourceFirst = {
  visitor: {
    'ImportDeclaration|ExportDeclaration'({ node: { source } }: { node: { source?: { value: string } | null } }): void {
      if (source) source.value = source.value.replace(/^(\..*)\.js$/, '$1');
    },
  },
};

/** A hook of Node's. jiti gives `import()` a package's path, where a `#`, `%` or `?` would be read as in a URL. */
const pathsAsUrls = `data:text/javascript,${encodeURIComponent(`
  import { pathToFileURL } from 'node:url';
  export const resolve = (name, context, next) => next(name[0] === '/' ? pathToFileURL(name).href : name, context);`)}`;

/**
 * Imports the user's TypeScript, whatever its package.json says about modules. Packages load from where they are
 * installed, and `wfc` is always the copy that is running.
 */
export async function importTypeScript<Exports>(file: string, options?: JitiOptions): Promise<Exports> {
  const path = resolve(file);
  if (/[#%?]/.test(path + process.cwd())) register(pathsAsUrls);
  const jiti = createJiti(path, {
    extensions: ['.ts', '.tsx', '.mts', '.cts', '.js', '.mjs', '.cjs'],
    transformOptions: { babel: { plugins: [sourceFirst] } },
    // Its wrapper would freeze an `export let` at the value that was read first.
    interopDefault: false,
    virtualModules: ownEntries,
    // Its default is a folder that all users of the machine share.
    fsCache: canCache(dirname(path)) && resolve(cacheFolder, 'modules'),
    ...options,
  });
  return jiti.import<Exports>(path).catch(explainSyntaxError);
}

function canCache(folder: string): boolean {
  if (!`${folder}${sep}`.startsWith(`${process.cwd()}${sep}`) || !existsSync(cacheFolder)) return false;
  const { bavail, bsize } = statfsSync(cacheFolder);
  return bavail * bsize >= leastFreeBytes;
}

function explainSyntaxError(error: unknown): never {
  const [, reason, file, line, column] = /^ParseError: (.*?)\s*\n (.*):(\d+):(\d+)$/s.exec(Object(error).message) ?? [];
  throw reason ? new Failure(`${file}:${line}:${Number(column) + 1} ${reason}`) : error;
}
