import { existsSync } from 'node:fs';
import type { Settings } from './settings.js';

/** What the operating commands ask of the compiler, which only the full package has. */
export interface Compiler {
  /** Brings the generated folder up to date. */
  buildProject(settings: Settings): Promise<void>;
  /** Compiles the definitions into a folder that lasts while `use` runs. */
  withFreshOutput<Result>(settings: Settings, use: (out: string) => Promise<Result>): Promise<Result>;
}

let load: (() => Promise<Compiler>) | undefined;

export function provideCompiler(loader: () => Promise<Compiler>): void {
  load = loader;
}

/**
 * `undefined` where the generated folder is used as it stands: with no compiler, or in a deployment that has only that
 * folder. A `--definitions` that names no folder is a mistake, which the compiler reports.
 */
export async function compilerFor(
  { definitions, out }: Settings,
  flags: Partial<Settings> = {},
): Promise<Compiler | undefined> {
  return !flags.definitions && !existsSync(definitions) && existsSync(out) ? undefined : load?.();
}
