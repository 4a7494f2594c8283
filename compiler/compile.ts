import { type Diagnostic, locate, type Problem } from './diagnostics/index.js';
import type { Project } from './model/project.js';
import { type Sources, textsOf } from './model/sources.js';

export type { Sources };

export interface Compilation {
  readonly diagnostics: Diagnostic[];
  /** Only when there is no error. */
  readonly project?: Project;
  /** From a path under the output folder to its text. Only when there is no error. */
  readonly files?: Map<string, string>;
}

export async function compile(sources: Sources): Promise<Compilation> {
  const problems: Problem[] = [];
  return { diagnostics: locate(problems, textsOf(sources)) };
}
