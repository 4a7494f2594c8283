import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, extname, join, resolve } from 'node:path';
import { build } from 'esbuild';
import { colourRules, fontFamily, type Palette, palettes, shapeRules } from '../../runtime/diagram/style.js';
import { intermediate, root } from './layout.js';

const source = join(root, 'runtime/console/app');
const target = join(intermediate, 'console/bundle.js');

/** The diagram's own rules, with its palette as the variables that the rest of the console uses. */
function diagramStyles(): string {
  const names = Object.keys(palettes.light) as (keyof Palette)[];
  const values = names.map((name) => `--${name}: light-dark(${palettes.light[name]}, ${palettes.dark[name]})`);
  const variables = Object.fromEntries(names.map((name) => [name, `var(--${name})`])) as Palette;
  return `:root { --sans: ${fontFamily}; ${values.join('; ')} }${shapeRules}${colourRules(variables)}`;
}

/** Writes the browser's code as one module, which runtime/console/assets.ts serves. Gives the files that went in. */
export async function bundleConsole(): Promise<string[]> {
  const { outputFiles, metafile } = await build({
    entryPoints: [join(source, 'main.tsx'), join(source, 'styles/index.css')],
    bundle: true,
    minify: true,
    format: 'esm',
    target: 'es2023',
    outdir: dirname(target),
    write: false,
    metafile: true,
  });
  const bundled = (extension: string): string =>
    outputFiles.find(({ path }) => extname(path) === extension)?.text ?? '';
  const read = (name: string): string => readFileSync(join(source, name), 'utf8');

  const files = [
    { name: 'console.js', type: 'text/javascript', text: bundled('.js') },
    { name: 'console.css', type: 'text/css', text: diagramStyles() + bundled('.css') },
    { name: 'icon.svg', type: 'image/svg+xml', text: read('icon.svg') },
  ];
  let page = read('index.html');
  const assets = files.map(({ name, ...asset }) => {
    const hashed = `${createHash('sha256').update(asset.text).digest('hex').slice(0, 12)}.${name}`;
    page = page.replace(`?asset=${name}`, `?asset=${hashed}`);
    return [hashed, asset];
  });

  const text = `export const page = ${JSON.stringify(page)};\nexport const assets = new Map(${JSON.stringify(assets)});\n`;
  mkdirSync(dirname(target), { recursive: true });
  // A test that packs the runtime runs beside others that read this file.
  if (!existsSync(target) || readFileSync(target, 'utf8') !== text) writeFileSync(target, text);
  return Object.keys(metafile.inputs).map((path) => resolve(path));
}
