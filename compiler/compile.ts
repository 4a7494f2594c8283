import { checkProject } from './check/index.js';
import { quotesRepair } from './check/repairs.js';
import { checkVersions } from './compat/index.js';
import { soundnessOf } from './compat/soundness.js';
import { type Diagnostic, hasErrors, locate } from './diagnostics/index.js';
import { emit } from './emit/emit.js';
import { type ModuleForm, nodeModuleForm } from './emit/module-form.js';
import type { Project } from './model/project.js';
import { type Sources, textsOf } from './model/sources.js';
import { parseProject } from './parse/index.js';
import { typecheck } from './typecheck/typecheck.js';

export type { Sources };

export interface Compilation {
  readonly diagnostics: Diagnostic[];
  /** Only when there is no error. */
  readonly project?: Project;
  /** From a path under the output folder to its text. Only when there is no error. */
  readonly files?: Map<string, string>;
  /** From a path under the definitions folder to the new text of a frozen file that lacks an accepted edit. */
  readonly refrozen?: Map<string, string>;
}

export async function compile(sources: Sources, form: ModuleForm = nodeModuleForm): Promise<Compilation> {
  const { project, problems: found } = checkProject(parseProject(sources));
  const isRepaired = hasErrors(found);
  // The output says which edits were accepted, so the comparison cannot wait for the type checker.
  const compared = isRepaired ? undefined : checkVersions(project, sources.root);
  const output = emit(project, sources.root, compared?.identities);
  const textOf = textsOf(sources);
  const misfits = typecheck(output, isRepaired, textOf).filter((each) => !isRepaired || !quotesRepair(each));
  const problems = [...found, ...misfits];
  const versions =
    compared && !hasErrors(misfits) ? compared : checkVersions(project, sources.root, soundnessOf(problems, sources));
  const diagnostics = locate([...problems, ...versions.problems], textOf);
  if (hasErrors(diagnostics)) return { diagnostics };
  const files = new Map(output.files().map((file) => [file.path, file.textIn(form)]));
  return { diagnostics, project, files, refrozen: versions.refrozen };
}
