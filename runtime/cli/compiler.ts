import { existsSync } from 'node:fs';
import type { Settings } from './settings.js';

/** What the operating commands ask of the compiler, which only the full package has. */
export interface Compiler {
  /** Brings the generated folder up to date. */
  buildProject(settings: Settings): Promise<void>;
  /** Compiles the definitions into a folder that lasts while `use` runs. */
  withFreshOutput<Result>(settings: Settings, use: (out: string) => Promise<Result>): Promise<Result>;
}

/**
 * Imports TypeScript, whatever its package.json says about modules. Packages load from where they are installed, and
 * `wfc` is always the copy that is running.
 */
export interface Loader {
  /** The exports of all the files, together. */
  importGenerated(files: readonly string[]): Promise<object>;
  importActivities(file: string): Promise<object>;
}

/** Each is loaded only by a command that needs it. */
interface Tools {
  compiler?(): Promise<Compiler>;
  loader(): Promise<Loader>;
}

let tools: Tools;

export function provideTools(given: Tools): void {
  tools = given;
}

export function loader(): Promise<Loader> {
  return tools.loader();
}

/**
 * `undefined` where the generated folder is used as it stands: with no compiler, or in a deployment that has only that
 * folder. A `--definitions` that names no folder is a mistake, which the compiler reports.
 */
export async function compilerFor(
  { definitions, out }: Settings,
  flags: Partial<Settings> = {},
): Promise<Compiler | undefined> {
  return !flags.definitions && !existsSync(definitions) && existsSync(out) ? undefined : tools.compiler?.();
}
