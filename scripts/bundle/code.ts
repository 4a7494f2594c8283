import { cpSync } from 'node:fs';
import { builtinModules } from 'node:module';
import { join, posix, relative } from 'node:path';
import { type OutputChunk, type Plugin, type PreRenderedChunk, rolldown } from 'rolldown';
import { esmExternalRequirePlugin } from 'rolldown/plugins';
import { transformSync } from 'rolldown/utils';
import { type Format, manifest, placeOf, root, runtimeDependencies } from './layout.js';
import { withoutSpaces, withPlainExports } from './shorten.js';

const sourcePath = (id: string): string => relative(root, id).replaceAll('\\', '/');

/** What users install. Any other package that the source imports is copied into the chunks. */
const installed = Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies, ...runtimeDependencies });
const external = [/^node:/, ...[...builtinModules, ...installed].map((name) => new RegExp(`^${name}(/|$)`))];

/**
 * Writes `entries` under `dist`, with the code that they share or load later in chunks. Names are kept, and a comment
 * above each part names its source.
 */
export async function bundleCode(entries: readonly string[], format: Format, dist: string): Promise<OutputChunk[]> {
  const bundle = await rolldown({
    cwd: root,
    input: Object.fromEntries(entries.map((entry) => [placeOf(entry, format), `${entry}.ts`])),
    // For `node`, each ES module would import `node:module`, which Temporal's sandbox refuses.
    platform: format === 'cjs' ? 'node' : 'neutral',
    preserveEntrySignatures: 'strict',
    resolve: { mainFields: ['module', 'main'], conditionNames: ['node'] },
    transform: { target: 'node20.19' },
    // A `require` that is left in an ES module would need `import.meta.url`, which a service's bundle may lack.
    ...(format === 'cjs' && { external }),
    plugins: [
      format === 'esm' && esmExternalRequirePlugin({ external }),
      trimOpenTelemetry(),
      keepCommonJs(format, dist),
      keepPlaces(),
      format === 'cjs' && shortenChunkNames(),
      shorten(format),
    ],
    onLog: (level, log, report) =>
      log.code === 'INEFFECTIVE_DYNAMIC_IMPORT' ? undefined : report(level === 'warn' ? 'error' : level, log),
  });
  const { output } = await bundle.write({
    dir: dist,
    format,
    chunkFileNames: (chunk) =>
      placeOf(`${isOfCompiler(chunk) ? 'compiler' : 'runtime'}/chunks/[name]-[hash].js`, format),
    keepNames: true,
    // Only local variables are shortened, and lines are kept, so a stack trace still names each function and its line.
    minify: {
      compress: { keepNames: { function: true, class: true }, target: 'node20' },
      mangle: { toplevel: false, keepNames: true },
      codegen: { removeWhitespace: false },
    },
    comments: { legal: true, annotation: format === 'esm', jsdoc: false },
    strict: format === 'cjs',
    // Jest has no `import()`.
    dynamicImportInCjs: false,
  });
  await bundle.close();
  return output.filter((file) => file.type === 'chunk');
}

function isOfCompiler({ moduleIds }: Pick<PreRenderedChunk, 'moduleIds'>): boolean {
  return moduleIds.some((id) => sourcePath(id).startsWith('compiler/'));
}

/**
 * Our source gets its ES modules, which can be cut down to what is used. A package that requires it would keep them whole,
 * so that gets the CommonJS form. All copies share one global registry.
 */
function trimOpenTelemetry(): Plugin {
  const modules = join(root, 'node_modules/@opentelemetry/api/build/esm/index.js');
  return {
    name: 'trim-opentelemetry',
    resolveId: {
      filter: { id: /^@opentelemetry\/api$/ },
      handler: (_, importer = '') => (sourcePath(importer).includes('node_modules') ? null : modules),
    },
  };
}

/** Spaces and getters would be a fifth of what a worker loads. */
function shorten(format: Format): Plugin {
  return {
    name: 'shorten',
    generateBundle(_, files) {
      for (const file of Object.values(files)) {
        if (file.type !== 'chunk' || isOfCompiler(file)) continue;
        file.code = withoutSpaces(format === 'cjs' ? withPlainExports(file.code) : file.code);
      }
    },
  };
}

/** CommonJS reaches another chunk through a variable named after it, which would be a twentieth of what a worker loads. */
function shortenChunkNames(): Plugin {
  return {
    name: 'shorten-chunk-names',
    generateBundle(_, files) {
      for (const file of Object.values(files)) {
        if (file.type !== 'chunk') continue;
        const names = Array.from(file.code.matchAll(/\b(require_[\w$]+) = require\("\./g), ([, name]) => name);
        file.code = file.code.replace(/(?<![\w$]|[^.]\.)require_[\w$]+/g, (name) =>
          names.includes(name) ? `$$${names.indexOf(name)}` : name,
        );
      }
    },
  };
}

const rootMark = 'wfc-dist:';

function fromChunk(chunk: string, place: string): string {
  return `./${posix.relative(posix.dirname(chunk), place)}`.replace(/^\.\/(?=\.\.\/)/, '');
}

/** The `.cjs` files that load drivers stay files of their own, so that a service's bundler sees their `require`. */
function keepCommonJs(format: Format, dist: string): Plugin {
  return {
    name: 'keep-commonjs',
    resolveId: {
      filter: { id: /^\..*\.cjs$/ },
      handler(id, importer = '') {
        const path = sourcePath(join(importer, '..', id));
        if (!path.startsWith('runtime/')) return null;
        cpSync(join(root, path), join(dist, placeOf(path, format)));
        return { id: rootMark + placeOf(path, format), external: true, moduleSideEffects: false };
      },
    },
    renderChunk: (code, { fileName }) =>
      code.replace(/wfc-dist:([\w/-]+\.cjs)/g, (_, place) => fromChunk(fileName, place)),
  };
}

/**
 * A module that finds files from `import.meta.url` gets its source's place in `dist/`, whichever chunk it is in.
 * Those in `drivers/` only resolve packages from it, and Next.js would take a `new URL` there for an asset.
 */
function keepPlaces(): Plugin {
  return {
    name: 'keep-places',
    transform: {
      filter: { id: /\.ts$/, code: 'import.meta.url' },
      handler(code, id) {
        const path = sourcePath(id);
        if (path.startsWith('runtime/drivers/')) return null;
        const define = { 'import.meta.url': `wfcPlace(${JSON.stringify(path.replace(/\.ts$/, '.js'))})` };
        return { code: transformSync(id, code, { define }).code, moduleType: 'js' };
      },
    },
    renderChunk: (code, { fileName }, { format }) =>
      code.replace(/wfcPlace\("([^"]+)"\)/g, (_, path) => {
        const own = format === 'cjs' ? 'require("node:url").pathToFileURL(__filename)' : 'import.meta.url';
        const place = fromChunk(fileName, placeOf(path, format === 'cjs' ? 'cjs' : 'esm'));
        return `new URL(${JSON.stringify(place)}, ${own}).href`;
      }),
  };
}
