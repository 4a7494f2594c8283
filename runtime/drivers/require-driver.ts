import { createRequire } from 'node:module';

export function missingDriver(engine: string, name: string, packages: readonly string[], cause: unknown): Error {
  return new Error(`wfc needs ${name} to run on ${engine}. Install it with: npm install ${packages.join(' ')}`, {
    cause,
  });
}

/** The file that `require` would load. Throws if there is none, as beside a bundle. */
export function resolveDriver(name: string): string {
  return createRequire(import.meta.url).resolve(name);
}

/** Throws, with the command that installs all of `packages`, unless this optional peer dependency is installed. */
export function requireDriver(engine: string, name: string, packages: readonly string[] = [name]): void {
  try {
    resolveDriver(name);
  } catch (cause) {
    throw missingDriver(engine, name, packages, cause);
  }
}
