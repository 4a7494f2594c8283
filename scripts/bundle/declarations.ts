import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, posix } from 'node:path';
import { entryPoints, intermediate, placeOf } from './layout.js';

/** Generated code and these declarations use what every supported Node.js has, whatever a project's `lib` is. */
const library = '/// <reference lib="es2023" />\n';

/**
 * Copies those of `tsc`'s declarations that the entry points reach. They lie with the CommonJS form, which an ES module
 * may import but not the reverse, so a project with both kinds of file sees one `Engine`.
 */
export function writeDeclarations(dist: string): void {
  const write = (place: string, text: string): void => {
    mkdirSync(dirname(join(dist, place)), { recursive: true });
    writeFileSync(join(dist, `${place}.d.ts`), text);
  };
  const reached = new Set(entryPoints);
  for (const path of reached) {
    const text = readFileSync(join(intermediate, 'types', `${path}.d.ts`), 'utf8');
    write(placeOf(path, 'cjs'), entryPoints.includes(path) ? library + text : text);
    for (const [, imported = ''] of text.matchAll(/(?:from |import[ (])['"](\.[^'"]*)\.js['"]/g)) {
      reached.add(posix.join(posix.dirname(path), imported));
    }
  }
  for (const path of entryPoints) {
    write(path, `export * from '${posix.relative(posix.dirname(path), placeOf(path, 'cjs'))}.js';\n`);
  }
}
