import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Failure } from '../../runtime/cli/failure.js';
import type { Settings } from '../../runtime/cli/settings.js';
import { counted, note, wantsColor } from '../../runtime/cli/terminal.js';
import type { Diagnostic } from '../diagnostics/index.js';
import type { ModuleForm } from '../emit/module-form.js';
import type { Project } from '../model/project.js';
import { readBuildRecord, saveBuildRecord, stillHolds } from './build-record.js';
import { type Output, outputChanges, surveyOutput } from './output-folder.js';
import { type DiskSources, readSources } from './sources.js';
import { type FileChanges, writeFiles } from './write-files.js';

export interface Compiled {
  readonly sources: DiskSources;
  readonly project: Project;
  readonly files: Output;
  readonly warnings: readonly Diagnostic[];
  /** The new text of each frozen file that lacks an accepted edit. */
  readonly refrozen: ReadonlyMap<string, string>;
}

export interface BuildPlan {
  readonly changes: FileChanges;
  apply(): void;
}

/** Compiles and writes nothing. Prints the diagnostics on stderr, and throws if one is an error. */
export async function compileProject({ definitions }: Pick<Settings, 'definitions'>): Promise<Compiled> {
  const compiled = await compileSources(readSources(definitions));
  await showDiagnostics(compiled.warnings);
  return compiled;
}

/** Brings the generated folder up to date. Prints the diagnostics on stderr, and throws if one is an error. */
export async function buildProject(settings: Settings): Promise<void> {
  (await planBuild(settings, readSources(settings.definitions))).apply();
}

/** Compiles into a folder that lasts while `use` runs, and leaves the project as it is. */
export async function withFreshOutput<Result>(
  settings: Settings,
  use: (out: string) => Promise<Result>,
): Promise<Result> {
  const { files } = await compileProject(settings);
  const folder = mkdtempSync(join(tmpdir(), 'wfc-'));
  try {
    writeFiles(new Map([...files].map(([path, text]) => [join(folder, path), text])));
    return await use(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Finds what a build would change. It loads the compiler only if something differs from the last build. */
export async function planBuild({ definitions, out }: Settings, sources: DiskSources): Promise<BuildPlan> {
  const present = surveyOutput(out);
  const record = readBuildRecord(out);
  if (record && stillHolds(record, sources, present)) {
    await showDiagnostics(record.warnings);
    return { changes: new Map(), apply: () => {} };
  }

  const { moduleFormFor } = await import('./module-form.js');
  // Read through `sources`, so that the build record and a watch follow these files too.
  const form = moduleFormFor(out, sources.read);
  let compiled = await compileSources(sources, form);
  const { refrozen } = compiled;
  // The output must be that of the files as they will stand, or the next `--check` could differ.
  if (refrozen.size > 0)
    compiled = await compileSources({ ...sources, files: new Map([...sources.files, ...refrozen]) }, form);
  await showDiagnostics(compiled.warnings);

  const changes = new Map(outputChanges(out, present, compiled.files, new Set(record?.written)));
  for (const [path, text] of refrozen) changes.set(join(definitions, path), text);
  const apply = (): void => {
    writeFiles(changes);
    if (compiled.refrozen.size === 0) saveBuildRecord(out, compiled.sources, compiled.files, compiled.warnings);
  };
  return { changes, apply };
}

async function compileSources(sources: DiskSources, form?: ModuleForm): Promise<Compiled> {
  const { compile } = await import('../compile.js');
  const { diagnostics, project, files, refrozen = new Map() } = await compile(sources, form);
  if (project && files) return { sources, project, files, warnings: diagnostics, refrozen };
  await showDiagnostics(diagnostics);
  throw new Failure(`The definitions have ${tally(diagnostics)}`);
}

async function showDiagnostics(diagnostics: readonly Diagnostic[]): Promise<void> {
  if (diagnostics.length === 0) return;
  const { renderDiagnostics } = await import('../diagnostics/render.js');
  note(renderDiagnostics(diagnostics, { colour: wantsColor(process.stderr) }));
}

/** "2 errors and 1 warning". */
export function tally(diagnostics: readonly Diagnostic[]): string {
  const errors = diagnostics.filter(({ severity }) => severity === 'error').length;
  const warnings = diagnostics.length - errors;
  return (
    (errors > 0 ? counted(errors, 'error') : 'no errors') + (warnings > 0 ? ` and ${counted(warnings, 'warning')}` : '')
  );
}
