import type { Project, Workflow } from '../model/project.js';
import { Unit } from './unit.js';

/** One version of one workflow, which gets a file. */
export interface Version {
  readonly workflow: Workflow;
  readonly unit: Unit;
  readonly path: string;
  readonly isFrozen: boolean;
}

/** Every version of a workflow, the newest first. */
export type Versions = readonly [Version, ...Version[]];

/** Windows keeps these for devices, whatever follows them. */
const deviceName = /^(con|prn|aux|nul|com\d|lpt\d)$/i;

export function versionsOf(project: Project, current: Unit, sourceName: (file: string) => string): Versions[] {
  const byName = new Map<string, { stem: string; versions: Version[] }>();
  const stems = new Set<string>();
  const entryOf = (name: string): { stem: string; versions: Version[] } => {
    const entry = byName.get(name) ?? { stem: claimStem(name, stems), versions: [] };
    byName.set(name, entry);
    return entry;
  };

  for (const workflow of project.current.workflows) {
    const { stem, versions } = entryOf(workflow.name.value);
    versions.push({ workflow, unit: current, path: `workflows/${stem}.ts`, isFrozen: false });
  }
  for (const { workflow, namespace, file } of project.released) {
    const { stem, versions } = entryOf(workflow.name.value);
    // While the current definition has the number of a frozen one, it is the current one that runs.
    if (versions.some((version) => version.workflow.version === workflow.version)) continue;
    const name = `${stem}.v${workflow.version}`;
    versions.push({
      workflow,
      unit: new Unit(namespace, `${name}.`, sourceName(file)),
      path: `workflows/${name}.ts`,
      isFrozen: true,
    });
  }
  return [...byName.values()].flatMap(({ versions }): Versions[] => {
    const [newest, ...older] = versions.sort((a, b) => b.workflow.version - a.workflow.version);
    return newest ? [[newest, ...older]] : [];
  });
}

/** A file name that differs from the others even where the file system ignores case and accents' spelling. */
function claimStem(name: string, taken: Set<string>): string {
  const fold = (stem: string): string => stem.normalize('NFC').toLowerCase();
  const base = [...name].slice(0, 50).join('');
  let stem = base;
  for (let count = 2; taken.has(fold(stem)) || deviceName.test(stem); count++) stem = `${base}-${count}`;
  taken.add(fold(stem));
  return stem;
}
