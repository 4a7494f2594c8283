import { createRequire } from 'node:module';

/** Throws, with the command that installs all of `packages`, unless this optional peer dependency is installed. */
export function requireDriver(engine: string, name: string, packages: readonly string[] = [name]): void {
  try {
    createRequire(import.meta.url).resolve(name);
  } catch (cause) {
    const command = `npm install ${packages.join(' ')}`;
    throw new Error(`wfc needs ${name} to run on ${engine}. Install it with: ${command}`, { cause });
  }
}
