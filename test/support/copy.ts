import { createRequire } from 'node:module';
import { join } from 'node:path';
import { createContext, runInContext, runInThisContext } from 'node:vm';
import { build } from 'esbuild';
import { repository } from './build.js';

/** A realm as Jest makes one: the language's own classes are new, and Node's come from outside. */
export function newRealm(): object {
  const realm = createContext();
  const own = runInContext('Object.getOwnPropertyNames(globalThis)', realm);
  for (const name of Object.getOwnPropertyNames(globalThis)) if (!own.includes(name)) realm[name] = globalThis[name];
  return realm;
}

/** Bundles a module with all that it imports of wfc, and minifies it. Each call of the result loads another copy. */
export async function copies(contents: string) {
  const runtime = join(repository, 'runtime');
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: repository },
    bundle: true,
    minify: true,
    write: false,
    format: 'cjs',
    platform: 'node',
    logLevel: 'error',
    external: ['undici'],
    plugins: [
      {
        name: 'source',
        setup: (bundler) =>
          bundler.onResolve({ filter: /^wfc($|\/)/ }, ({ path, kind }) =>
            bundler.resolve(`.${path.slice('wfc'.length) || '/index'}`, { kind, resolveDir: runtime }),
          ),
      },
    ],
  });
  const code = `(module, require) => { ${outputFiles[0].text}\nreturn module.exports; }`;
  return (realm?: object) =>
    (realm ? runInContext(code, realm) : runInThisContext(code))({}, createRequire(import.meta.url));
}
