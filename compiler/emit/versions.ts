import { covers } from '../../runtime/data/fingerprint.js';
import { definitionOf, type Identity, identityOf } from '../compat/lineage.js';
import { declarationsOf } from '../compat/uses.js';
import { type Project, recoveredLast, type Workflow } from '../model/project.js';
import { Unit } from './unit.js';

/** One version of one workflow, which gets a file. */
export interface Version {
  readonly workflow: Workflow;
  readonly unit: Unit;
  readonly path: string;
  readonly isFrozen: boolean;
  readonly identity: Identity;
}

/** Every version of a workflow, the newest first. Recovered definitions follow the others of their number. */
export type Versions = readonly [Version, ...Version[]];

const unknown: Identity = { fingerprint: '', accepts: [], needsHistory: [], text: '' };

/** Windows keeps these for devices, whatever follows them. */
const deviceName = /^(con|prn|aux|nul|com\d|lpt\d)$/i;

export function versionsOf(
  project: Project,
  current: Unit,
  sourceName: (file: string) => string,
  identities: ReadonlyMap<Workflow, Identity> | undefined,
): Versions[] {
  const byName = new Map<string, { stem: string; versions: Version[] }>();
  const stems = new Set<string>();
  const entryOf = (name: string): { stem: string; versions: Version[] } => {
    const entry = byName.get(name) ?? { stem: claimStem(name, stems), versions: [] };
    byName.set(name, entry);
    return entry;
  };

  const declarations = declarationsOf(project.current);
  for (const workflow of project.current.workflows) {
    const { stem, versions } = entryOf(workflow.name.value);
    const identity = identities ? (identities.get(workflow) ?? identityOf({ workflow, declarations })) : unknown;
    versions.push({ workflow, unit: current, path: `workflows/${stem}.ts`, isFrozen: false, identity });
  }
  for (const release of recoveredLast(project.released)) {
    const { workflow, namespace, file, isRecovered, lineage } = release;
    const { stem, versions } = entryOf(workflow.name.value);
    const namesakes = versions.filter((version) => version.workflow.version === workflow.version);
    // While the current definition has the number of a frozen one, it is the current one that runs.
    if (namesakes.length > 0 && !isRecovered) continue;
    const identity = identities ? identityOf(definitionOf(release), lineage) : unknown;
    if (identities && namesakes.some((version) => version.identity.fingerprint === identity.fingerprint)) continue;
    const isForItsOwnRuns = isRecovered && !namesakes.some((version) => covers(version.identity, identity.fingerprint));
    const name = `${stem}.v${workflow.version}${isRecovered ? `.${identity.fingerprint || namesakes.length}` : ''}`;
    versions.push({
      workflow,
      unit: new Unit(namespace, `${name}.`, sourceName(file), isForItsOwnRuns ? identity.fingerprint : undefined),
      path: `workflows/${name}.ts`,
      isFrozen: true,
      identity,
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
