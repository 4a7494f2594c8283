import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { findPackage } from './installation.js';

interface Manifest {
  readonly name?: string;
  readonly dependencies?: object;
  readonly devDependencies?: object;
  readonly exports?: { readonly './command'?: string };
}

/** The URL of the full package's command, if the working folder's project has installed it, under whatever name. */
export function findFullCommand(): string | undefined {
  const project = manifestIn('.');
  for (const name of Object.keys({ ...project?.devDependencies, ...project?.dependencies })) {
    const folder = findPackage(name, 'package.json');
    if (folder === undefined) continue;
    const manifest = manifestIn(folder);
    const command = manifest?.name === 'wfc' ? manifest.exports?.['./command'] : undefined;
    if (command) return pathToFileURL(join(folder, command)).href;
  }
  return undefined;
}

/** A command that needs the project's package.json says what is wrong with it. */
function manifestIn(folder: string): Manifest | undefined {
  try {
    return JSON.parse(new TextDecoder().decode(readFileSync(join(folder, 'package.json'))));
  } catch {
    return undefined;
  }
}
