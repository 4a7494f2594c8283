import { type Diagnostic, hasErrors, locate } from './diagnostics/index.js';
import type { Project } from './model/project.js';
import { type Sources, textsOf } from './model/sources.js';
import { parseProject } from './parse/index.js';

export type { Sources };

export interface Compilation {
  readonly diagnostics: Diagnostic[];
  /** Only when there is no error. */
  readonly project?: Project;
  /** From a path under the output folder to its text. Only when there is no error. */
  readonly files?: Map<string, string>;
}

export async function compile(sources: Sources): Promise<Compilation> {
  const { project, problems } = parseProject(sources);
  const diagnostics = locate(problems, textsOf(sources));
  return hasErrors(diagnostics) ? { diagnostics } : { diagnostics, project };
}
