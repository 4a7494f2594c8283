import { chmodSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { bundleCode } from './code.js';
import { bundleConsole } from './console.js';
import { writeDeclarations } from './declarations.js';
import { entryPoints, sandboxEntry } from './layout.js';
import { licencesOf } from './licences.js';

/**
 * Fills a package's `dist`, once `tsc` has run. The command is bundled with the ES modules, so it and the code that it
 * loads share one runtime.
 */
export async function writeDist(dist: string, command: string): Promise<void> {
  const browserFiles = await bundleConsole();
  const library = [...entryPoints, sandboxEntry];
  const forms = await Promise.all([bundleCode([...library, command], 'esm', dist), bundleCode(library, 'cjs', dist)]);
  const chunks = forms.flat();
  writeFileSync(join(dist, 'cjs/package.json'), '{ "type": "commonjs" }\n');
  writeDeclarations(dist);
  writeFileSync(
    join(dist, 'licences.txt'),
    licencesOf([...browserFiles, ...chunks.flatMap(({ moduleIds }) => moduleIds)]),
  );
  chmodSync(join(dist, `${command}.js`), 0o755);
}
