import { type Project, recoveredLast, type Workflow } from '../model/project.js';
import { stepsOf } from '../model/walk.js';
import { jumpOf } from '../steps/lookup.js';
import { TypeComparison } from './compare-types.js';
import { definitionOf } from './lineage.js';
import { mayOverlap } from './overlap.js';
import { type Definition, declarationsOf } from './uses.js';

/** A definition that the build compiles. */
export interface Held extends Definition {
  /** Where it is frozen, unless it is the current one. */
  readonly file?: string;
  readonly isRecovered?: boolean;
}

/** In the order in which a new instance prefers them. */
export function heldBy(project: Project): Held[] {
  const declarations = declarationsOf(project.current);
  const frozen = recoveredLast(project.released)
    .filter(({ workflow: { name, version }, isRecovered }) => {
      return isRecovered || declarations.workflows.get(name.value)?.version !== version;
    })
    .map((release) => ({ ...definitionOf(release), file: release.file, isRecovered: release.isRecovered }));
  const current = project.current.workflows.map((workflow) => ({ workflow, declarations }));
  return [...current, ...frozen].sort((a, b) => b.workflow.version - a.workflow.version);
}

/** Whether `version` accepts every input that `known`, a starter's idea of that workflow, does. */
export function takesInput(version: Definition, known: Definition): boolean {
  const [given, asked] = [known.workflow.input, version.workflow.input];
  if (!given) return overlaps(version, known);
  return new TypeComparison('takes', known.declarations, version.declarations).fits(given, asked);
}

/** Those of one workflow's `versions` that an instance may begin on: each is the newest to accept some input. */
export function chosenFor(known: Definition, versions: readonly Held[]): Held[] {
  const last = versions.findIndex((version) => takesInput(version, known));
  return versions.filter(
    (version, index) => index === last || ((last < 0 || index < last) && overlaps(version, known)),
  );
}

/** Those that it may end on, after any `continueAsNew`. */
export function reachedFrom(known: Definition, versions: readonly Held[]): Held[] {
  const reached = new Set(chosenFor(known, versions));
  for (const version of reached) {
    if (continues(version.workflow)) for (const next of chosenFor(version, versions)) reached.add(next);
  }
  return [...reached];
}

function continues(workflow: Workflow): boolean {
  return [...stepsOf(workflow)].some((step) => jumpOf(step) === 'newRun');
}

function overlaps(one: Definition, other: Definition): boolean {
  return mayOverlap({ ...one, type: one.workflow.input }, { ...other, type: other.workflow.input });
}
