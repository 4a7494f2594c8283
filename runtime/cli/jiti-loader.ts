/** The runtime package's loader. */
import { createRequire, register } from 'node:module';
import { resolve } from 'node:path';
import { createJiti, type JitiOptions } from 'jiti';
import type { Loader } from './compiler.js';
import { Failure } from './failure.js';
import { resolveOwn } from './installation.js';
import { plainTypeScript } from './plain-typescript.js';

export const jitiLoader: Loader = {
  async importGenerated(files) {
    const loaded: object[] = [];
    for (const file of files) loaded.push(await load(file, {}));
    return Object.assign({}, ...loaded);
  },
  // From Node's cache, a CommonJS package would come with no default export.
  importActivities: (file) => load(file, { tsconfigPaths: true, moduleCache: false }),
};

const require = createRequire(import.meta.url);

const ownEntries = new Proxy<Record<string, unknown>>(
  {},
  { has: (_, name) => /^wfc(\/|$)/.test(String(name)), get: (_, name) => require(resolveOwn(String(name))) },
);

/** A hook of Node's. jiti gives `import()` a package's path, where a `#`, `%` or `?` would be read as in a URL. */
const pathsAsUrls = `data:text/javascript,${encodeURIComponent(`
  import { pathToFileURL } from 'node:url';
  export const resolve = (name, context, next) => next(name[0] === '/' ? pathToFileURL(name).href : name, context);`)}`;

function load(file: string, options: JitiOptions): Promise<object> {
  const path = resolve(file);
  if (/[#%?]/.test(path + process.cwd())) register(pathsAsUrls);
  const jiti = createJiti(path, {
    extensions: ['.ts', '.tsx', '.mts', '.cts', '.js', '.mjs', '.cjs'],
    transformOptions: { babel: { plugins: [plainTypeScript] } },
    // Its wrapper would freeze an `export let` at the value that was read first.
    interopDefault: false,
    virtualModules: ownEntries,
    // Its cache is in a folder that all users of the machine share, and fails on a full disk.
    fsCache: false,
    ...options,
  });
  return jiti.import<object>(path).catch(explainSyntaxError);
}

function explainSyntaxError(error: unknown): never {
  const [, reason, file, line, column] = /^ParseError: (.*?)\s*\n (.*):(\d+):(\d+)$/s.exec(Object(error).message) ?? [];
  throw reason ? new Failure(`${file}:${line}:${Number(column) + 1} ${reason}`) : error;
}
