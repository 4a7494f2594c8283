/** Makes wfc-runtime-VERSION.tgz, in the folder that is given or else in the repository's root. */
import { execSync } from 'node:child_process';
import { cpSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { writeDist } from './bundle/dist.js';
import { manifest, root, runtimeDependencies } from './bundle/layout.js';

const command = 'runtime/cli/main';
const pick = (from: Record<string, unknown>, ...keys: string[]): object =>
  Object.fromEntries(keys.map((key) => [key, from[key]]));
const { './command': _command, ...exports } = manifest.exports;

// It has the full package's name, so that generated code finds it however it is installed.
const runtimeManifest = {
  ...pick(manifest, 'name', 'version', 'license', 'type', 'engines', 'main', 'typesVersions'),
  description: 'Runs the workflows that wfc has compiled.',
  bin: { wfc: `dist/${command}.js` },
  exports,
  dependencies: runtimeDependencies,
  // Installed by default, but a service on another engine can do without it, and without compiling it.
  optionalDependencies: pick(manifest.dependencies, 'better-sqlite3'),
  ...pick(manifest, 'peerDependencies', 'peerDependenciesMeta'),
};

const folder = mkdtempSync(join(tmpdir(), 'wfc-runtime-'));
try {
  await writeDist(join(folder, 'dist'), command);
  writeFileSync(join(folder, 'package.json'), `${JSON.stringify(runtimeManifest, null, 2)}\n`);
  // The first line of a definition points an editor at the schemas of whichever package is called wfc.
  for (const name of ['LICENSE', 'schemas']) cpSync(join(root, name), join(folder, name), { recursive: true });
  execSync('npm pack --silent', { cwd: folder });
  const tarball = resolve(process.argv[2] ?? root, `wfc-runtime-${manifest.version}.tgz`);
  cpSync(join(folder, `wfc-${manifest.version}.tgz`), tarball);
  console.log(tarball);
} finally {
  rmSync(folder, { recursive: true, force: true });
}
