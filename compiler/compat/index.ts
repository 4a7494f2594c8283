import { posix } from 'node:path';
import { type Problem, problem } from '../diagnostics/index.js';
import type { Project, Release, Workflow } from '../model/project.js';
import { changesForCallers } from './callers.js';
import { changesForInstances } from './compare-workflows.js';
import { checkCounterparts } from './counterparts.js';
import { freeze, frozenPath } from './freeze.js';
import { heldBy } from './held.js';
import { afterEdit, frozenFile, type Identity, identityOf } from './lineage.js';
import { repeatedPatches } from './repeated-patches.js';
import type { Soundness } from './soundness.js';
import { patchesIn } from './syntax.js';
import { type Definition, declarationsOf, expressionsOf } from './uses.js';

export interface VersionCheck {
  readonly problems: Problem[];
  /** The frozen files that accepted edits must be written into: path under the definitions folder → new text. */
  readonly refrozen: Map<string, string>;
  /** Of each current workflow that is its released version, or an accepted edit of it. */
  readonly identities: Map<Workflow, Identity>;
}

/** Holds each current workflow against its releases. */
export function checkVersions(project: Project, root: string, isSound: Soundness = () => true): VersionCheck {
  const problems = duplicateReleases(project);
  const refrozen = new Map<string, string>();
  const identities = new Map<Workflow, Identity>();
  const declarations = declarationsOf(project.current);
  const newest = newestReleases(project);
  const held = heldBy(project);
  problems.push(...checkCounterparts(held, declarations, isSound));

  for (const workflow of project.current.workflows) {
    const current = { workflow, declarations };
    if (isSound(current, current)) problems.push(...skippedVersion(workflow, project), ...repeatedPatches(workflow));
    const release = newest.get(workflow.name.value);
    if (!release) continue;
    const released = { workflow: release.workflow, declarations: declarationsOf(release.namespace) };
    if (!isSound(released, current)) continue;
    const about = { workflow: workflow.name.value, released: release.workflow.version, file: release.file };

    if (workflow.version < about.released) {
      problems.push(problem('version-too-low', workflow.name.span, { ...about, version: workflow.version }));
    } else if (workflow.version > about.released) {
      for (const { text, span } of changesForCallers(released, current)) {
        problems.push(problem('breaks-callers', span, { ...about, change: text }));
      }
    } else if (release.isRecovered) {
      // The current definition was never released, and the recovered one runs beside it.
    } else if (freeze(current) === freeze(released)) {
      identities.set(workflow, identityOf(current, release.lineage));
    } else {
      const refusal = refuse(released, current, release.file, held);
      if (refusal) {
        problems.push(refusal);
        continue;
      }
      const identity = afterEdit(release, current);
      identities.set(workflow, identity);
      refrozen.set(posix.relative(root, release.file), frozenFile(identity));
    }
  }
  return { problems, refrozen, identities };
}

export interface Frozen {
  readonly workflow: string;
  readonly version: number;
  /** Under the definitions folder. */
  readonly path: string;
  readonly text: string;
}

/** The frozen file of each current workflow whose version has none yet. */
export function freezeUnreleased(project: Project): Frozen[] {
  const declarations = declarationsOf(project.current);
  const newest = newestReleases(project);
  return project.current.workflows
    .filter(({ name, version }) => {
      const release = newest.get(name.value);
      return release?.workflow.version !== version || release.isRecovered;
    })
    .map((workflow) => ({
      workflow: workflow.name.value,
      version: workflow.version,
      path: frozenPath(workflow.name.value, workflow.version),
      text: freeze({ workflow, declarations }),
    }));
}

/** One error for the workflow, however many its changes are, since one new version mends them all. */
function refuse(
  released: Definition,
  current: Definition,
  file: string,
  held: readonly Definition[],
): Problem | undefined {
  const changes = changesForInstances(released, current, held);
  const [first] = changes;
  if (!first) return undefined;
  return problem('released-version-changed', first.span, {
    workflow: current.workflow.name.value,
    released: released.workflow.version,
    file,
    changes: changes.map((change) => change.text),
    remedies: changes.map((change) => change.remedy),
    breaksCallers: changesForCallers(released, current).map((change) => change.text),
    patches: [...patchesIn(expressionsOf(released.workflow))],
  });
}

/** Once its own version is released, the files of older ones may be deleted with no warning. */
function skippedVersion({ name, version }: Workflow, { released }: Project): Problem[] {
  const isCovered = released.some(
    ({ workflow }) => workflow.name.value === name.value && workflow.version >= version - 1,
  );
  return version === 1 || isCovered ? [] : [problem('version-skipped', name.span, { workflow: name.value, version })];
}

/** A recovered file only where its version has no other. */
function newestReleases(project: Project): Map<string, Release> {
  const oldestFirst = project.released.toSorted(
    (a, b) => a.workflow.version - b.workflow.version || Number(b.isRecovered) - Number(a.isRecovered),
  );
  return new Map(oldestFirst.map((release) => [release.workflow.name.value, release]));
}

function duplicateReleases(project: Project): Problem[] {
  const files = new Map<string, string>();
  return project.released.flatMap(({ workflow: { name, version }, file, isRecovered }) => {
    if (isRecovered) return [];
    const path = frozenPath(name.value, version);
    const first = files.get(path);
    files.set(path, first ?? file);
    return first
      ? problem('duplicate-release', name.span, { workflow: name.value, released: version, file: first })
      : [];
  });
}
