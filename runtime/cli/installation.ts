import { existsSync, readdirSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

const require = createRequire(import.meta.url);

/** The file that `wfc` or one of its subpaths names in the copy that is running, in the module form of the commands. */
export function resolveOwn(specifier: string): string {
  return fileURLToPath(import.meta.resolve(specifier));
}

export function wfcFolder(): string {
  return dirname(require.resolve('wfc/package.json'));
}

export function wfcVersion(): string {
  const manifest: { version: string } = require('wfc/package.json');
  return manifest.version;
}

/** Changes whenever a file does, without reading it. */
export function fileStamp(path: string): string {
  const stats = statSync(path, { throwIfNoEntry: false });
  return stats ? `${path} ${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}` : path;
}

let stamp: readonly string[] | undefined;

/**
 * Changes with Node, with wfc's files and with its dependencies. A version number alone would miss a new commit that
 * was installed from git. It is taken once, so it describes the code that this process loads.
 */
export function installationStamp(): readonly string[] {
  stamp ??= [process.version, ...ownFiles().concat(dependencyManifests()).map(fileStamp)];
  return stamp;
}

function ownFiles(): string[] {
  const code = fileURLToPath(new URL('../..', import.meta.url));
  return [join(code, 'compiler'), join(code, 'runtime'), join(wfcFolder(), 'schemas')]
    .filter((folder) => existsSync(folder))
    .flatMap((folder) => readdirSync(folder, { recursive: true, encoding: 'utf8' }).map((path) => join(folder, path)));
}

function dependencyManifests(): string[] {
  const { dependencies }: { dependencies: Record<string, string> } = require('wfc/package.json');
  return Object.keys(dependencies).flatMap((name) => {
    const folder = findPackage(name, fileURLToPath(import.meta.url));
    return folder ? [join(folder, 'package.json')] : [];
  });
}

/** The folder in which `file` would find a package. Links are not resolved: a target may hold a version number. */
export function findPackage(name: string, file: string): string | undefined {
  for (let folder = dirname(resolve(file)); ; folder = dirname(folder)) {
    const candidate = join(folder, 'node_modules', name);
    if (existsSync(candidate)) return candidate;
    if (folder === dirname(folder)) return undefined;
  }
}
