/** Writes the full package's dist/. */
import { cpSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { writeDist } from './bundle/dist.js';
import { intermediate, root } from './bundle/layout.js';

const dist = join(root, 'dist');
for (const name of readdirSync(dist)) {
  if (join(dist, name) !== intermediate) rmSync(join(dist, name), { recursive: true });
}
await writeDist(dist, 'compiler/cli/main');
cpSync(join(root, 'compiler/emit/templates'), join(dist, 'compiler/emit/templates'), { recursive: true });
