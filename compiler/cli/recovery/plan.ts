import { unknownName } from '../../../runtime/cli/names.js';
import type { DefinitionUse, Engine } from '../../../runtime/client/engine.js';
import { hasErrors } from '../../diagnostics/index.js';
import type { Sources } from '../../model/sources.js';
import { parseProject } from '../../parse/index.js';
import { chooseDefinitions } from './choose.js';
import { filesFor, type RecoveredFile } from './files.js';
import { nextSteps } from './next-steps.js';
import { ProjectDefinitions } from './project-definitions.js';
import { definitionUses } from './saved-definitions.js';

export interface RecoveryOptions {
  /** The workflows whose instances to look at; all if there are none. */
  readonly names: readonly string[];
  /** What a command needs in order to find these definitions. */
  readonly flags: string;
}

export interface Recovery {
  readonly files: readonly RecoveredFile[];
  readonly lost: readonly DefinitionUse[];
  readonly next: readonly string[];
}

/** Finds what `wfc recover` would write and say. */
export async function planRecovery(
  engine: Engine,
  sources: Sources,
  { names, flags }: RecoveryOptions,
): Promise<Recovery> {
  const parsed = parseProject(sources);
  const project = new ProjectDefinitions(parsed.project);
  const uses = await definitionUses(engine);
  const known = [...uses.map((use) => use.workflow), ...project.all().map(({ workflow }) => workflow.name.value)];
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined) throw unknownName('workflow', unknown, known);

  const wanted = uses.filter(({ workflow }) => names.length === 0 || names.includes(workflow));
  const choice = await chooseDefinitions(engine, project, uses, wanted);
  const files = filesFor(choice.chosen, project, sources.root, !hasErrors(parsed.problems));
  const hasStalled = wanted.some((use) => use.stalled > 0 && use.fingerprint !== null && !choice.lost.includes(use));
  return { files, lost: choice.lost, next: await nextSteps({ choice, files, project, sources, flags, hasStalled }) };
}
