import { covers } from '../../runtime/data/fingerprint.js';
import { definitionOf, type Identity, identityOf } from '../compat/lineage.js';
import { type Project, recoveredLast, type Workflow } from '../model/project.js';
import { claimStem } from './file-names.js';
import { SourceOutput } from './source-output.js';
import { Unit } from './unit.js';

/** One version of one workflow, which gets a file. */
export interface Version {
  readonly workflow: Workflow;
  readonly unit: Unit;
  /** Where the workflow's versions are listed. */
  readonly owner: SourceOutput;
  readonly path: string;
  readonly isFrozen: boolean;
  readonly identity: Identity;
}

/** Every version of a workflow, the newest first. Recovered definitions follow the others of their number. */
export type Versions = readonly [Version, ...Version[]];

const unknown: Identity = { fingerprint: '', accepts: [], needsHistory: [], text: '' };

/** The workflows of each source that has any. */
export function versionsOf(
  project: Project,
  current: Unit,
  sourceName: (file: string) => string,
  identities: ReadonlyMap<Workflow, Identity> | undefined,
): Map<SourceOutput, Versions[]> {
  const byName = new Map<string, { stem: string; versions: Version[] }>();
  const stems = new Set<string>();
  const entryOf = (name: string): { stem: string; versions: Version[] } => {
    const entry = byName.get(name) ?? { stem: claimStem(name, stems), versions: [] };
    byName.set(name, entry);
    return entry;
  };

  const { declarations } = current;
  for (const workflow of project.current.workflows) {
    const { stem, versions } = entryOf(workflow.name.value);
    const identity = identities ? (identities.get(workflow) ?? identityOf({ workflow, declarations })) : unknown;
    versions.push({
      workflow,
      unit: current,
      owner: current.outputOf(workflow.name),
      path: `workflows/${stem}.ts`,
      isFrozen: false,
      identity,
    });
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
    const output = new SourceOutput(`released/${name}`, sourceName(file));
    versions.push({
      workflow,
      unit: new Unit(namespace, output, isForItsOwnRuns ? identity.fingerprint : undefined),
      owner: versions[0]?.owner ?? new SourceOutput(`released/${stem}`, undefined),
      path: `workflows/${name}.ts`,
      isFrozen: true,
      identity,
    });
  }
  const bySource = new Map<SourceOutput, Versions[]>();
  for (const { versions } of byName.values()) {
    const [newest, ...older] = versions.sort((a, b) => b.workflow.version - a.workflow.version);
    if (!newest) continue;
    if (!bySource.has(newest.owner)) bySource.set(newest.owner, []);
    bySource.get(newest.owner)?.push([newest, ...older]);
  }
  return bySource;
}
