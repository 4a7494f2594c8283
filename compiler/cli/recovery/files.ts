import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { frozenPath } from '../../compat/freeze.js';
import { recoveredFile } from '../../compat/lineage.js';
import type { Chosen } from './choose.js';
import type { ProjectDefinitions } from './project-definitions.js';

export interface RecoveredFile extends Chosen {
  /** Under the definitions folder. */
  readonly path: string;
  readonly text: string;
}

/**
 * Gives each definition a file that does not exist yet. `isWhole` is false if a part of the project could not be read,
 * which may hold any version number.
 */
export function filesFor(
  chosen: readonly Chosen[],
  project: ProjectDefinitions,
  folder: string,
  isWhole: boolean,
): RecoveredFile[] {
  // Some file systems do not tell names apart by case.
  const taken = new Set<string>();
  const isFree = (path: string): boolean =>
    !taken.has(path.toLowerCase()) && !lstatSync(join(folder, path), { throwIfNoEntry: false });

  const newestFirst = chosen.toSorted((a, b) => Date.parse(b.use.savedAt) - Date.parse(a.use.savedAt));
  const files = newestFirst.map((each): RecoveredFile => {
    const { workflow, fingerprint, text } = each.definition;
    const name = workflow.name.value;
    const plain = frozenPath(name, workflow.version);
    const isHidden = !isWhole && !project.current(name);
    const isPlain = !isHidden && project.of(name, workflow.version).length === 0 && isFree(plain);
    const stem = `${plain.slice(0, -'.yaml'.length)}.${fingerprint}`;
    let path = isPlain ? plain : `${stem}.yaml`;
    for (let copy = 2; !isFree(path); copy++) path = `${stem}.${copy}.yaml`;
    taken.add(path.toLowerCase());
    return { ...each, path, text: isPlain ? text : recoveredFile(text) };
  });
  return files.sort((a, b) => (a.path < b.path ? -1 : 1));
}
